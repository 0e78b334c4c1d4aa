"""CollectMineralsAndGas: train SCVs without a break, expand early, and add gas as fields fill."""

import numpy as np

from minigames.compiled import helper
from minigames.records import SIZE, Record
from minigames.units import COMMAND_CENTER, REFINERY
from scripted import economy
from scripted.economy import GATHER, NO_OP, TRAIN_SCV, build, quietest_field, short_queues
from scripted.player import GameObservation
from scripted.unit_queries import on

MEMORY = economy.MEMORY

_BUILD_BASE, _BUILD_REFINERY = 5, 6
_LOOPS = 6720

# The numbers are the best of a search over each in turn.
_PAYBACK_LOOPS = 500  # Anything begun later than this before the end is wasted.
_EXPAND_AT, _GAS_AT, _BETWEEN_REFINERIES = 15, 15, 2  # SCVs.
_SPARE_SUPPLY = 2  # For each base.
_FULL = 16  # Harvesters at one base.
_SECOND_BASE = np.array([(35.5, 27.5)])
_GEYSERS = np.array([(26.5, 20.5), (26.5, 34.5), (39.5, 20.5), (39.5, 34.5)])


@helper
def _workplace(observation: GameObservation) -> int:
    west = east = gas = 0
    for unit in observation.units:
        if unit.kind == COMMAND_CENTER and unit.x < SIZE // 2:
            west = unit.harvesters
        elif unit.kind == COMMAND_CENTER:
            east = unit.harvesters if unit.progress > 90 else 99
        elif unit.kind == REFINERY and unit.progress == 100 and unit.harvesters < 3:
            gas = on(unit)
    expanded = short_queues(observation.units, COMMAND_CENTER, 9) > 1
    if gas and west >= _FULL and (east >= _FULL or not expanded):
        return gas
    if west >= _FULL and east < west:
        return quietest_field(observation.units, SIZE // 2, SIZE)
    return quietest_field(observation.units, 0, SIZE // 2)


@helper
def act(observation: GameObservation, memory: Record) -> tuple[int, int, int]:
    player = observation.player
    economy.take_stock(observation.units, memory)
    if player.idle_workers > 0 and observation.available[GATHER]:
        return GATHER, _workplace(observation), 0
    if player.loop > _LOOPS - _PAYBACK_LOOPS:
        return NO_OP, 0, 0
    can_train = (
        short_queues(observation.units, COMMAND_CENTER, 2)
        and player.supply_used < player.supply_cap
    )
    if can_train and observation.available[TRAIN_SCV]:
        return TRAIN_SCV, 0, 0
    if player.workers >= _EXPAND_AT and memory.planned[COMMAND_CENTER] < 2:
        return build(observation, memory, _BUILD_BASE, COMMAND_CENTER, _SECOND_BASE)
    if economy.spare_supply(observation, memory) < _SPARE_SUPPLY * memory.planned[COMMAND_CENTER]:
        return economy.build_depot(observation, memory)
    refineries = memory.planned[REFINERY]
    if refineries < 4 and player.workers >= _GAS_AT + _BETWEEN_REFINERIES * refineries:
        return build(observation, memory, _BUILD_REFINERY, REFINERY, _GEYSERS)
    return NO_OP, 0, 0
