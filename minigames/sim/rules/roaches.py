"""DefeatRoaches: 10 points a roach, less 1 a marine. Each cleared wave brings 5 more marines."""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim.rules.waves import FIRST_MARINES, line_up
from minigames.sim.state import spawn
from minigames.units import MARINE, ROACH


@helper
def _wave(game: Record, units: np.ndarray, recruits: int) -> None:
    x, y = line_up(game, units, recruits)
    for offset in (0.5, 1.5, -0.5, -1.5):
        spawn(game, units, ROACH, x, y + offset)


@helper
def begin(game: Record, units: np.ndarray) -> None:
    _wave(game, units, FIRST_MARINES)


@helper
def after_loop(game: Record, units: np.ndarray) -> None:
    game.score = 10 * game.killed[ROACH] - game.killed[MARINE]
    if game.living[MARINE] == 0:
        game.ended = True
    elif game.living[ROACH] == 0:
        _wave(game, units, 5)
