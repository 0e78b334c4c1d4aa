"""What DefeatRoaches and DefeatZerglingsAndBanelings share: sides that line up for each wave."""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim.state import remove, spawn
from minigames.spec import rng
from minigames.spec.geometry import GROUND_BOTTOM, GROUND_TOP, clamp
from minigames.units import MARINE

FIRST_MARINES = 9
_ROOM_FOR_ENEMIES = 10


@helper
def _anchor(game: Record, on_left: bool) -> tuple[float, float]:
    if on_left:
        return rng.uniform(game, 23.975, 27.979), rng.uniform(game, 25.064, 31.048)
    return rng.uniform(game, 38.021, 42.035), rng.uniform(game, 25.043, 31.077)


@helper
def line_up(game: Record, units: np.ndarray, recruits: int) -> tuple[float, float]:
    """Puts the marines in a column, selected, and returns the enemy's anchor.

    Survivors are replaced by new units with the same health, so they lose orders and groups.
    A long column runs past the playable area.
    """
    on_left = rng.random(game) < 0.5
    x, y = _anchor(game, on_left)
    survivors = game.mobile_count
    for place in range(min(survivors + recruits, len(units) - _ROOM_FOR_ENEMIES)):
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
