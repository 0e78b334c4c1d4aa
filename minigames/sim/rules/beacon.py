"""MoveToBeacon: a point each time the marine reaches the beacon, which then moves."""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim.state import distance, spawn
from minigames.spec import rng
from minigames.spec.geometry import length
from minigames.units import BEACON, MARINE

_MARINE_CLEARANCE = 5
_CENTRE_CLEARANCE = 4


@helper
def _move_beacon(game: Record, marine: Record, beacon: Record) -> None:
    while True:
        beacon.x, beacon.y = rng.uniform(game, 23.5, 42.5), rng.uniform(game, 21.5, 34.5)
        off_centre = length(beacon.x - 33, beacon.y - 28) >= _CENTRE_CLEARANCE
        if off_centre and distance(marine, beacon) >= _MARINE_CLEARANCE:
            return


@helper
def begin(game: Record, units: np.ndarray) -> None:
    x, y = rng.uniform(game, game.left, game.right), rng.uniform(game, game.bottom, game.top)
    spawn(game, units, MARINE, x, y)
    spawn(game, units, BEACON, x, y)
    _move_beacon(game, units[0], units[1])


@helper
def after_loop(game: Record, units: np.ndarray) -> None:
    marine, beacon = units[0], units[1]
    if distance(marine, beacon) <= game.physics.beacon_reach:
        game.score += 1
        _move_beacon(game, marine, beacon)
