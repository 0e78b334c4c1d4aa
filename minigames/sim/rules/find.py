"""FindAndDefeatZerglings: a point a zergling, less one a marine, with 25 zerglings in the fog."""

import math

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim.state import distance_to_nearest, spawn
from minigames.sim.vision import look_around
from minigames.spec import rng
from minigames.spec.geometry import length
from minigames.units import MARINE, ZERGLING

_CENTRE_X, _CENTRE_Y = 32.0, 28.0
_ZERGLINGS = 25
_SPACING, _MARINE_CLEARANCE = 5.0, 9.0
_VISION_PERIOD = 4
# The map redraws for ever, and can jam. Here the spacing gives way a little with each failure.
_SPACING_DECAY = 0.9999


@helper
def _on_ring(game: Record, radius: float) -> tuple[float, float]:
    angle = rng.uniform(game, 0.0, math.tau)
    return _CENTRE_X + radius * math.cos(angle), _CENTRE_Y + radius * math.sin(angle)


@helper
def _draw(game: Record, units: np.ndarray, first_wave: bool) -> tuple[float, float, bool]:
    """A place for the next zergling, and whether it is allowed, other zerglings aside."""
    if not first_wave:
        x, y = rng.uniform(game, game.left, game.right), rng.uniform(game, game.bottom, game.top)
        return x, y, distance_to_nearest(game, units, MARINE, x, y) >= _MARINE_CLEARANCE
    if game.living[ZERGLING] < 2:
        slack = 0.5 * game.living[ZERGLING]
        x, y = _on_ring(game, rng.uniform(game, 8 - slack, 9 + slack))
        return x, y, True
    x, y = rng.uniform(game, 11.0, 53.0), rng.uniform(game, 13.0, 43.0)
    return x, y, length(x - _CENTRE_X, y - _CENTRE_Y) >= 10.5


@helper
def _scatter(game: Record, units: np.ndarray, first_wave: bool) -> None:
    spacing = _SPACING
    while game.living[ZERGLING] < _ZERGLINGS:
        x, y, allowed = _draw(game, units, first_wave)
        if allowed and distance_to_nearest(game, units, ZERGLING, x, y) >= spacing:
            spawn(game, units, ZERGLING, x, y)
            spacing = _SPACING
        spacing *= _SPACING_DECAY


@helper
def begin(game: Record, units: np.ndarray) -> None:
    for degrees in (210, 330, 90):
        x, y = (
            _CENTRE_X + math.cos(math.radians(degrees)),
            _CENTRE_Y + math.sin(math.radians(degrees)),
        )
        units[spawn(game, units, MARINE, x, y)].selected = True
    _scatter(game, units, True)
    look_around(game, units)


@helper
def after_loop(game: Record, units: np.ndarray) -> None:
    game.score = game.killed[ZERGLING] - game.killed[MARINE]
    if game.living[MARINE] == 0:
        game.ended = True
    elif game.living[ZERGLING] == 0:
        _scatter(game, units, False)
    if game.loop % _VISION_PERIOD == 0:
        look_around(game, units)
