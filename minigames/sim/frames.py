"""What pysc2 would show of a simulated game, layers aside."""

import math

import numpy as np

from minigames.compiled import compiled, helper, inlined_helper
from minigames.records import BUILDING, GATHERING, Record
from minigames.sim.calls import available
from minigames.sim.reports import build_progress, facing, order_total
from minigames.sim.selection import is_idle_worker
from minigames.sim.stamps import is_on_screen, is_visible
from minigames.sim.state import ATTACK_MOVE, BUILD, GATHER, HOLD, MOVE, PATROL, alive, slot_of
from minigames.spec.geometry import MAP_SIZE, to_screen
from minigames.units import MARINE, OWN, SCV, STATS


@inlined_helper
def _see(game: Record, unit: Record, seen: Record) -> None:
    column, row = to_screen(game.camera, unit.x, unit.y)
    seen.kind, seen.x, seen.y = unit.kind, math.floor(column), math.floor(row)
    seen.health, seen.selected = int(unit.health), unit.selected
    seen.progress = int(build_progress(unit) * 100.0)
    seen.cooldown = seen.orders = seen.harvesters = seen.task = 0
    if STATS[unit.kind].alliance == OWN:
        seen.cooldown = int(max(unit.cooldown, 0))
        seen.orders, seen.harvesters = order_total(unit), unit.harvesters
        if unit.order_count > 0 and unit.orders[0].verb >= GATHER:
            seen.task = GATHERING if unit.orders[0].verb == GATHER else BUILDING


@helper
def _count(game: Record, units: np.ndarray, player: Record) -> None:
    player.loop, player.score = game.loop, game.score
    player.minerals, player.gas = game.minerals, game.gas
    player.army, player.workers = game.living[MARINE], game.living[SCV]
    player.supply_used = game.supply_used if game.has_economy else player.army
    player.supply_cap = game.supply_cap
    player.camera_x, player.camera_y = int(game.camera.x), int(MAP_SIZE - game.camera.y)
    player.idle_workers = 0
    for i in range(game.mobile_count):
        player.idle_workers += is_idle_worker(units[game.mobile[i]])


@compiled
def write_frames(
    games: np.ndarray,
    units: np.ndarray,
    which: np.ndarray,
    statuses: np.ndarray,
    players: np.ndarray,
    seen: np.ndarray,
) -> None:
    for g in range(len(games)):
        if not which[g]:
            continue
        game, status, player = games[g], statuses[g], players[g]
        # pysc2 pays nothing for an episode's first step.
        status.reward = game.score - player.score if player.loop > 0 and game.loop > 0 else 0
        status.ended, status.last_function = game.ended, game.last_function
        status.army_supply = game.living[MARINE] + game.training[MARINE]
        status.available = available(game, units[g])
        _count(game, units[g], player)
        count = 0
        for unit in units[g, : game.used]:
            if is_visible(game, unit) and is_on_screen(game.camera, unit):
                _see(game, unit, seen[g, count])
                count += 1
        player.unit_count = count


@helper
def _destination(units: np.ndarray, order: Record) -> tuple[float, float]:
    if order.verb in (MOVE, ATTACK_MOVE, PATROL, BUILD) or not alive(units, order.target):
        return order.x, order.y
    return units[slot_of(order.target)].x, units[slot_of(order.target)].y


@compiled
def write_scene(games: np.ndarray, units: np.ndarray, g: int, scene: np.ndarray) -> int:
    """Fills in SCENE records, and returns how many."""
    count = 0
    for unit in units[g, : games[g].used]:
        if not is_visible(games[g], unit):
            continue
        shown = scene[count]
        count += 1
        shown.tag, shown.kind, shown.x, shown.y = unit.tag, unit.kind, unit.x, unit.y
        shown.facing, shown.health, shown.selected = facing(unit), unit.health, unit.selected
        shown.progress = build_progress(unit)
        shown.cooldown, shown.victim = max(unit.cooldown, 0), unit.victim
        if unit.order_count > 0 and unit.orders[0].verb != HOLD:
            shown.orders = min(unit.order_count, 2)
            shown.x0, shown.y0 = _destination(units[g], unit.orders[0])
            shown.x1, shown.y1 = _destination(units[g], unit.orders[int(shown.orders) - 1])
    return count
