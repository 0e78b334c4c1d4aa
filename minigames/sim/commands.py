"""Turns a command for the selection into orders for its units."""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim import state
from minigames.sim.combat import scan
from minigames.sim.queue import add_order, drop_orders
from minigames.sim.refusals import QUEUE_FULL
from minigames.sim.state import alive, slot_of
from minigames.spec import functions as fn
from minigames.spec.geometry import clamp
from minigames.units import ENEMY, MARINE, OWN, SCV, STATS


@helper
def takes_walking_orders(game: Record, unit: Record) -> bool:
    return unit.selected and (unit.kind == MARINE or (unit.kind == SCV and game.workers_obey))


@helper
def _formation(game: Record, units: np.ndarray, x: float, y: float) -> tuple[bool, float, float]:
    """Whether the selection keeps its shape on its way to (x, y), and if so its centre."""
    left = bottom = np.inf
    right = top = -np.inf
    sum_x = sum_y = count = 0.0
    for i in range(game.mobile_count):
        unit = units[game.mobile[i]]
        if takes_walking_orders(game, unit):
            radius = STATS[unit.kind].radius
            left, right = min(left, unit.x - radius), max(right, unit.x + radius)
            bottom, top = min(bottom, unit.y - radius), max(top, unit.y + radius)
            sum_x, sum_y, count = sum_x + unit.x, sum_y + unit.y, count + 1
    compact = count > 1 and max(right - left, top - bottom) <= game.physics.formation_limit
    inside = left <= x <= right and bottom <= y <= top
    return compact and not inside, sum_x / count, sum_y / count


@helper
def _verb(units: np.ndarray, function: int, target: int) -> int:
    if function == fn.STOP:
        return state.IDLE
    if function == fn.HOLD:
        return state.HOLD
    if function == fn.PATROL_SCREEN:
        return state.PATROL
    if not alive(units, target):
        return state.ATTACK_MOVE if function == fn.ATTACK_SCREEN else state.MOVE
    stats = STATS[units[slot_of(target)].kind]
    if function == fn.ATTACK_SCREEN:
        return state.ATTACK if stats.alliance in (OWN, ENEMY) else state.ATTACK_MOVE
    if function == fn.SMART_SCREEN and stats.alliance == ENEMY:
        return state.ATTACK
    return state.FOLLOW if stats.speed > 0 else state.MOVE


@helper
def _give(
    game: Record,
    units: np.ndarray,
    unit: Record,
    queued: bool,
    verb: int,
    target: int,
    x: float,
    y: float,
) -> None:
    """A new order makes a unit choose its victim afresh, though a shot begun at a foe goes on."""
    looks_for_foes = verb in (state.ATTACK_MOVE, state.PATROL, state.HOLD)
    if not queued:
        if verb == state.ATTACK and unit.order_count == 1 and unit.orders[0].target == target:
            unit.orders[0].verb = verb
            return
        drop_orders(game, unit)
        firing_at_foe = unit.windup > 0 and STATS[units[slot_of(unit.victim)].kind].alliance != OWN
        same_victim = verb == state.ATTACK and unit.victim == target
        if not (same_victim or (looks_for_foes and firing_at_foe)):
            if unit.windup > 0:
                unit.windup = unit.cooldown = 0
            unit.victim = 0
    if verb != state.IDLE and not add_order(unit, verb, target, x, y):
        game.refusal = QUEUE_FULL
    if looks_for_foes and not queued:
        scan(game, units, unit)


@helper
def command(
    game: Record, units: np.ndarray, function: int, queued: bool, x: float, y: float, target: int
) -> None:
    """`function` is a screen or quick function, (x, y) a world point and `target` a tag or 0."""
    verb = _verb(units, function, target)
    in_formation, centre_x, centre_y = _formation(game, units, x, y)
    for i in range(game.mobile_count):
        unit = units[game.mobile[i]]
        if not takes_walking_orders(game, unit) or (unit.tag == target and verb == state.ATTACK):
            continue
        to_x, to_y = x, y
        if in_formation:
            to_x = clamp(x + unit.x - centre_x, game.left, game.right)
            to_y = clamp(y + unit.y - centre_y, game.bottom, game.top)
        its_verb = state.MOVE if unit.tag == target and verb == state.FOLLOW else verb
        _give(game, units, unit, queued, its_verb, target, to_x, to_y)
