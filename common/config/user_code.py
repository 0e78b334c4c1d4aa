"""Users' own classes, named FILE.py:Name or module:Name wherever a built-in name would do.

A name that was read from a file is never imported, so opening a run cannot run code.
"""

import functools
import hashlib
import importlib
import importlib.util
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from minigames.errors import UserError
from minigames.sc2.alias import alias_pysc2

_FILES: set[str] = set()  # Of the code that has been named.


class Stored(str):
    """A name from a settings file, a checkpoint or a series' plan."""


class Loaded(str):
    """A name, with the object that it stands for."""

    target: Any


def is_code(name: str) -> bool:
    return ":" in name


def same_code(first: Any, second: Any) -> bool:
    """Files move, and a class can be given as an object, so only its own name has to agree."""
    if isinstance(first, str) and isinstance(second, str) and is_code(first) and is_code(second):
        return first.rpartition(":")[2] == second.rpartition(":")[2]
    return first == second


def name_of(target: Any) -> Loaded:
    named = getattr(target, "func", target)  # Within a functools.partial.
    named = named if hasattr(named, "__name__") else type(named)
    file = getattr(sys.modules.get(named.__module__), "__file__", None)
    name = Loaded(f"{file or named.__module__}:{named.__name__}")
    name.target = target
    return name


@functools.cache
def _import_file(path: Path) -> ModuleType:
    name = f"user_{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    _FILES.add(str(path))
    sys.path.append(str(path.parent))  # For the files beside it.
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _import(place: str, flag: str) -> ModuleType:
    if place.lower().endswith(".py"):
        path = Path(place).expanduser()
        if not path.is_file():
            raise UserError(f"--{flag}: there is no file {place}.")
        return _import_file(path.resolve())
    if not all(part.isidentifier() for part in place.split(".")):
        raise UserError(f"--{flag}: {place!r} is neither a .py file nor a module's name.")
    sys.path.append(os.getcwd())  # As `python -m` has it.
    try:
        module = importlib.import_module(place)
    except ModuleNotFoundError as error:
        if not f"{place}.".startswith(f"{error.name}."):
            raise  # The module is there, and one of its own imports failed.
        raise UserError(f"--{flag}: there is no module {place}.") from None
    _FILES.add(module.__file__ or "")
    return module


def load_code(name: str, flag: str) -> Loaded:
    if isinstance(name, Loaded):
        return name
    if isinstance(name, Stored):
        raise UserError(
            f"This uses the code {name}, and a stored file is never trusted to run code."
            f" If you trust it, give --{flag} {name}"
        )
    place, _, attribute = (part.strip() for part in name.rpartition(":"))
    alias_pysc2()
    module = _import(place, flag)
    if not callable(getattr(module, attribute, None)):
        own = [
            n for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        ]
        raise UserError(
            f"--{flag}: {place} has no class {attribute!r}. It has: {', '.join(own) or 'none'}."
        )
    loaded = Loaded(name)
    loaded.target = getattr(module, attribute)
    return loaded


def passed_through_user_code(error: BaseException) -> bool:
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_code.co_filename in _FILES for frame, _ in frames)
