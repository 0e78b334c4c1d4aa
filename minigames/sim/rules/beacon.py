"""MoveToBeacon: a point each time the marine reaches the beacon, which then moves."""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim.state import MOST_DRAWS, distance, point_in, spawn
from minigames.spec.geometry import length
from minigames.units import BEACON, MARINE

_MARINE_CLEARANCE = 5
_CENTRE_CLEARANCE = 4


@helper
def _nearest_marine(game: Record, units: np.ndarray, beacon: Record) -> float:
    nearest = np.inf
    for i in range(game.mobile_count):
        nearest = min(nearest, distance(units[game.mobile[i]], beacon))
    return nearest


@helper
def _move_beacon(game: Record, units: np.ndarray, beacon: Record) -> None:
    """In a small area, the centre is allowed in the end, and then a place near the marines."""
    for draw in range(2 * MOST_DRAWS):
        beacon.x, beacon.y = point_in(game, game.setup.beacon_area)
        off_centre = length(beacon.x - 33, beacon.y - 28) >= _CENTRE_CLEARANCE or draw > MOST_DRAWS
        if off_centre and _nearest_marine(game, units, beacon) >= _MARINE_CLEARANCE:
            return


@helper
def begin(game: Record, units: np.ndarray) -> None:
    for _ in range(game.setup.marines):
        x, y = point_in(game, game.setup.marine_area)
        spawn(game, units, MARINE, x, y)
    _move_beacon(game, units, units[spawn(game, units, BEACON, 0.0, 0.0)])


@helper
def after_loop(game: Record, units: np.ndarray) -> None:
    beacon = units[game.setup.marines]
    if _nearest_marine(game, units, beacon) <= game.physics.beacon_reach:
        game.score += game.setup.beacon_reward
        _move_beacon(game, units, beacon)
