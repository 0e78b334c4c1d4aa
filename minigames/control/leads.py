"""What a player remembers under fog: where on the minimap an enemy was seen, or may yet be.

The game shows what is unexplored only for the first wave, since later ones leave the fog as it is.
"""

import numpy as np

from minigames.compiled import helper
from minigames.records import MINIMAP_LAYERS, Record
from minigames.units import ENEMY

CLEAR, UNSEARCHED, SIGHTED = range(3)
LEFT, TOP, RIGHT, BOTTOM = 5, 10, 27, 26  # The playable area, in minimap pixels.
VISIBILITY, RELATIVE = map(MINIMAP_LAYERS.index, ("visibility_map", "player_relative"))

_VISIBLE = 2
_WAVE, _MARINES = 25, 3


@helper
def wave_of(player: Record) -> int:
    """From 1. The score is the kills less the marines lost."""
    return 1 + (player.score + _MARINES - player.army) // _WAVE


@helper
def survey(minimap: np.ndarray, forget: bool, leads: np.ndarray) -> bool:
    """Brings `leads` [y, x] up to date, and says whether any are left."""
    left = False
    for row in range(TOP, BOTTOM):
        for column in range(LEFT, RIGHT):
            owner = minimap[RELATIVE, row, column]
            if owner or minimap[VISIBILITY, row, column] == _VISIBLE:
                leads[row, column] = SIGHTED if owner == ENEMY else CLEAR
            elif forget:
                leads[row, column] = UNSEARCHED
            left |= leads[row, column] != CLEAR
    return left
