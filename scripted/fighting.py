"""What the fighting scripts share. Lengths are pixels."""

import numpy as np

from minigames.compiled import helper
from minigames.records import SIZE, Record
from minigames.spec import functions as fn
from minigames.spec.action_tables import ANYONE, ARMY, FIGHT_ACTIONS, index_of
from minigames.spec.geometry import length, target_at
from minigames.units import MARINE
from scripted.unit_queries import apart, has_no_marine

NO_OP = index_of(FIGHT_ACTIONS, ANYONE, fn.NO_OP)
ATTACK = index_of(FIGHT_ACTIONS, ARMY, fn.ATTACK_SCREEN)
SELECT = index_of(FIGHT_ACTIONS, ANYONE, fn.SELECT_POINT)
SELECT_BOX = index_of(FIGHT_ACTIONS, ANYONE, fn.SELECT_RECT)
SELECTION_ATTACKS = index_of(FIGHT_ACTIONS, ANYONE, fn.ATTACK_SCREEN)
SELECTION_MOVES = index_of(FIGHT_ACTIONS, ANYONE, fn.MOVE_SCREEN)

Box = tuple[int, int, int, int]  # Left, top, right, bottom.
EMPTY_BOX = (SIZE, SIZE, 0, 0)
_FAR = 2.0 * SIZE


@helper
def box_with(box: Box, unit: Record) -> Box:
    """The smallest that also holds the unit."""
    return min(box[0], unit.x), min(box[1], unit.y), max(box[2], unit.x), max(box[3], unit.y)


@helper
def count_selected(units: np.ndarray) -> int:
    total = 0
    for unit in units:
        total += unit.selected
    return total


@helper
def distance_to_foe(units: np.ndarray, unit: Record) -> float:
    """To the nearest unit of the other side."""
    least = _FAR
    for other in units:
        if (other.kind == MARINE) != (unit.kind == MARINE):
            least = min(least, length(other.x - unit.x, other.y - unit.y))
    return least


@helper
def distance_between_sides(units: np.ndarray) -> float:
    least = _FAR
    for unit in units:
        if unit.kind != MARINE:
            least = min(least, distance_to_foe(units, unit))
    return least


@helper
def lone_selection(units: np.ndarray) -> int:
    """The index of the selected marine, or -1 unless there is exactly one."""
    found, selected = -1, 0
    for i in range(len(units)):
        if units[i].selected and units[i].kind == MARINE:
            found, selected = i, selected + 1
    return found if selected == 1 else -1


@helper
def share_reloading(units: np.ndarray, loops: float) -> float:
    """Of the marines, those that cannot fire for at least so many loops."""
    reloading = marines = 0
    for unit in units:
        marines += unit.kind == MARINE
        reloading += unit.kind == MARINE and unit.cooldown >= loops
    return reloading / max(marines, 1)


@helper
def ground_beyond(units: np.ndarray, unit: Record, x: float, y: float, distance: float) -> int:
    """A target `distance` past a unit as seen from (x, y), or further if a marine stands there."""
    target, away = 0, max(apart(unit, x, y), 0.1)
    for further in range(6):
        stretch = 1 + (distance + further) / away
        target = target_at(x + (unit.x + 0.5 - x) * stretch, y + (unit.y + 0.5 - y) * stretch)
        if has_no_marine(units, target):
            break
    return target
