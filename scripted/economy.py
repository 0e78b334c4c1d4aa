"""What the two economy scripts share: keeping SCVs at work, and putting buildings up."""

from collections.abc import Sequence

import numpy as np

from minigames.compiled import helper
from minigames.records import BUILDING
from minigames.spec import functions as fn
from minigames.spec.action_tables import (
    ANYONE,
    BASES,
    ECONOMY_ACTIONS,
    IDLE_WORKERS,
    WORKER,
    index_of,
)
from minigames.spec.geometry import PIXELS_PER_UNIT, fixed_screen_target, pixel_of
from minigames.spec.maps import MAPS
from minigames.units import DEPOT, FIELD, GEYSER, REFINERY, SCV, STATS
from scripted.player import GameObservation
from scripted.unit_queries import apart, on

NO_OP = index_of(ECONOMY_ACTIONS, ANYONE, fn.NO_OP)
IDLE_GATHER = index_of(ECONOMY_ACTIONS, IDLE_WORKERS, fn.GATHER)
TRAIN_SCV = index_of(ECONOMY_ACTIONS, BASES, fn.TRAIN_SCV)
RALLY = index_of(ECONOMY_ACTIONS, BASES, fn.RALLY_SCREEN)
BUILD_DEPOT = index_of(ECONOMY_ACTIONS, WORKER, fn.BUILD_DEPOT)

NOWHERE = -1
_CAMERA = MAPS["BuildMarines"].camera
_MIDDLE_ROW = 13


def sites_at(points: Sequence[tuple[float, float]]) -> np.ndarray:
    """The targets for world points."""
    return np.array([fixed_screen_target(_CAMERA, x, y) for x, y in points])


# Along the top and bottom edges, clear of the geysers, and then wherever else there is room.
DEPOT_SITES = sites_at(
    [(x, y) for x in (31, 33, 35, 29, 37, 39, 41, 43) for y in (20, 35)]
    + [(x, y) for x in (29, 31, 33) for y in (22, 33)]
    + [(x, y) for x in (27, 25, 23, 21) for y in (20, 35)]
)


@helper
def unfinished(units: np.ndarray, kind: int) -> int:
    total = 0
    for unit in units:
        total += unit.kind == kind and unit.progress < 100
    return total


@helper
def builder_on_its_way(units: np.ndarray) -> bool:
    """Nothing shows what it is going to build, so the scripts wait until it has begun."""
    builders = 0
    for unit in units:
        builders += (unit.task == BUILDING) - (unit.progress < 100)
    return builders > 0


@helper
def _is_free(units: np.ndarray, kind: int, site: int) -> bool:
    x, y = pixel_of(site)
    for unit in units:
        stats = STATS[unit.kind]
        if stats.width > 0 and not (kind == REFINERY and unit.kind == GEYSER):
            # Footprints overlap by whole cells, and positions are known to less than one.
            across = (stats.width + STATS[kind].width - 1.5) / 2 * PIXELS_PER_UNIT
            down = (stats.height + STATS[kind].height - 1.5) / 2 * PIXELS_PER_UNIT
            if abs(unit.x - x) < across and abs(unit.y - y) < down:
                return False
    return True


@helper
def free_site(observation: GameObservation, base: int, kind: int, sites: np.ndarray) -> int:
    """The first site with room, other than one that the game has just refused, or NOWHERE."""
    last, found = observation.last_order, NOWHERE
    for site in sites:
        if _is_free(observation.units, kind, site):
            found = site
            if last.base != base or pixel_of(site) != (last.x, last.y):
                break
    return found


@helper
def build(observation: GameObservation, base: int, site: int) -> tuple[int, int, int]:
    """Saves up until the game offers the building."""
    return (base, site, site) if observation.available[base] else (NO_OP, 0, 0)


@helper
def spare_supply(observation: GameObservation) -> int:
    """By the game's own count, once the depots that have been begun stand."""
    coming = STATS[DEPOT].supply * unfinished(observation.units, DEPOT)
    return observation.player.supply_cap + coming - observation.player.supply_used


@helper
def has_short_queue(units: np.ndarray, kind: int, length: int) -> bool:
    """Whether a finished building of a kind has fewer than `length` units on order."""
    found = False
    for unit in units:
        found |= unit.kind == kind and unit.progress == 100 and unit.orders < length
    return found


@helper
def quietest_field(units: np.ndarray, left: int, right: int) -> int:
    """The target for the field between two columns with the fewest SCVs about it, or NOWHERE."""
    lowest, best = np.inf, NOWHERE
    for field in units:
        if field.kind == FIELD and left <= field.x < right:
            crowd = 0.1 * abs(field.y - _MIDDLE_ROW)
            for unit in units:
                crowd += unit.kind == SCV and apart(unit, field.x + 0.5, field.y + 0.5) < 3
            if crowd < lowest:
                lowest, best = crowd, on(field)
    return best
