"""Users' own classes, named FILE.py:Name or module:Name wherever a built-in name would do.

A name may end in parameters, as in FILE.py:Name(k=1). They are literals, and are never evaluated.
A name that was read from a file is never imported, so opening a run cannot run code.
"""

import annotationlib
import ast
import contextlib
import functools
import hashlib
import inspect
import os
import pickle
import re
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from common.config import user_imports
from minigames.errors import UserError
from minigames.sc2.alias import alias_pysc2

_NAME = re.compile(r"(.+?):\s*([^\W\d]\w*|<lambda>)\s*(\(.*)?", re.DOTALL)
# A parameter's quoted text, a bracket or a comma.
_LIST_TOKEN = re.compile(r"""(?<=[=(,\[{: ])(["'])(?:\\.|[^\\])*?\1|[(),]""")
_NOT_LITERAL = (ValueError, TypeError, SyntaxError, MemoryError, RecursionError)
_LONGEST_VALUE = 200  # Characters. A longer value from Python is named by its hash.

_NAMED_FILES: set[str] = set()


class Stored(str):
    """A name from a settings file, a checkpoint or a series' plan."""


class Loaded(str):
    """A name, with the class that it stands for, or a partial of it that has the parameters."""

    target: Any


class Parts(NamedTuple):
    place: str  # The file or the module.
    attribute: str
    parameters: str  # With their brackets. Empty if the name has none.

    @property
    def label(self) -> str:
        """The class and its parameters, such as Scale(k=1)."""
        return self.attribute + self.parameters.removeprefix("()")

    def __str__(self) -> str:
        return f"{self.place}:{self.attribute}{self.parameters}"


def is_code(name: Any) -> bool:
    """Whether it has the form FILE.py:Name or module:Name. C:/runs/best.npz does not."""
    return isinstance(name, str) and _NAME.fullmatch(name.strip()) is not None


def parts_of(name: str) -> Parts:
    """The parameters come out in one spelling and one order, if they are well formed."""
    match = _NAME.fullmatch(name.strip())
    assert match, name
    place, attribute, parameters = match.groups("")
    with contextlib.suppress(*_NOT_LITERAL):
        parameters = parameters and _spell((), _read_parameters(parameters))
    return Parts(place.strip(), attribute, parameters)


def same_code(first: Any, second: Any) -> bool:
    """Files move, so only a class's own name and its parameters have to agree."""
    if is_code(first) and is_code(second):
        return parts_of(first).label == parts_of(second).label
    return first == second


def named_again(stored: Any, given: Iterable[Any]) -> str | None:
    """The code that a file names, from wherever the user says that the class is now.

    A name in `given` that has no brackets takes the stored parameters. If none of them is of the
    stored class, the result is None.
    """
    if not is_code(stored):
        return None
    wanted = parts_of(stored)
    matches = [
        name
        for name in filter(is_code, given)
        if same_code(name, stored) or parts_of(name)[1:] == (wanted.attribute, "")
    ]
    if not matches:
        return None
    name = min(matches, key=lambda name: parts_of(name).place != wanted.place)
    if same_code(name, stored):
        return name
    moved = str(wanted._replace(place=parts_of(name).place))
    if isinstance(name, Loaded):
        return _loaded(moved, name.target, "")
    return Stored(moved) if isinstance(name, Stored) else moved


def with_stored_parameters(given: Any, stored: Any) -> Any:
    """`given`, which keeps the stored parameters if it names the same class and has none."""
    return named_again(stored, [given]) or given


def split_list(text: str) -> list[str]:
    """Splits at the commas that are neither among parameters nor in the path of a real file."""
    items, start, depth = [], 0, 0
    for token in _LIST_TOKEN.finditer(text):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if token[0] == "," and depth <= 0:
            items.append(text[start : token.start()])
            start, depth = token.end(), 0
    items.append(text[start:])
    joined = []
    while items:
        counts = range(2, min(len(items), 8) + 1)
        count = max((n for n in counts if _is_one_path(items[:n])), default=1)
        joined.append(",".join(items[:count]).strip())
        del items[:count]
    return [item for item in joined if item]


def _is_one_path(items: list[str]) -> bool:
    """Whether they make up a real path, of which only the last part may name a class."""
    text = ",".join(items).strip()
    path = parts_of(text).place if is_code(text) else text
    return not any(map(is_code, items[:-1])) and os.path.exists(os.path.expanduser(path))


def _read_parameters(text: str) -> dict[str, Any]:
    call = ast.parse(f"_{text}", mode="eval").body
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name) or call.args:
        raise ValueError(text)
    values = {word.arg: ast.literal_eval(word.value) for word in call.keywords if word.arg}
    if len(values) < len(call.keywords):
        raise ValueError(text)
    return values


def _spell(values: Iterable[Any], keywords: dict[str, Any]) -> str:
    named = (f"{key}={_spell_value(keywords[key])}" for key in sorted(keywords))
    return f"({', '.join([*map(_spell_value, values), *named])})"


def _spell_value(value: Any) -> str:
    if isinstance(value, set) and value:  # Its own order differs between processes.
        return f"{{{', '.join(sorted(map(repr, value)))}}}"
    return "1e999" if value == float("inf") else repr(value)


class _Word(str):
    """Stands in a name for a value that no literal can spell."""

    __repr__ = str.__str__


def _as_literal(value: Any) -> Any:
    if getattr(value, "shape", None) == () and hasattr(value, "item"):
        value = value.item()
    with contextlib.suppress(*_NOT_LITERAL):
        if len(text := _spell_value(value)) <= _LONGEST_VALUE:
            return ast.literal_eval(text)
    if (name := getattr(value, "__name__", "")).isidentifier():
        return _Word(name)
    try:
        content = pickle.dumps(value)
    except pickle.PicklingError, TypeError, AttributeError:
        content = repr(value).encode()
    return _Word(f"{type(value).__name__}_{hashlib.sha256(content).hexdigest()[:6]}")


