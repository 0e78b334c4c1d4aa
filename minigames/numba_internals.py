"""Every use of Numba's private parts. A test fails when one of them moves.

Numba has no public way to do two things that the simulator needs:

- Drop a function's cached machine code when a helper in another file changes. Numba watches only
  the function's own file, so it would go on running the old rules.
- Compile a function without counting references to its arrays, which costs more than most
  helpers' work.
"""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.extending import register_jitable

_PACKAGE = Path(__file__).parent
_NEVER_COMPILED = ("envs", "sc2")


@functools.cache
def _digest(folder: Path) -> bytes:
    sources = sorted(folder.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


@functools.cache
def _package_digest() -> bytes:
    folders = sorted(path.parent.relative_to(_PACKAGE) for path in _PACKAGE.rglob("__init__.py"))
    watched = [folder for folder in folders if not set(folder.parts) & set(_NEVER_COMPILED)]
    return b"".join(_digest(_PACKAGE / folder) for folder in watched)


class _WholeSourceStamp:
    _py_file: str

    def get_source_stamp(self) -> bytes:
        return _package_digest() + _digest(Path(self._py_file).parent)


class _Chosen(_WholeSourceStamp, caching.UserProvidedCacheLocator):
    pass


class _InTree(_WholeSourceStamp, caching.InTreeCacheLocator):
    pass


class _UserWide(_WholeSourceStamp, caching.UserWideCacheLocator):
    pass


def cache_on_disk(dispatcher: Any) -> None:
    """Until a file changes in this package or beside the function."""
    config: Any = numba.config
    previous = config.CACHE_LOCATOR_CLASSES
    locators = (_Chosen, _InTree, _UserWide)
    config.CACHE_LOCATOR_CLASSES = ",".join(f"{__name__}.{cls.__name__}" for cls in locators)
    try:
        with contextlib.suppress(RuntimeError):  # No folder is writable, so each process compiles.
            dispatcher.enable_caching()
    finally:
        config.CACHE_LOCATOR_CLASSES = previous


def make_dispatcher(function: Callable[..., Any], may_allocate: bool) -> Any:
    options = dict(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=may_allocate)
    return numba.njit(**options)(function)


def register_helper(
    function: Callable[..., Any], may_allocate: bool, inline: bool = False
) -> Callable[..., Any]:
    return register_jitable(error_model="numpy", _nrt=may_allocate, forceinline=inline)(function)
