"""DefeatZerglingsAndBanelings: 5 points an enemy, less 1 a marine. A cleared wave brings 4 more."""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim.combat import enemies_left
from minigames.sim.ground import spawn_around
from minigames.sim.rules.waves import FIRST_MARINES, line_up
from minigames.units import BANELING, MARINE, ZERGLING


@helper
def _wave(game: Record, units: np.ndarray, recruits: int) -> None:
    x, y = line_up(game, units, recruits)
    for place in range(10):
        spawn_around(game, units, ZERGLING if place < 6 else BANELING, x, y, 0.0)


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
