"""DefeatZerglingsAndBanelings: the column's end marines run ahead to set the banelings off."""

import numpy as np

from minigames.compiled import helper
from minigames.records import SIZE, Record, record
from minigames.spec.geometry import target_at
from minigames.units import BANELING, MARINE, ZERGLING
from scripted.player import GameObservation
from scripted.unit_queries import centre, count, has_no_marine, nearest, on

MEMORY = record(rng="u8", enemies="i4", step="i4", top="i4", bottom="i4")

_ATTACK, _NO_OP, _MOVE, _SELECT, _SELECT_BOX, _SELECTION_MOVES, _SELECTION_ATTACKS = range(7)

# Steps of a wave, and an army size. The numbers are the best of a search over each in turn.
_DECOYS_SENT, _REST_FOLLOW, _ALL_ATTACK = 4, 11, 25
_ABOVE, _BELOW = -3.0, 27.0  # Pixel rows beyond the playable area.
_BIG_ARMY = 14  # With this many, the banelings die before they arrive.


@helper
def _end_marine(units: np.ndarray, y: float) -> Record:
    return units[nearest(units, MARINE, centre(units, MARINE)[0], y)]


@helper
def _victim(units: np.ndarray) -> int:
    """The nearest baneling while there are any. Then a spot by the zerglings, to attack-move to."""
    x, y = centre(units, MARINE)
    baneling = nearest(units, BANELING, x, y)
    if baneling >= 0 and has_no_marine(units, on(units[baneling])):
        return on(units[baneling])
    enemy_x, enemy_y = centre(units, ZERGLING if count(units, ZERGLING) else BANELING)
    for beyond in range(2, 12):
        target = target_at(enemy_x + beyond * np.sign(enemy_x - x), enemy_y)
        if has_no_marine(units, target):
            return target
    return 0


@helper
def act(observation: GameObservation, memory: Record) -> tuple[int, int, int]:
    units = observation.units
    banelings = count(units, BANELING)
    enemies = banelings + count(units, ZERGLING)
    step = memory.step = 0 if enemies > memory.enemies else memory.step + 1
    memory.enemies = enemies
    if banelings == 0 or observation.player.army >= _BIG_ARMY or step >= _ALL_ATTACK:
        return _ATTACK, _victim(units), 0
    if step == 0:
        memory.top, memory.bottom = _end_marine(units, _ABOVE).y, _end_marine(units, _BELOW).y
    if step < _DECOYS_SENT:
        # Each decoy goes for the baneling on its own side, so that one blast cannot hit both.
        side = _ABOVE if step < 2 else _BELOW
        if step % 2 == 0:
            return _SELECT, on(_end_marine(units, side)), 0
        return _SELECTION_ATTACKS, on(units[nearest(units, BANELING, SIZE / 2, side)]), 0
    if step == _DECOYS_SENT:
        rear = 0 if centre(units, MARINE)[0] < centre(units, BANELING)[0] else SIZE - 1
        return _SELECT_BOX, target_at(rear, memory.top + 1), target_at(SIZE / 2, memory.bottom - 1)
    return (_NO_OP if step < _REST_FOLLOW else _SELECTION_ATTACKS), _victim(units), 0
