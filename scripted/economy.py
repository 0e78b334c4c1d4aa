"""What the two economy scripts share: keeping SCVs at work, and putting buildings up."""

import numpy as np

from minigames.compiled import helper
from minigames.records import BUILDING, Record, record
from minigames.spec.geometry import fixed_screen_target
from minigames.spec.maps import MAPS
from minigames.units import COMMAND_CENTER, DEPOT, FIELD, SCV, STATS
from scripted.player import GameObservation
from scripted.unit_queries import apart, count, on

NO_OP, GATHER, TRAIN_SCV, RALLY, BUILD_DEPOT = range(5)
CAMERA = MAPS["BuildMarines"].camera

# `planned` counts buildings by kind, those that an SCV is still on its way to included.
MEMORY = record(rng="u8", planned=("i4", (len(STATS),)), tries=("i4", (len(STATS),)))

# Along the top and bottom edges, clear of the geysers, and then down the eastern edge.
_DEPOT_SITES = np.array(
    [(x, y) for x in (31, 33, 35, 29, 37) for y in (20, 35)]
    + [(x, y) for x in (39, 41, 43) for y in (20, 35)]
    + [(29, 22), (29, 33), (31, 22), (31, 33), (27, 20), (27, 35), (25, 20), (25, 35)],
    float,
)


@helper
def take_stock(units: np.ndarray, memory: Record) -> None:
    """With nobody building, whatever was planned and is not there has failed."""
    for unit in units:
        if unit.task == BUILDING:
            return
    for kind in range(1, DEPOT + 1):
        memory.planned[kind] = count(units, kind)


@helper
def build(
    observation: GameObservation, memory: Record, row: int, kind: int, sites: np.ndarray
) -> tuple[int, int, int]:
    """Orders a building on the next of its sites, once it is affordable."""
    if not observation.available[row]:
        return NO_OP, 0, 0
    site = sites[memory.tries[kind] % len(sites)]
    if not observation.selects[row]:
        memory.planned[kind] += 1
        memory.tries[kind] += 1
    target = fixed_screen_target(CAMERA, site[0], site[1])
    return row, target, target


@helper
def build_depot(observation: GameObservation, memory: Record) -> tuple[int, int, int]:
    return build(observation, memory, BUILD_DEPOT, DEPOT, _DEPOT_SITES)


@helper
def spare_supply(observation: GameObservation, memory: Record) -> int:
    """Once the depots that are planned stand."""
    cap = STATS[DEPOT].supply * memory.planned[DEPOT]
    for unit in observation.units:
        cap += STATS[unit.kind].supply * (unit.kind == COMMAND_CENTER and unit.progress > 70)
    return cap - observation.player.supply_used


@helper
def short_queues(units: np.ndarray, kind: int, length: int) -> int:
    """How many finished buildings of a kind have fewer than `length` units on order."""
    total = 0
    for unit in units:
        total += unit.kind == kind and unit.progress == 100 and unit.orders < length
    return total


@helper
def quietest_field(units: np.ndarray, left: int, right: int) -> int:
    """The target for the field between two columns that has the fewest SCVs about it."""
    lowest, best = np.inf, 0
    for field in units:
        if field.kind == FIELD and left <= field.x < right:
            crowd = 0.1 * abs(field.y - 13)
            for unit in units:
                crowd += unit.kind == SCV and apart(unit, field.x + 0.5, field.y + 0.5) < 3
            if crowd < lowest:
                lowest, best = crowd, on(field)
    return best
