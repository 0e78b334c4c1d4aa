"""Finds the class behind a setting that takes a built-in name or the user's own code."""

import pkgutil
from collections.abc import Callable, Mapping
from typing import Any

from common.config.user_code import is_code, load_code
from minigames.errors import UserError


def class_of(target: Any) -> Any:
    """A class that was given parameters is a functools.partial of it."""
    return getattr(target, "func", target)


def load_class(name: str, flag: str, built_in: Mapping[str, str], base: type) -> Callable[..., Any]:
    """The class, with any parameters that `name` gives it. It has to derive from `base`."""
    if not is_code(name):
        return pkgutil.resolve_name(built_in[name])
    target = load_code(name, flag).target
    if not (isinstance(class_of(target), type) and issubclass(class_of(target), base)):
        raise UserError(f"--{flag}: {name} is not a subclass of {base.__module__}.{base.__name__}.")
    return target
