"""BuildMarines: fill the mineral line, keep supply ahead, and add barracks while money piles up."""

import numpy as np

from minigames.compiled import helper
from minigames.records import SIZE, Record
from minigames.units import BARRACKS, COMMAND_CENTER, MARINE, STATS
from scripted import economy
from scripted.economy import GATHER, NO_OP, TRAIN_SCV, short_queues
from scripted.player import GameObservation

MEMORY = economy.MEMORY

_BUILD_BARRACKS, _TRAIN_MARINE = 5, 6
_LOOPS = 14400
_WORKERS, _BARRACKS = 24, 6  # The best of a search. The fields run out near the end.
_SPARE_SUPPLY = 2
_SITES = np.array([(x, y) for x in (35.5, 39.5, 43.5) for y in (27.5, 23.5, 31.5)])


@helper
def act(observation: GameObservation, memory: Record) -> tuple[int, int, int]:
    player, units = observation.player, observation.units
    economy.take_stock(units, memory)
    loops_left, has_room = _LOOPS - player.loop, player.supply_used < player.supply_cap
    field = economy.quietest_field(units, 0, SIZE) if player.idle_workers else 0
    if field and observation.available[GATHER]:
        return GATHER, field, 0
    if player.workers < _WORKERS and has_room and short_queues(units, COMMAND_CENTER, 1):
        return TRAIN_SCV if observation.available[TRAIN_SCV] else NO_OP, 0, 0
    barracks = memory.planned[BARRACKS]
    needed = min(
        _SPARE_SUPPLY + 1.2 * barracks, barracks * (loops_left / STATS[MARINE].build_time - 1)
    )
    if (
        economy.spare_supply(observation, memory) < (needed if barracks else _SPARE_SUPPLY)
        and loops_left > 900
    ):
        return economy.build_depot(observation, memory)
    if has_room and short_queues(units, BARRACKS, 1) and observation.available[_TRAIN_MARINE]:
        return _TRAIN_MARINE, 0, 0
    if barracks < _BARRACKS and observation.available[_BUILD_BARRACKS]:
        return economy.build(observation, memory, _BUILD_BARRACKS, BARRACKS, _SITES)
    if has_room and short_queues(units, BARRACKS, 2) and player.minerals >= 250:
        return _TRAIN_MARINE, 0, 0
    return NO_OP, 0, 0
