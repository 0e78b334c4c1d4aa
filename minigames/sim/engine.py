"""One game loop, and the compiled functions that run a batch of games under a map's rules."""

import functools
import importlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from minigames.compiled import compiled, inlined_helper
from minigames.records import Record
from minigames.sim import combat, state
from minigames.sim.movement import separate, walk
from minigames.sim.prefetch import prefetch_game
from minigames.sim.queue import finish_order
from minigames.sim.state import SCAN_PERIOD, alive, gap, slot_of
from minigames.spec import rng
from minigames.units import STATS

_FOLLOW_GAP = 0.5


@inlined_helper
def _guard(game: Record, units: np.ndarray, unit: Record) -> bool:
    """Fights whoever comes near. Says whether that took the unit's loop."""
    if alive(units, unit.victim):
        combat.prefer_foe_in_range(game, units, unit)
    if combat.is_alarmed(game, unit) or game.loop % SCAN_PERIOD == unit.phase:
        combat.scan(game, units, unit)
    elif unit.victim != 0 and not alive(units, unit.victim):
        return True  # It stands until it next looks around.
    return unit.victim != 0 and combat.fight(game, units, unit)


@inlined_helper
def _obey(game: Record, units: np.ndarray, unit: Record) -> None:
    """Carries out the order in force. The economy's orders are left to economy.py."""
    order = unit.orders[0]
    verb = order.verb
    x, y = order.x, order.y
    if verb == state.ATTACK:
        unit.victim = victim = order.target
        if not combat.fight(game, units, unit):
            finish_order(unit)
            unit.victim = victim if unit.order_count == 0 else 0  # Until it next looks around.
        return
    if verb == state.FOLLOW:
        leader = units[slot_of(order.target)]
        close = gap(unit, leader) <= _FOLLOW_GAP
        if not alive(units, order.target) or (close and unit.order_count > 1):
            finish_order(unit)
        elif not close:
            walk(game, unit, leader.x, leader.y)
        return
    if verb == state.MOVE:
        unit.victim = unit.alarm = 0
    elif verb > state.HOLD or _guard(game, units, unit):
        return
    elif verb == state.HOLD:
        unit.firm = True
        if unit.order_count > 1:
            finish_order(unit)
        return
    elif unit.backswing > 0:
        return
    elif verb == state.IDLE:
        if unit.away:
            unit.away = not walk(game, unit, unit.post_x, unit.post_y)
        return
    if walk(game, unit, x, y) or unit.stuck:
        if verb == state.PATROL and unit.order_count == 1:
            order.x, order.y, unit.post_x, unit.post_y = unit.post_x, unit.post_y, x, y
        else:
            finish_order(unit)


@inlined_helper
def _is_left_alone(unit: Record) -> bool:
    """On a map with no enemies: it is at work, or has nothing to do and nobody to answer."""
    verb = unit.orders[0].verb
    return verb > state.HOLD or (
        verb == state.IDLE and not (unit.victim or unit.alarm or unit.away)
    )


@inlined_helper
def _recover(unit: Record) -> None:
    stats = STATS[unit.kind]
    if stats.regeneration:
        unit.health = min(unit.health + stats.regeneration, stats.health)
    unit.cooldown = unit.cooldown - 1 if unit.cooldown > 0 else 0
    unit.backswing = max(unit.backswing - 1, 0)


@inlined_helper
def _act(game: Record, units: np.ndarray, unit: Record) -> None:
    unit.speed *= unit.walking  # A branch here would often be mispredicted.
    unit.walking = unit.firm = False
    if not game.has_economy or unit.cooldown or unit.backswing:  # Only Zerg regenerate.
        _recover(unit)
    if unit.windup > 0:
        unit.windup -= 1
        unit.firm = True
        if unit.windup == 0:
            combat.strike(game, units, unit)
    elif not (game.has_economy and _is_left_alone(unit)):
        _obey(game, units, unit)
    unit.bumped = False


@inlined_helper
def run_loop(game: Record, units: np.ndarray) -> None:
    game.loop += 1
    count = game.mobile_count
    turn = rng.below(game, count)  # The game updates its units in a random order too.
    for _ in range(count):
        turn = turn + 1 if turn + 1 < count else 0
        unit = units[game.mobile[turn]]
        if unit.health > 0:
            _act(game, units, unit)
    separate(game, units)
    if game.missile_count > 0:
        combat.land_missiles(game, units)
    if game.wounded:
        combat.bury(game, units)


class Engine(NamedTuple):
    begin: Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], None]
    advance: Callable[[np.ndarray, np.ndarray, int], None]


@functools.cache
def engine_for(rules_name: str) -> Engine:
    """Joins the engine to a rules module, which has `begin` and `after_loop` (game, units).

    Each map is compiled apart, so it waits only for the mechanics that it uses.
    """
    rules = importlib.import_module(f"minigames.sim.rules.{rules_name}")

    def begin(games: np.ndarray, units: np.ndarray, which: np.ndarray, seeds: np.ndarray) -> None:
        for g in range(len(games)):
            if which[g]:
                rng.seed(games[g], seeds[g], 0)
                rules.begin(games[g], units[g])

    def advance(games: np.ndarray, units: np.ndarray, loops: int) -> None:
        for g in range(len(games)):
            game, its_units = games[g], units[g]
            for loop in range(loops):
                if game.ended:
                    break
                if g + 1 < len(games):  # To read the next game's own count would be to wait for it.
                    prefetch_game(games[g + 1], units[g + 1, : game.used], loop, loops)
                run_loop(game, its_units)
                rules.after_loop(game, its_units)
                game.ended |= game.loop >= game.loops

    for function in (begin, advance):
        function.__qualname__ = f"{function.__name__}_{rules_name}"  # Names its cache file.
    return Engine(compiled(begin), compiled(advance))
