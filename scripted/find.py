"""FindAndDefeatZerglings: the marines sweep round the map together, by the minimap alone.

Lengths are minimap pixels, each two world units across.
"""

import math

import numpy as np

from minigames.compiled import helper
from minigames.geometry import length, target_at
from minigames.records import SIZE, Record, record
from minigames.units import ENEMY, OWN
from scripted.player import Sight

# `leads` marks the pixels where a zergling was seen, or may be. `bearing` is where the sweep began.
MEMORY = record(rng="u8", wave="i4", bearing="f8", leads=("i1", (SIZE, SIZE)))
_CLEAR, _UNSEEN, _SEEN = range(3)

_ATTACK = 0
_VISIBILITY, _RELATIVE = 0, 1
_LEFT, _TOP, _RIGHT, _BOTTOM = 5, 10, 27, 26  # The playable area.
_WAVE, _MARINES = 25, 3

# In pixels of walking. The numbers are the best of a search over each in turn.
_UNSEEN_CHARGE, _CHARGE_PER_RADIAN, _EDGE_BONUS = 2.8, 4.0, 1.0


@helper
def _from_centre(x: float, y: float) -> tuple[float, float]:
    """Scaled so that the edges are at 1."""
    return (2 * x - _LEFT - _RIGHT) / (_RIGHT - _LEFT), (2 * y - _TOP - _BOTTOM) / (_BOTTOM - _TOP)


@helper
def _survey(minimap: np.ndarray, memory: Record, forget: bool) -> tuple[float, float]:
    """Updates the leads, and returns where the marines are."""
    x = y = marines = 0.0
    for row in range(_TOP, _BOTTOM):
        for column in range(_LEFT, _RIGHT):
            owner = minimap[_RELATIVE, row, column]
            if owner or minimap[_VISIBILITY, row, column] == 2:
                memory.leads[row, column] = _SEEN if owner == ENEMY else _CLEAR
            elif forget:
                memory.leads[row, column] = _UNSEEN
            if owner == OWN:
                x, y, marines = x + column + 0.5, y + row + 0.5, marines + 1
    return x / max(marines, 1), y / max(marines, 1)


@helper
def _best_lead(memory: Record, x: float, y: float) -> int:
    """Near, early in the sweep and toward the edge, so that little is left behind. -1 if none."""
    lowest, best = np.inf, -1
    for row in range(_TOP, _BOTTOM):
        for column in range(_LEFT, _RIGHT):
            if memory.leads[row, column] == _CLEAR:
                continue
            across, down = _from_centre(column + 0.5, row + 0.5)
            effort = length(column + 0.5 - x, row + 0.5 - y) - _EDGE_BONUS * max(
                abs(across), abs(down)
            )
            effort += _UNSEEN_CHARGE * (memory.leads[row, column] == _UNSEEN)
            if effort < lowest:
                effort += _CHARGE_PER_RADIAN * (
                    (math.atan2(down, across) - memory.bearing) % math.tau
                )
            if effort < lowest:
                lowest, best = effort, target_at(column, row)
    return best


@helper
def act(sight: Sight, memory: Record) -> tuple[int, int, int]:
    """Ordering anew at each step also cuts short the pause that follows a kill."""
    wave = 1 + (sight.player.score + _MARINES - sight.player.army) // _WAVE
    x, y = _survey(sight.minimap, memory, wave != memory.wave)
    if wave != memory.wave and sight.player.loop > 0:
        across, down = _from_centre(x, y)
        memory.bearing = math.atan2(down, across)
    target = _best_lead(memory, x, y)
    memory.wave = wave if target >= 0 else 0  # One has slipped by: search everywhere again.
    return _ATTACK, 0, target if target >= 0 else target_at(x, y)
