"""Every use of Numba's private parts. A test fails when one of them moves.

Numba has no public way to do three things that the simulator needs:

- Drop a function's cached machine code when a helper in another file changes. Numba watches only
  the function's own file, so it would go on running the old rules.
- Compile again when the cache is damaged or the disk is full. Numba would crash.
- Compile a function without counting references to its arrays, which would double the time that a
  step of the games takes.
"""

import contextlib
import functools
import hashlib
import inspect
import pickle
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize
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


class _Entries:
    """One function's machine code, in a file for each signature. zlib's checksum guards each."""

    def __init__(self, prefix: Path, stamp: bytes) -> None:
        self._prefix, self._stamp = prefix, stamp

    def load(self, key: Any) -> Any:
        with contextlib.suppress(OSError, zlib.error):
            content = zlib.decompress(self._path(key).read_bytes())
            if content.startswith(self._stamp):
                return pickle.loads(content.removeprefix(self._stamp)).get(key)
        return None

    def save(self, key: Any, code: Any) -> None:
        self._path(key).write_bytes(zlib.compress(self._stamp + serialize.dumps({key: code}), 0))

    def _path(self, key: Any) -> Path:
        return Path(f"{self._prefix}.{hashlib.sha256(repr(key).encode()).hexdigest()[:12]}.nbc")


class _CheckedCache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        sources = _package_digest() + _digest(Path(inspect.getfile(function)).parent)
        stamp = hashlib.sha256(sources + numba.__version__.encode()).digest()
        self._cache_file = _Entries(Path(self.cache_path, self._impl.filename_base), stamp)

    def save_overload(self, *arguments: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(*arguments)


def cache_on_disk(dispatcher: Any) -> None:
    """Keeps its machine code until a file changes in this package or beside the function."""
    with contextlib.suppress(RuntimeError):  # No folder is writable, so each process compiles.
        dispatcher._cache = _CheckedCache(dispatcher.py_func)


def make_dispatcher(function: Callable[..., Any], may_allocate: bool) -> Any:
    return numba.njit(nogil=True, error_model="numpy", _nrt=may_allocate)(function)


def register_helper(
    function: Callable[..., Any], may_allocate: bool, inline: bool = False
) -> Callable[..., Any]:
    return register_jitable(error_model="numpy", _nrt=may_allocate, forceinline=inline)(function)
