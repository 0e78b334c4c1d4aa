"""DefeatRoaches: focus fire on a near, weak roach, and pull hurt marines out of range."""

import numpy as np

from minigames.compiled import helper
from minigames.geometry import target_at
from minigames.records import Record, record
from minigames.units import MARINE, ROACH
from scripted.looking import apart, centre, count, has_no_marine, nearest, on
from scripted.player import Sight

MEMORY = record(rng="u8", roaches="i4", aimed="?", pulling="?")

_ATTACK, _SELECT, _SELECTION_MOVES = 0, 3, 5

# Lengths are pixels. The numbers are the best of a search over each in turn.
_ONE_HIT_LEFT = 16
_ROACH_REACH = 7.5
_RETREAT = 2
_BIG_ARMY = 10  # With this many, a pull costs more fire than it saves.
_DISTANCE_WEIGHT, _FLANK_WEIGHT = 10, 5  # In health a pixel.


@helper
def _victim(units: np.ndarray) -> int:
    x, y = centre(units, MARINE)
    line_x, line_y = centre(units, ROACH)
    lowest, victim = np.inf, 0
    for unit in units:
        effort = (
            unit.health
            + _DISTANCE_WEIGHT * apart(unit, x, y)
            + _FLANK_WEIGHT * apart(unit, line_x, line_y)
        )
        if unit.kind == ROACH and effort < lowest and has_no_marine(units, on(unit)):
            lowest, victim = effort, on(unit)
    return victim


@helper
def _most_at_risk(units: np.ndarray) -> int:
    """A hurt marine that is the nearest to some roach in range, or -1."""
    found = -1
    for roach in units:
        if roach.kind == ROACH:
            i = nearest(units, MARINE, roach.x + 0.5, roach.y + 0.5)
            in_range = i >= 0 and apart(units[i], roach.x + 0.5, roach.y + 0.5) <= _ROACH_REACH
            if (
                in_range
                and units[i].health <= _ONE_HIT_LEFT
                and (found < 0 or units[i].health < units[found].health)
            ):
                found = i
    return found


@helper
def _retreat(units: np.ndarray) -> int:
    """Straight back, to a pixel without a marine."""
    x, y = centre(units, ROACH)
    target = 0
    for unit in units:
        for further in range(6 * unit.selected):
            stretch = 1 + (_RETREAT + further) / max(apart(unit, x, y), 1.0)
            target = target_at(x + (unit.x + 0.5 - x) * stretch, y + (unit.y + 0.5 - y) * stretch)
            if has_no_marine(units, target):
                break
    return target


@helper
def act(sight: Sight, memory: Record) -> tuple[int, int, int]:
    units = sight.units
    roaches = count(units, ROACH)
    if roaches != memory.roaches:
        memory.roaches, memory.aimed = roaches, False
    if memory.pulling:
        memory.pulling = False
        if sight.selects[_ATTACK]:  # So the click did single a marine out.
            return _SELECTION_MOVES, 0, _retreat(units)
    hurt = _most_at_risk(units)
    if memory.aimed and hurt >= 0 and sight.player.army < _BIG_ARMY:
        memory.pulling = True
        return _SELECT, on(units[hurt]), 0
    memory.aimed |= not sight.selects[_ATTACK]
    return _ATTACK, _victim(units), 0
