"""DefeatRoaches and DefeatZerglingsAndBanelings: sides that line up for each wave.

Each enemy killed earns points and each marine lost costs one. A cleared wave brings recruits.
"""

import itertools
import math

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim.combat import enemies_left, kill_score
from minigames.sim.state import point_in, remove, spawn
from minigames.spec import rng
from minigames.spec.geometry import GROUND_BOTTOM, GROUND_TOP, clamp
from minigames.units import BANELING, MARINE, ROACH, ZERGLING

_MOST_MARINES = 118
_ROACH_ROWS = (0.5, 1.5, -0.5, -1.5)
# The map creates all ten on one point, and the game spreads them over a grid, a unit's width
# apart. These are their offsets, in order of creation, in 124 recorded waves.
_RECORDED = [(0, 0), (0, -1), (1, 0), (0, 1), (-1, 0), (1, -1), (1, 1), (-1, 1), (-1, -1), (0, -2)]
CLUMP = 0.75 * np.array(_RECORDED)
_GRID = sorted(itertools.product(range(-5, 6), repeat=2), key=lambda cell: math.hypot(*cell))
_LARGER_CLUMP = 0.75 * np.array(list(dict.fromkeys(_RECORDED + _GRID)))


@helper
def _anchor(game: Record, on_left: bool) -> tuple[float, float]:
    return point_in(game, game.setup.left_area if on_left else game.setup.right_area)


@helper
def _line_up(game: Record, units: np.ndarray, recruits: int) -> tuple[float, float]:
    """Puts the marines in a column, selected, and returns the enemy's anchor.

    Survivors are replaced by new units with the same health, so they lose orders and groups.
    A long column runs past the playable area.
    """
    on_left = rng.random(game) < 0.5
    x, y = _anchor(game, on_left)
    survivors = game.mobile_count
    for place in range(min(survivors + recruits, _MOST_MARINES)):
        health = units[game.mobile[0]].health
        if place < survivors:
            remove(game, units, game.mobile[0])
        its_y = y + (place + 1) // 2 * (1 if place % 2 else -1)
        marine = units[spawn(game, units, MARINE, x, clamp(its_y, GROUND_BOTTOM, GROUND_TOP))]
        marine.selected = True
        if place < survivors:
            marine.health = health
    game.missile_count = 0
    return _anchor(game, not on_left)


@helper
def _add_enemy(game: Record, units: np.ndarray, kind: int, x: float, y: float) -> None:
    spawn(game, units, kind, clamp(x, game.left, game.right), clamp(y, game.bottom, game.top))


@helper
def _wave(game: Record, units: np.ndarray, recruits: int) -> None:
    x, y = _line_up(game, units, recruits)
    setup = game.setup
    for place in range(setup.roaches):
        column = (place // 4 + 1) // 2 * (1 if place // 4 % 2 else -1)
        _add_enemy(game, units, ROACH, x + column, y + _ROACH_ROWS[place % 4])
    for place in range(setup.zerglings + setup.banelings):
        kind = ZERGLING if place < setup.zerglings else BANELING
        _add_enemy(game, units, kind, x + _LARGER_CLUMP[place, 0], y + _LARGER_CLUMP[place, 1])


@helper
def begin(game: Record, units: np.ndarray) -> None:
    _wave(game, units, game.setup.marines)


@helper
def after_loop(game: Record, units: np.ndarray) -> None:
    game.score = kill_score(game)
    if game.living[MARINE] == 0:
        game.ended = True
    elif enemies_left(game) == 0:
        _wave(game, units, game.setup.recruits)
