"""FindAndDefeatZerglings: a point a zergling, less one a marine, with the zerglings in the fog."""

import math

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim.combat import enemies_left, kill_score
from minigames.sim.state import MOST_DRAWS, distance_to_nearest, point_in, spawn
from minigames.sim.vision import look_around
from minigames.spec import rng
from minigames.spec.geometry import clamp, length
from minigames.units import BANELING, MARINE, ROACH, ZERGLING

_CENTRE_X, _CENTRE_Y = 32.0, 28.0
_SPACING, _MARINE_CLEARANCE = 5.0, 9.0
_VISION_PERIOD = 4
# The map redraws for ever, and can jam. Here the spacing gives way a little with each failure.
_SPACING_DECAY, _LEAST_SPACING = 0.9999, 1.0


@helper
def _on_ring(game: Record, radius: float) -> tuple[float, float]:
    angle = rng.uniform(game, 0.0, math.tau)
    return _CENTRE_X + radius * math.cos(angle), _CENTRE_Y + radius * math.sin(angle)


@helper
def _draw(game: Record, units: np.ndarray, first_wave: bool) -> tuple[float, float, bool]:
    """A place for the next enemy, and whether it is allowed, other enemies aside."""
    area = game.setup.enemy_area
    if not first_wave:  # These may stand a cell further out.
        x = rng.uniform(game, max(area[0] - 1, game.left), min(area[2] + 1, game.right))
        y = rng.uniform(game, max(area[1] - 1, game.bottom), min(area[3] + 1, game.top))
        return x, y, distance_to_nearest(game, units, MARINE, x, y) >= _MARINE_CLEARANCE
    if enemies_left(game) < 2:
        slack = 0.5 * enemies_left(game)
        x, y = _on_ring(game, rng.uniform(game, 8 - slack, 9 + slack))
        return clamp(x, area[0], area[2]), clamp(y, area[1], area[3]), True
    x, y = point_in(game, area)
    return x, y, length(x - _CENTRE_X, y - _CENTRE_Y) >= 10.5


@helper
def _is_apart(game: Record, units: np.ndarray, x: float, y: float, spacing: float) -> bool:
    for unit in units[: game.used]:
        if ROACH <= unit.kind <= ZERGLING and length(unit.x - x, unit.y - y) < spacing:
            return False
    return True


@helper
def _scatter(game: Record, units: np.ndarray, first_wave: bool) -> None:
    setup, spacing, refused = game.setup, _SPACING, 0
    while enemies_left(game) < setup.zerglings + setup.banelings + setup.roaches:
        x, y, allowed = _draw(game, units, first_wave)
        refused = 0 if allowed else refused + 1
        crowded = spacing < _LEAST_SPACING or refused > MOST_DRAWS
        if crowded or (allowed and _is_apart(game, units, x, y, spacing)):
            kind = BANELING if game.living[BANELING] < setup.banelings else ROACH
            spawn(game, units, ZERGLING if game.living[ZERGLING] < setup.zerglings else kind, x, y)
            spacing = _SPACING
        spacing *= _SPACING_DECAY


@helper
def begin(game: Record, units: np.ndarray) -> None:
    for place in range(game.setup.marines):
        angle = math.radians((210, 330, 90)[place % 3] + 45 * (place // 3))
        radius = 1 + 0.15 * (place // 3)
        x, y = _CENTRE_X + radius * math.cos(angle), _CENTRE_Y + radius * math.sin(angle)
        units[spawn(game, units, MARINE, x, y)].selected = True
    _scatter(game, units, True)
    look_around(game, units)


@helper
def after_loop(game: Record, units: np.ndarray) -> None:
    game.score = kill_score(game)
    if game.living[MARINE] == 0:
        game.ended = True
    elif enemies_left(game) == 0:
        _scatter(game, units, False)
    if game.loop % _VISION_PERIOD == 0:
        look_around(game, units)
