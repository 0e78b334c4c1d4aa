"""DefeatZerglingsAndBanelings: 5 points an enemy, less 1 a marine. A cleared wave brings 4 more."""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim.combat import enemies_left
from minigames.sim.rules.waves import FIRST_MARINES, line_up
from minigames.sim.state import spawn
from minigames.units import BANELING, MARINE, ZERGLING

_ZERGLINGS = 6
# The map creates all ten on one point, and the game spreads them over a grid, a unit's width
# apart. These are their offsets, in order of creation, in 124 recorded waves.
CLUMP = 0.75 * np.array(
    [(0, 0), (0, -1), (1, 0), (0, 1), (-1, 0), (1, -1), (1, 1), (-1, 1), (-1, -1), (0, -2)]
)


@helper
def _wave(game: Record, units: np.ndarray, recruits: int) -> None:
    x, y = line_up(game, units, recruits)
    for place in range(len(CLUMP)):
        kind = ZERGLING if place < _ZERGLINGS else BANELING
        spawn(game, units, kind, x + CLUMP[place, 0], y + CLUMP[place, 1])


@helper
def begin(game: Record, units: np.ndarray) -> None:
    _wave(game, units, FIRST_MARINES)


@helper
def after_loop(game: Record, units: np.ndarray) -> None:
    game.score = 5 * (game.killed[ZERGLING] + game.killed[BANELING]) - game.killed[MARINE]
    if game.living[MARINE] == 0:
        game.ended = True
    elif enemies_left(game) == 0:
        _wave(game, units, 4)
