"""Numba decorators: `compiled` for functions that Python calls, `helper` for those they call."""

from collections.abc import Callable
from typing import Any, cast

from minigames.numba_internals import cache_on_disk, make_dispatcher, register_helper


def _cached[F: Callable[..., Any]](function: F, may_allocate: bool) -> F:
    dispatcher = make_dispatcher(function, may_allocate)
    if dispatcher is not function:  # NUMBA_DISABLE_JIT leaves it as plain Python.
        cache_on_disk(dispatcher)
    return cast(F, dispatcher)


def compiled[F: Callable[..., Any]](function: F) -> F:
    """Compiles on first use and caches on disk. It frees the GIL, and may not allocate arrays."""
    return _cached(function, may_allocate=False)


def allocating_compiled[F: Callable[..., Any]](function: F) -> F:
    """A `compiled` function that may allocate arrays, at the price of counting references."""
    return _cached(function, may_allocate=True)


def helper[F: Callable[..., Any]](function: F) -> F:
    """Compiled inside compiled code, and plain Python elsewhere. It may not allocate arrays."""
    return cast(F, register_helper(function, may_allocate=False))


def inlined_helper[F: Callable[..., Any]](function: F) -> F:
    """A `helper` that runs for every unit in every loop, where a call costs as much as its work."""
    return cast(F, register_helper(function, may_allocate=False, inline=True))


def allocating_helper[F: Callable[..., Any]](function: F) -> F:
    """A `helper` that may allocate arrays, for its own use."""
    return cast(F, register_helper(function, may_allocate=True))
