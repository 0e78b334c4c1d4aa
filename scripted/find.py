"""FindAndDefeatZerglings: the marines go together from lead to lead, by the minimap alone.

Lengths are minimap pixels, each two world units across.
"""

import numpy as np

from minigames.compiled import helper
from minigames.control.leads import BOTTOM, CLEAR, LEFT, RELATIVE, RIGHT, SIGHTED, TOP, UNSEARCHED
from minigames.records import Record, record
from minigames.spec.geometry import length, target_at
from minigames.units import OWN
from scripted.player import GameObservation

MEMORY = record(rng="u8")

_ATTACK = 0
_CENTRE_X, _CENTRE_Y = (LEFT + RIGHT - 1) / 2, (TOP + BOTTOM - 1) / 2

# In pixels of walking. The numbers are the best of a search over each in turn.
_UNSEARCHED_CHARGE, _EDGE_BONUS = 2.0, 1.0
_OUTLIER_BONUS = 0.3  # For each pixel from the other leads, so that little is left behind.
_TURNING_CHARGE, _WHOLE_TURN = 0.4, 4  # For each pixel from the last order, up to so many.


@helper
def _middle(layer: np.ndarray, lowest: int, highest: int) -> tuple[float, float]:
    """Of the pixels with a value in that range."""
    x = y = count = 0.0
    for row in range(TOP, BOTTOM):
        for column in range(LEFT, RIGHT):
            if lowest <= layer[row, column] <= highest:
                x, y, count = x + column, y + row, count + 1
    return x / max(count, 1), y / max(count, 1)


@helper
def act(observation: GameObservation, memory: Record) -> tuple[int, int, int]:
    """Ordering anew at each step also cuts short the pause that follows a kill."""
    x, y = _middle(observation.minimap[RELATIVE], OWN, OWN)
    rest_x, rest_y = _middle(observation.leads, UNSEARCHED, SIGHTED)
    lowest, best, last = np.inf, target_at(x, y), observation.last_order
    for row in range(TOP, BOTTOM):
        for column in range(LEFT, RIGHT):
            if observation.leads[row, column] == CLEAR:
                continue
            across, down = (column - _CENTRE_X) / (RIGHT - LEFT), (row - _CENTRE_Y) / (BOTTOM - TOP)
            effort = (
                length(column - x, row - y)
                + _UNSEARCHED_CHARGE * (observation.leads[row, column] == UNSEARCHED)
                + _TURNING_CHARGE * min(length(column - last.x, row - last.y), _WHOLE_TURN)
                - _EDGE_BONUS * 2 * max(abs(across), abs(down))
                - _OUTLIER_BONUS * length(column - rest_x, row - rest_y)
            )
            if effort < lowest:
                lowest, best = effort, target_at(column, row)
    return _ATTACK, 0, best
