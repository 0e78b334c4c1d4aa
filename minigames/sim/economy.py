"""A loop of the economy: construction, training and supply, with mining and pathing."""

import numpy as np

from minigames.compiled import helper, inlined_helper
from minigames.records import Record
from minigames.sim import ledger, mining, refusals, state
from minigames.sim.ground import block_footprints, footprint_refusal, snap, spawn_around
from minigames.sim.pathing import steer
from minigames.sim.queue import add_order, finish_order
from minigames.sim.state import alive, slot_of, spawn
from minigames.sim.stats import supply_of
from minigames.units import (
    BARRACKS,
    COMMAND_CENTER,
    DEPOT,
    FIELD,
    GEYSER,
    MARINE,
    MAX_SUPPLY,
    REFINERY,
    SCV,
    STATS,
)

_FOUNDATION_HEALTH = 0.1
_AT_SITE = 1  # A builder's `stage`.


@helper
def free_geyser(game: Record, units: np.ndarray, x: float, y: float) -> int:
    """The slot of a geyser under (x, y) that has no refinery, or -1."""
    found = -1
    for slot in range(game.used):
        unit = units[slot]
        if unit.kind in (GEYSER, REFINERY) and max(abs(unit.x - x), abs(unit.y - y)) <= 1.5:
            if unit.kind == REFINERY:
                return -1
            found = slot
    return found


@helper
def site_for(game: Record, units: np.ndarray, kind: int, x: float, y: float) -> tuple[float, float]:
    """Where a building that is aimed at (x, y) would stand."""
    geyser = free_geyser(game, units, x, y) if kind == REFINERY else -1
    return (units[geyser].x + 0.0, units[geyser].y + 0.0) if geyser >= 0 else snap(kind, x, y)


@helper
def site_refusal(game: Record, units: np.ndarray, kind: int, x: float, y: float) -> int:
    if kind == REFINERY:
        return refusals.ACCEPTED if free_geyser(game, units, x, y) >= 0 else refusals.NEEDS_GEYSER
    return footprint_refusal(game, units, kind, x, y)


@helper
def _has_slot(game: Record, units: np.ndarray) -> bool:
    count = 0
    for living in game.living:
        count += living
    return count < len(units)


@helper
def _go_and_build(game: Record, units: np.ndarray, worker: Record) -> None:
    order = worker.orders[0]
    kind, x, y = int(order.target), order.x + 0.0, order.y + 0.0
    arrived = mining.reach(game, worker, kind, x, y)
    if not (arrived or worker.stuck):
        return
    refusal = site_refusal(game, units, kind, x, y) if arrived else refusals.CANNOT_REACH
    if not refusal and not _has_slot(game, units):
        refusal = refusals.CANNOT_PLACE
    if not refusal:
        stock = units[free_geyser(game, units, x, y)].stock if kind == REFINERY else 0
        site = units[spawn(game, units, kind, x, y)]
        site.unbuilt, site.stock = STATS[kind].build_time, stock
        site.health *= _FOUNDATION_HEALTH
        block_footprints(game, units)
        order.verb, order.target, worker.stage = state.CONSTRUCT, site.tag, _AT_SITE
    else:
        refusals.report_failure(game, worker, kind, refusal)
        ledger.refund(game, kind)
        finish_order(worker)


@helper
def _construct(game: Record, units: np.ndarray, worker: Record) -> None:
    order = worker.orders[0]
    site = units[slot_of(order.target)]
    if not alive(units, order.target) or site.unbuilt == 0:
        finish_order(worker)
    elif worker.stage != _AT_SITE:
        worker.stage = _AT_SITE * mining.reach(game, worker, site.kind, site.x, site.y)
    elif site.timer != game.loop:  # A second builder adds nothing.
        stats = STATS[site.kind]
        worker.firm, site.timer = True, game.loop
        site.unbuilt -= 1
        gain = stats.health * (1 - _FOUNDATION_HEALTH) / stats.build_time
        site.health = min(site.health + gain + 1e-4, stats.health)
        if site.unbuilt == 0:
            site.timer = 0
            game.completed[site.kind] += 1
            finish_order(worker)
            if site.kind == REFINERY and worker.order_count == 0:
                add_order(worker, state.GATHER, site.tag, 0.0, 0.0)


@helper
def trainee_of(building_kind: int) -> int:
    return MARINE if building_kind == BARRACKS else SCV


@helper
def _train(game: Record, units: np.ndarray, building: Record) -> None:
    """The first in the queue begins once there is supply for it."""
    kind = trainee_of(building.kind)
    if building.timer == 1 and _has_slot(game, units):
        clear = STATS[building.kind].width / 2 + 0.4
        unit = units[spawn_around(game, units, kind, building.x + 0.0, building.y + 0.0, clear)]
        rally = building.orders[0]
        if rally.verb != state.IDLE:
            add_order(unit, rally.verb, rally.target, rally.x, rally.y)
        game.completed[kind] += 1
        game.training[kind] -= 1
        building.queued, building.timer = building.queued - 1, 0
    if building.timer > 1:
        building.timer -= 1
    elif building.timer == 0 and building.queued > 0 and game.supply_used < game.supply_cap:
        building.timer = STATS[kind].build_time
        game.supply_used += 1
        game.training[kind] += 1


@helper
def count_supply(game: Record, units: np.ndarray) -> None:
    cap = game.training[SCV] = game.training[MARINE] = 0
    for unit in units[: game.used]:
        if unit.kind in (COMMAND_CENTER, DEPOT, BARRACKS) and unit.unbuilt == 0:
            game.training[trainee_of(unit.kind)] += unit.timer > 0
            cap += supply_of(game, unit.kind)
    alive_now = game.living[SCV] + game.living[MARINE]
    game.supply_used = alive_now + game.training[SCV] + game.training[MARINE]
    game.supply_cap = min(cap, MAX_SUPPLY)


@inlined_helper
def run_economy(game: Record, units: np.ndarray) -> None:
    ledger.age_income(game)
    for unit in units[: game.used]:
        if unit.kind in (FIELD, GEYSER):
            continue
        if unit.kind == SCV:
            verb = unit.orders[0].verb
            if verb == state.GATHER:
                mining.gather(game, units, unit)
            elif verb == state.BUILD:
                _go_and_build(game, units, unit)
            elif verb == state.CONSTRUCT:
                _construct(game, units, unit)
            elif verb == state.IDLE:
                game.idle_worker_loops += 1
        if unit.kind in (SCV, MARINE):
            steer(game, unit)
        elif unit.queued > 0:
            _train(game, units, unit)
        elif unit.kind in (COMMAND_CENTER, BARRACKS) and unit.unbuilt == 0:
            game.idle_production_loops += 1
    if game.loop % state.SCAN_PERIOD == 0:
        count_supply(game, units)
        mining.count_harvesters(game, units)
