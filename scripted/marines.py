"""BuildMarines: fill the mineral line, keep supply ahead, and add barracks while money piles up."""

from minigames.compiled import helper
from minigames.records import SIZE, Record
from minigames.spec import functions as fn
from minigames.spec.action_tables import ALL_BARRACKS, BARRACKS_ACTIONS, WORKER, index_of
from minigames.spec.maps import MAPS
from minigames.units import BARRACKS, COMMAND_CENTER, DEPOT
from scripted import economy
from scripted.economy import BUILD_DEPOT, IDLE_GATHER, NO_OP, NOWHERE, TRAIN_SCV, has_short_queue
from scripted.player import GameObservation
from scripted.unit_queries import count

TACTIC = dict(
    workers=25.2,  # SCVs to have.
    barracks=7.68,  # Barracks to have,
    barracks_minerals=220,  # each begun with so much in hand.
    spare_supply=2.82,  # A depot is begun with less than this to spare,
    spare_per_barracks=1.19,  # and this for each finished barracks,
    last_depot=781,  # until so many loops are left.
    queue_minerals=251,  # With so much in hand, a second marine waits in each queue.
)

_BUILD_BARRACKS = index_of(BARRACKS_ACTIONS, WORKER, fn.BUILD_BARRACKS)
_TRAIN_MARINE = index_of(BARRACKS_ACTIONS, ALL_BARRACKS, fn.TRAIN_MARINE)
_LOOPS = MAPS["BuildMarines"].loops
_SITES = economy.sites_at([(x, y) for x in (35.5, 39.5, 43.5) for y in (27.5, 23.5, 31.5)])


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
    barracks, may_build = count(units, BARRACKS), not economy.builder_on_its_way(units)
    working = barracks - economy.unfinished(units, BARRACKS)
    wanted = tactic.spare_supply + tactic.spare_per_barracks * working
    is_early = _LOOPS - player.loop > tactic.last_depot
    if may_build and is_early and economy.spare_supply(observation) < wanted:
        site = economy.free_site(observation, BUILD_DEPOT, DEPOT, economy.DEPOT_SITES)
        if site != NOWHERE:
            return economy.build(observation, BUILD_DEPOT, site)
    may_train = has_room and available[_TRAIN_MARINE]
    if may_train and has_short_queue(units, BARRACKS, 1):
        return _TRAIN_MARINE, 0, 0
    if may_build and barracks < tactic.barracks and player.minerals >= tactic.barracks_minerals:
        site = economy.free_site(observation, _BUILD_BARRACKS, BARRACKS, _SITES)
        if site != NOWHERE:
            return economy.build(observation, _BUILD_BARRACKS, site)
    if (
        may_train
        and player.minerals >= tactic.queue_minerals
        and has_short_queue(units, BARRACKS, 2)
    ):
        return _TRAIN_MARINE, 0, 0
    return NO_OP, 0, 0
