"""The units that a base-action row names: whether they are selected, and how to select them."""

import numpy as np

from minigames import functions as fn
from minigames import rows
from minigames.compiled import helper
from minigames.geometry import clamp
from minigames.records import SIZE, Record
from minigames.units import MARINE

ABSENT, UNSELECTED, SELECTED = range(3)


@helper
def _army_standing(player: Record, seen: np.ndarray, available: int) -> int:
    if not available & fn.BIT[fn.SELECT_ARMY]:
        return ABSENT
    for unit in seen[: player.unit_count]:
        if unit.selected != (unit.kind == MARINE):
            return UNSELECTED
    return SELECTED if available & fn.BIT[fn.MOVE_SCREEN] else UNSELECTED


@helper
def standing(
    who: int, player: Record, seen: np.ndarray, marines: np.ndarray, available: int
) -> int:
    if who == rows.ANYONE:
        return SELECTED
    if who == rows.ARMY:
        return _army_standing(player, seen, available)
    index = who - rows.MARINE_0
    return SELECTED if marines[index].selected and not marines[1 - index].selected else UNSELECTED


@helper
def _click(call: Record, x: int, y: int, missed: bool) -> None:
    """A pixel is wider than a marine, so after a miss a small box takes the click's place."""
    call.function, margin = (fn.SELECT_RECT, 1) if missed else (fn.SELECT_POINT, 0)
    call.x, call.y = clamp(x - margin, 0, SIZE - 1), clamp(y - margin, 0, SIZE - 1)
    call.x2, call.y2 = clamp(x + margin, 0, SIZE - 1), clamp(y + margin, 0, SIZE - 1)


@helper
def select(who: int, marines: np.ndarray, memory: Record, call: Record) -> None:
    """Fills in the call that selects `who`."""
    if who == rows.ARMY:
        call.function = fn.SELECT_ARMY
    else:
        index = who - rows.MARINE_0
        missed = memory.function == fn.SELECT_POINT and memory.who == who
        _click(call, memory.marine_x[index], memory.marine_y[index], missed)
