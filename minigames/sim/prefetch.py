"""Asks the processor to load the next game from memory while it advances the present one.

Thousands of games do not fit in its caches, and without this it spends half of its time waiting.
A prefetch is only a hint, so it cannot change a result.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, overload

from minigames.compiled import inlined_helper
from minigames.records import Record
from minigames.sim.state import GAME, UNIT

_CACHE_LINE = 64
# The bytes at the start of each record that nearly every step reads.
_GAME_BYTES = dict(GAME.fields or {})["mobile"][1]
_UNIT_BYTES = dict(UNIT.fields or {})["orders"][1]


@intrinsic
def _instruction(_: Any, owner: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        int32, bytes_at = ir.IntType(32), ir.IntType(8).as_pointer()
        address = builder.gep(builder.bitcast(arguments[0], bytes_at), [arguments[1]])
        signature = ir.FunctionType(ir.VoidType(), [bytes_at, int32, int32, int32])
        function = builder.module.declare_intrinsic("llvm.prefetch", [bytes_at], signature)
        builder.call(function, [address, int32(0), int32(2), int32(1)])  # Read, keep, data.
        return context.get_dummy_value()

    return numba.void(owner, numba.intp), generate


def _prefetch(owner: Record, offset: int) -> None:
    """Uncompiled, as under NUMBA_DISABLE_JIT, it does nothing."""


@overload(_prefetch, strict=False)
def _compiled_prefetch(owner: Any, offset: Any) -> Any:
    return lambda owner, offset: _instruction(owner, offset)


@inlined_helper
def prefetch_game(game: Record, units: np.ndarray, part: int, parts: int) -> None:
    """One of several `parts` of the game. Asked for all at once, the processor would stall."""
    for line in range(part, _GAME_BYTES // _CACHE_LINE + 1, parts):
        _prefetch(game, line * _CACHE_LINE)
    for slot in range(part, len(units), parts):
        for offset in range(0, _UNIT_BYTES, _CACHE_LINE):
            _prefetch(units[slot], offset)
