"""DefeatRoaches: focus fire on a near, weak roach, and run hurt marines out of the fight."""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record, record
from minigames.spec.geometry import target_at
from minigames.units import MARINE, ROACH
from scripted.player import GameObservation
from scripted.unit_queries import apart, centre, count, has_no_marine, nearest, on

MEMORY = record(rng="u8", roaches="i4", aimed="?", pulling="?")

_ATTACK, _NO_OP, _SELECT, _SELECTION_MOVES = 0, 1, 3, 5

# Lengths are pixels. The numbers are the best of a search over each in turn.
_ROACHES, _ROACH_DAMAGE = 4, 16
_ROACH_REACH = 6.6
_RETREAT = 13  # Far, because a roach that gives chase does not fire.
_BIG_ARMY = 13  # With this many, a pull costs more fire than it saves.
_DISTANCE_WEIGHT, _FLANK_WEIGHT = 40, 5  # In health a pixel.


@helper
def _victim(units: np.ndarray) -> int:
    x, y = centre(units, MARINE)
    line_x, line_y = centre(units, ROACH)
    lowest, victim = np.inf, 0
    for unit in units:
        effort = (
            unit.health
            + _DISTANCE_WEIGHT * apart(unit, x, y)
            - _FLANK_WEIGHT * apart(unit, line_x, line_y)
        )
        if unit.kind == ROACH and effort < lowest and has_no_marine(units, on(unit)):
            lowest, victim = effort, on(unit)
    return victim


@helper
def _most_at_risk(units: np.ndarray) -> int:
    """A hurt marine that is the nearest to some roach in range, or -1."""
    found, closest = -1, _ROACH_REACH
    hits_left = 1 if count(units, ROACH) == _ROACHES else 2
    for roach in units:
        x, y = roach.x + 0.5, roach.y + 0.5
        front = apart(units[nearest(units, MARINE, x, y)], x, y)
        for i in range(len(units) if roach.kind == ROACH and front < closest else 0):
            hurt = units[i].kind == MARINE and units[i].health <= hits_left * _ROACH_DAMAGE
            if hurt and apart(units[i], x, y) <= front < closest:
                found, closest = i, front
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
def act(observation: GameObservation, memory: Record) -> tuple[int, int, int]:
    units = observation.units
    roaches = count(units, ROACH)
    if roaches != memory.roaches:
        memory.roaches, memory.aimed = roaches, False
    if memory.pulling:
        memory.pulling = False
        if observation.selects[_ATTACK]:  # So the click did single a marine out.
            return _SELECTION_MOVES, 0, _retreat(units)
    hurt = _most_at_risk(units)
    if memory.aimed and hurt >= 0 and observation.player.army < _BIG_ARMY:
        memory.pulling = True
        return _SELECT, on(units[hurt]), 0
    if (
        memory.aimed and observation.selects[_ATTACK]
    ):  # An order to the army would call the runner back.
        return _NO_OP, 0, 0
    memory.aimed |= not observation.selects[_ATTACK]
    return _ATTACK, _victim(units), 0
