"""Numba decorators: `compiled` for functions that Python calls, `helper` for those they call."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

_FOLDERS_WITH_HELPERS = (".", "spec", "control", "sim", "sim/rules")


@functools.cache
def _digest(folder: Path) -> bytes:
    sources = sorted(folder.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


class _WholeSourceStamp:
    """Numba watches only a function's own file, and would run stale copies of its helpers."""

    _py_file: str

    def get_source_stamp(self) -> bytes:
        folders = [Path(__file__).parent / name for name in _FOLDERS_WITH_HELPERS]
        return b"".join(map(_digest, [*folders, Path(self._py_file).parent]))


class _Chosen(_WholeSourceStamp, caching.UserProvidedCacheLocator):
    pass


class _InTree(_WholeSourceStamp, caching.InTreeCacheLocator):
    pass


class _UserWide(_WholeSourceStamp, caching.UserWideCacheLocator):
    pass


def compiled(function: F) -> F:
    """Compiles on first use and caches on disk. The call releases the GIL."""
    config: Any = numba.config
    previous = config.CACHE_LOCATOR_CLASSES
    locators = (_Chosen, _InTree, _UserWide)
    config.CACHE_LOCATOR_CLASSES = ",".join(f"{__name__}.{cls.__name__}" for cls in locators)
    try:
        jit = numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
        return cast(F, jit(function))
    finally:
        config.CACHE_LOCATOR_CLASSES = previous


def helper(function: F) -> F:
    """Compiled inside compiled code, and plain Python elsewhere. It may not allocate arrays.

    Counting references to array arguments would cost more than most helpers' work.
    """
    return cast(F, register_jitable(error_model="numpy", _nrt=False)(function))


def allocating_helper(function: F) -> F:
    """A `helper` that may allocate arrays. Only `compiled` code and its like may call it."""
    return cast(F, register_jitable(error_model="numpy", _nrt=True)(function))
