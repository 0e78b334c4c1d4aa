"""BuildMarines: fill the mineral line, and add barracks while money piles up.

The score counts marines trained, not marines alive. So they shoot each other, which frees their
supply and saves the price of most depots.
"""

import numpy as np

from minigames.compiled import helper
from minigames.records import SIZE, Record
from minigames.spec import functions as fn
from minigames.spec.action_tables import ALL_BARRACKS, ARMY, BARRACKS_ACTIONS, WORKER, index_of
from minigames.spec.maps import MAPS
from minigames.units import BARRACKS, COMMAND_CENTER, DEPOT, MARINE, SCV
from scripted import economy
from scripted.economy import BUILD_DEPOT, IDLE_GATHER, NO_OP, NOWHERE, TRAIN_SCV, has_short_queue
from scripted.player import GameObservation
from scripted.unit_queries import count, on

TACTIC = dict(
    workers=24.5,  # SCVs to have.
    barracks=7.5,  # Barracks to have,
    barracks_minerals=240,  # each begun with so much in hand.
    spare_supply=3.1,  # A depot is begun with less than this to spare,
    spare_per_barracks=1.2,  # and this for each finished barracks,
    last_depot=780,  # until so many loops are left,
    enough_supply=36,  # or there is this much supply and the army is smaller than
    large_army=9,  # this.
    queue_minerals=260,  # With so much in hand, a second marine waits in each queue.
    firing_squad=2.5,  # The marines that are kept alive to shoot the others.
)

_BUILD_BARRACKS = index_of(BARRACKS_ACTIONS, WORKER, fn.BUILD_BARRACKS)
_TRAIN_MARINE = index_of(BARRACKS_ACTIONS, ALL_BARRACKS, fn.TRAIN_MARINE)
_ATTACK = index_of(BARRACKS_ACTIONS, ARMY, fn.ATTACK_SCREEN)
_LOOPS = MAPS["BuildMarines"].loops
_SITES = economy.sites_at([(x, y) for x in (35.5, 39.5, 43.5) for y in (27.5, 23.5, 31.5)])


@helper
def _victim(units: np.ndarray) -> int:
    """The target for the westmost marine, or NOWHERE if the others are busy or an SCV is near."""
    first, idle = -1, 0
    for i in range(len(units)):
        if units[i].kind == MARINE:
            first = i if first < 0 else first
            idle += units[i].orders == 0
    if first < 0 or idle == 1:
        return NOWHERE
    for unit in units:
        if unit.kind == SCV and on(unit) == on(units[first]):
            return NOWHERE
    return on(units[first])


@helper
def _needs_depot(observation: GameObservation, tactic: Record) -> bool:
    player, units = observation.player, observation.units
    working = count(units, BARRACKS) - economy.unfinished(units, BARRACKS)
    spare = economy.spare_supply(observation)
    # A large army means that the shooting has failed, or is not on offer.
    has_enough = spare + player.supply_used > tactic.enough_supply
    if _LOOPS - player.loop < tactic.last_depot or (has_enough and player.army < tactic.large_army):
        return False
    return spare < tactic.spare_supply + tactic.spare_per_barracks * working


@helper
def act(observation: GameObservation, tactic: Record) -> tuple[int, int, int]:
    player, units, available = observation.player, observation.units, observation.available
    if player.idle_workers and available[IDLE_GATHER]:
        field = economy.quietest_field(units, 0, SIZE)
        if field != NOWHERE:
            return IDLE_GATHER, field, 0
    has_room = player.supply_used < player.supply_cap
    if has_room and player.workers < tactic.workers and has_short_queue(units, COMMAND_CENTER, 1):
        return economy.build(observation, TRAIN_SCV, 0)
    may_build = not economy.builder_on_its_way(units)
    if may_build and _needs_depot(observation, tactic):
        site = economy.free_site(observation, BUILD_DEPOT, DEPOT, economy.DEPOT_SITES)
        if site != NOWHERE:
            return economy.build(observation, BUILD_DEPOT, site)
    may_train = has_room and available[_TRAIN_MARINE]
    if may_train and has_short_queue(units, BARRACKS, 1):
        return _TRAIN_MARINE, 0, 0
    wants_barracks = may_build and count(units, BARRACKS) < tactic.barracks
    if (
        wants_barracks
        and player.minerals >= tactic.barracks_minerals
        and available[_BUILD_BARRACKS]
    ):
        site = economy.free_site(observation, _BUILD_BARRACKS, BARRACKS, _SITES)
        if site != NOWHERE:
            return _BUILD_BARRACKS, site, site
    if available[_ATTACK] and player.army > tactic.firing_squad and _victim(units) != NOWHERE:
        return _ATTACK, _victim(units), 0
    is_rich = player.minerals >= tactic.queue_minerals
    if may_train and is_rich and has_short_queue(units, BARRACKS, 2):
        return _TRAIN_MARINE, 0, 0
    return NO_OP, 0, 0