def _captured(kind: Any) -> dict[str, Any]:
    """The numbers and words that a class took from the function that defined it."""
    captured = {}
    for method in filter(inspect.isfunction, vars(kind).values() if isinstance(kind, type) else ()):
        for name, cell in zip(method.__code__.co_freevars, method.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # The variable has no value yet.
                if isinstance(cell.cell_contents, int | float | str):
                    captured[name] = cell.cell_contents
    return captured


def name_of(target: Any) -> Loaded:
    """For a class, function, instance or functools.partial that was given from Python."""
    named = getattr(target, "func", target)
    named = named if hasattr(named, "__name__") else type(named)
    values, keywords = [], _captured(named)
    if isinstance(target, functools.partial):
        values, keywords = list(map(_as_literal, target.args)), keywords | target.keywords
    keywords = {key: _as_literal(value) for key, value in keywords.items()}
    parameters = _spell(values, keywords) if values or keywords else ""
    file = getattr(sys.modules.get(named.__module__), "__file__", None)
    name = Loaded(Parts(file or named.__module__, named.__name__, parameters))
    name.target = target
    return name


def import_place(place: str, flag: str) -> ModuleType:
    alias_pysc2()
    if place.lower().endswith(".py"):
        path = Path(place).expanduser()
        if not path.is_file():
            raise UserError(f"--{flag}: there is no file {place}.")
        return user_imports.import_file(path)
    if not all(part.isidentifier() for part in place.split(".")):
        raise UserError(f"--{flag}: {place!r} is neither a .py file nor a module's name.")
    try:
        module = user_imports.import_module(place)
    except ModuleNotFoundError as error:
        missing = re.sub(r"^user_\w+\.", "", error.name or "")
        if user_frames(error) or not f"{place}.".startswith(f"{missing}."):
            raise  # The module is there, and one of its own imports failed.
        raise UserError(f"--{flag}: there is no module {place}.") from None
    _NAMED_FILES.add(getattr(module, "__file__", None) or "")
    return module


def defined_in(module: ModuleType) -> dict[str, Any]:
    """Its own classes and functions, without those that it imported."""
    members = vars(module).items()
    return {n: v for n, v in members if getattr(v, "__module__", "") == module.__name__}


def signature_of(kind: Any) -> inspect.Signature:
    """A user's annotations may name types that only a type checker imports."""
    return inspect.signature(kind, annotation_format=annotationlib.Format.FORWARDREF)


def _loaded(name: str, kind: Any, flag: str) -> Loaded:
    parts, loaded, where = parts_of(name), Loaded(name), f"--{flag}: " * bool(flag)
    try:
        parameters = _read_parameters(parts.parameters or "()")
    except _NOT_LITERAL:
        raise UserError(
            f"{where}cannot read the parameters of {parts.label}. Give each a name and a Python"
            f" literal, as in \"{parts.place}:{parts.attribute}(k=0.5, mode='near', fast=True)\"."
        ) from None
    try:
        with contextlib.suppress(ValueError):  # Python cannot tell what this class takes.
            signature_of(kind).bind_partial(**parameters)
    except TypeError as error:
        takes = ", ".join(signature_of(kind).parameters) or "nothing"
        raise UserError(f"{where}{parts.attribute} {error}. It takes {takes}.") from None
    loaded.target = functools.partial(kind, **parameters) if parameters else kind
    return loaded


def load_code(name: str, flag: str) -> Loaded:
    if isinstance(name, Loaded):
        return name
    if not is_code(name):
        raise UserError(f"--{flag} must be FILE.py:Name or module:Name, not {name!r}.")
    place, attribute, _ = parts_of(name)
    if isinstance(name, Stored):
        raise UserError(
            f"This uses the code {name}, and a stored file is never trusted to run code."
            f" If you trust it, give --{flag} {place}:{attribute}"
        )
    module = import_place(place, flag)
    if not callable(getattr(module, attribute, None)):
        own = ", ".join(defined_in(module)) or "none"
        raise UserError(f"--{flag}: {place} has no class {attribute!r}. It has: {own}.")
    return _loaded(name, getattr(module, attribute), flag)


def user_frames(error: BaseException) -> traceback.StackSummary:
    """The frames of its traceback that are in code which the user named, or beside that code."""
    return own_frames(traceback.walk_tb(error.__traceback__))


def own_frames(frames: Iterable[tuple[Any, int]]) -> traceback.StackSummary:
    return traceback.StackSummary.extract(
        (frame, line)
        for frame, line in frames
        if user_imports.was_imported_here(frame.f_globals.get("__name__", ""))
        or frame.f_code.co_filename in _NAMED_FILES
    )


def passed_through_user_code(error: BaseException) -> bool:
    """A file that Python could not compile has no frame, so the error itself names it."""
    file = error.filename if isinstance(error, SyntaxError) else None
    return bool(user_frames(error) or (file and user_imports.is_users_file(file)))


def describe_failure(error: BaseException) -> str:
    """A traceback of the user's own frames, with the error and its notes."""
    frames = user_frames(error).format()
    heading = ["Traceback of your code (most recent call last):\n"] * bool(frames)
    if isinstance(error, UserError):
        last = "\n".join([f"Error: {error}", *getattr(error, "__notes__", ())])
    else:
        last = "".join(traceback.format_exception_only(error))
    return "".join([*heading, *frames, last]).rstrip()
