"""CollectMineralsAndGas: train SCVs without a break, expand early, and add gas as fields fill."""

import numpy as np

from minigames.compiled import helper
from minigames.records import GATHERING, SIZE, Record
from minigames.spec import functions as fn
from minigames.spec.action_tables import MINING_ACTIONS, WORKER, index_of
from minigames.spec.maps import MAPS
from minigames.units import COMMAND_CENTER, DEPOT, REFINERY
from scripted import economy
from scripted.economy import BUILD_DEPOT, IDLE_GATHER, NO_OP, NOWHERE, RALLY, TRAIN_SCV, free_site
from scripted.player import GameObservation, loops_since_order
from scripted.unit_queries import count, on

TACTIC = dict(
    last_order=497,  # Loops before the end, after which nothing pays for itself.
    spare_supply=2.25,  # A depot is begun with less than this to spare,
    spare_with_two_bases=4.09,  # or this once the second base stands.
    expand_workers=9.52,  # SCVs to have before the second base,
    expand_priority=469,  # which comes before more SCVs with so many minerals in hand.
    gas_workers=17,  # SCVs to have before the first refinery,
    workers_per_refinery=4.67,  # and before each further one.
    gas_miners=13.2,  # So many stay on minerals, whatever the refineries lack.
    west_workers=13.9,  # With more than this in the west, new SCVs go east
    east_progress=66.7,  # if the base there is this far on.
    transfer_surplus=16.7,  # With so many more in the west, SCVs are sent across.
    queue_minerals=113,  # With so much to spare, a second SCV waits in each queue.
)

_BUILD_BASE = index_of(MINING_ACTIONS, WORKER, fn.BUILD_COMMAND_CENTER)
_BUILD_REFINERY = index_of(MINING_ACTIONS, WORKER, fn.BUILD_REFINERY)
_ONE_GATHERS = index_of(MINING_ACTIONS, WORKER, fn.GATHER)
_LOOPS = MAPS["CollectMineralsAndGas"].loops
_BASE_SITES = economy.sites_at([(35.5, 27.5)])
_GEYSERS = economy.sites_at([(26.5, 20.5), (26.5, 34.5), (39.5, 20.5), (39.5, 34.5)])
_MIDDLE = SIZE // 2
_FULL_REFINERY = 3
_TRANSFER_LOOPS = 64  # An SCV that was sent east counts as western for about this long.
_BUILDER_READY = 280  # Minerals: a little under the price of a base in any version of the game.


@helper
def _gatherers(units: np.ndarray) -> tuple[int, int]:
    """In the west, and in the east."""
    west = east = 0
    for unit in units:
        west += unit.task == GATHERING and unit.x < _MIDDLE
        east += unit.task == GATHERING and unit.x >= _MIDDLE
    return west, east


@helper
def _east_progress(units: np.ndarray) -> int:
    progress = -1
    for unit in units:
        if unit.kind == COMMAND_CENTER and unit.x >= _MIDDLE:
            progress = max(progress, unit.progress)
    return progress


@helper
def _next_field(units: np.ndarray, tactic: Record) -> int:
    west, east = _gatherers(units)
    if west > max(tactic.west_workers, east) and _east_progress(units) >= tactic.east_progress:
        return economy.quietest_field(units, _MIDDLE, SIZE)
    return economy.quietest_field(units, 0, _MIDDLE)


@helper
def _reassignment(observation: GameObservation, tactic: Record) -> int:
    """Where one of the miners would be of more use, or NOWHERE."""
    units, miners, refinery = observation.units, 0, NOWHERE
    for unit in units:
        miners += unit.harvesters * (unit.kind == COMMAND_CENTER)
        if unit.kind == REFINERY and unit.progress == 100 and unit.harvesters < _FULL_REFINERY:
            refinery = on(unit)
    if refinery != NOWHERE and miners > tactic.gas_miners:
        return refinery
    west, east = _gatherers(units)
    just_sent = observation.last_order.base == _ONE_GATHERS
    if just_sent and loops_since_order(observation) < _TRANSFER_LOOPS:
        return NOWHERE
    is_crowded = west > max(tactic.west_workers, east + tactic.transfer_surplus)
    return _next_field(units, tactic) if is_crowded and _east_progress(units) == 100 else NOWHERE


@helper
def _invest(observation: GameObservation, tactic: Record) -> tuple[int, int, int]:
    """An SCV, a depot, the second base or a refinery, in that order."""
    player, units, available = observation.player, observation.units, observation.available
    bases, may_build = count(units, COMMAND_CENTER), not economy.builder_on_its_way(units)
    base_site = NOWHERE
    if may_build and bases < 2 and player.workers >= tactic.expand_workers:
        base_site = free_site(observation, _BUILD_BASE, COMMAND_CENTER, _BASE_SITES)
    saving = base_site != NOWHERE and player.minerals >= tactic.expand_priority
    queue = 1 + (base_site == NOWHERE and player.minerals >= tactic.queue_minerals)
    has_room = player.supply_used < player.supply_cap
    if has_room and not saving and economy.has_short_queue(units, COMMAND_CENTER, queue):
        return economy.build(observation, TRAIN_SCV, 0)
    wanted = tactic.spare_with_two_bases if _east_progress(units) == 100 else tactic.spare_supply
    if may_build and not saving and economy.spare_supply(observation) < wanted:
        site = free_site(observation, BUILD_DEPOT, DEPOT, economy.DEPOT_SITES)
        if site != NOWHERE:
            return economy.build(observation, BUILD_DEPOT, site)
    if base_site != NOWHERE:
        # Only with an SCV selected does the game say whether we can afford it.
        if not available[_BUILD_BASE] and player.minerals >= _BUILDER_READY:
            return _ONE_GATHERS if observation.selects[_ONE_GATHERS] else NO_OP, 0, 0
        return economy.build(observation, _BUILD_BASE, base_site)
    needed = tactic.gas_workers + tactic.workers_per_refinery * count(units, REFINERY)
    if may_build and player.workers >= needed:
        site = free_site(observation, _BUILD_REFINERY, REFINERY, _GEYSERS)
        if site != NOWHERE:
            return economy.build(observation, _BUILD_REFINERY, site)
    return NO_OP, 0, 0


@helper
def act(observation: GameObservation, tactic: Record) -> tuple[int, int, int]:
    player, available = observation.player, observation.available
    is_early = _LOOPS - player.loop >= tactic.last_order
    action = _invest(observation, tactic) if is_early else (NO_OP, 0, 0)
    if action[0] == TRAIN_SCV:
        return action
    just_trained = observation.last_order.base == TRAIN_SCV and available[RALLY]
    has_idlers = player.idle_workers > 0 and available[IDLE_GATHER]
    if has_idlers or just_trained:
        field = _next_field(observation.units, tactic)
        if field != NOWHERE:
            return IDLE_GATHER if has_idlers else RALLY, field, 0
    if is_early and action[0] == NO_OP and available[_ONE_GATHERS]:
        workplace = _reassignment(observation, tactic)
        if workplace != NOWHERE:
            return _ONE_GATHERS, workplace, 0
    return action
