"""Choosing victims, firing, missiles, splash and death."""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim.ledger import wound
from minigames.sim.movement import walk
from minigames.sim.queue import drop_orders
from minigames.sim.state import HOLD, IDLE, alive, distance, gap, remove, slot_of
from minigames.sim.stats import scan_range_of
from minigames.spec import rng
from minigames.spec.geometry import length
from minigames.units import (
    BANELING,
    ENEMY,
    LOOPS_PER_SECOND,
    MARINE,
    NEUTRAL,
    NONE,
    OWN,
    ROACH,
    SPLASH_RADIUS,
    STATS,
    ZERGLING,
)

_RANGE_SLOP = 1.0  # A blow that has begun still lands this far out of range.
_HELP_RADIUS = 4.0
_LEASH = 21.0
_MISSILE_SPEED = 18.75 / LOOPS_PER_SECOND
_MISSILE_MIN_RANGE = 0.6
_COS_ONE_LOOP_TURN, _COS_TWO_LOOP_TURN = 0.46, -0.57  # At 62.5 degrees a loop.


@helper
def enemies_left(game: Record) -> int:
    return game.living[ROACH] + game.living[BANELING] + game.living[ZERGLING]


@helper
def kill_score(game: Record) -> int:
    setup, killed = game.setup, game.killed
    return (
        setup.roach_reward * killed[ROACH]
        + setup.baneling_reward * killed[BANELING]
        + setup.zergling_reward * killed[ZERGLING]
        + setup.lost_marine_reward * killed[MARINE]
    )


@helper
def is_alarmed(game: Record, unit: Record) -> bool:
    return 0 < unit.alarm <= game.loop


@helper
def fights_on_its_own(unit: Record) -> bool:
    """It has no order, but has picked a victim. The game reports that as an order to attack."""
    return unit.order_count == 0 and unit.victim != 0


@helper
def _take_nearest(game: Record, units: np.ndarray, unit: Record, reach: float) -> None:
    """Makes the nearest foe within `reach` the unit's victim, if there is one."""
    alliance, nearest = STATS[unit.kind].alliance, reach
    for i in range(game.mobile_count):
        other = units[game.mobile[i]]
        if STATS[other.kind].alliance != alliance and other.health > 0:
            apart = gap(unit, other)
            if apart < reach:
                if alliance == ENEMY:
                    apart -= game.physics.near_tie * rng.random(game)
                if apart < nearest:
                    nearest, unit.victim = apart, other.tag


@helper
def prefer_foe_in_range(game: Record, units: np.ndarray, unit: Record) -> None:
    """A unit never walks after its victim while it could hit another foe from where it stands."""
    weapon_range = STATS[unit.kind].range
    if gap(unit, units[slot_of(unit.victim)]) > weapon_range:
        _take_nearest(game, units, unit, float(weapon_range))


@helper
def scan(game: Record, units: np.ndarray, unit: Record) -> None:
    """Keeps a victim that is in range. Otherwise answers an attacker, or takes the nearest foe."""
    stats, alarmed = STATS[unit.kind], is_alarmed(game, unit)
    if alarmed:
        unit.alarm = 0
    if stats.scan_range == 0 or enemies_left(game) == 0:
        return
    holding = unit.orders[0].verb == HOLD
    reach = stats.range if holding else stats.sight if alarmed else scan_range_of(game, unit.kind)
    if alive(units, unit.victim):
        current = gap(unit, units[slot_of(unit.victim)])
        if current <= stats.range:
            return
        reach = min(reach, max(current - game.physics.switch_margin, stats.range))
    elif alarmed and not holding and alive(units, unit.attacker):
        unit.victim = unit.attacker
        return
    _take_nearest(game, units, unit, float(reach))


@helper
def _explode(game: Record, units: np.ndarray, baneling: Record) -> None:
    """A baneling explodes however it dies, and at once: no other is spent on those it kills."""
    blast = STATS[BANELING]
    for i in range(game.mobile_count):
        unit = units[game.mobile[i]]
        stats = STATS[unit.kind]
        if stats.alliance == OWN and distance(unit, baneling) <= SPLASH_RADIUS + stats.radius:
            wound(game, unit, blast.damage + blast.light_bonus * stats.light, False)


@helper
def hurt(game: Record, units: np.ndarray, unit: Record, damage: float, attacker: int) -> None:
    """A hit by a foe alarms the unit and its allies nearby."""
    stats = STATS[unit.kind]
    source = STATS[units[slot_of(attacker)].kind].alliance if alive(units, attacker) else NEUTRAL
    wound(game, unit, damage, source == OWN or stats.alliance == ENEMY)
    if unit.kind == BANELING and unit.health <= 0:
        _explode(game, units, unit)
    if source != NEUTRAL and source != stats.alliance:
        for i in range(game.mobile_count):
            ally = units[game.mobile[i]]
            is_near = (
                STATS[ally.kind].alliance == stats.alliance and gap(ally, unit) <= _HELP_RADIUS
            )
            if is_near and not ally.alarm:
                ally.alarm, ally.attacker = game.loop + int(game.physics.help_delay), attacker


@helper
def strike(game: Record, units: np.ndarray, unit: Record) -> None:
    """The end of the wind-up. If the victim has died or fled, the weapon stays loaded."""
    stats = STATS[unit.kind]
    victim = units[slot_of(unit.victim)]
    if not alive(units, unit.victim) or gap(unit, victim) > stats.range + _RANGE_SLOP:
        unit.cooldown = 0
        return
    unit.backswing = stats.backswing
    if unit.kind == BANELING:
        unit.health = 0
        game.self_destructed += 1
        _explode(game, units, unit)
        game.wounded = True
    elif unit.kind == ROACH and gap(unit, victim) > _MISSILE_MIN_RANGE:
        missile = game.missiles[game.missile_count]
        game.missile_count += 1
        missile.due = game.loop + 1 + int(gap(unit, victim) / _MISSILE_SPEED)
        missile.source, missile.target, missile.damage = unit.tag, victim.tag, stats.damage
    else:
        hurt(game, units, victim, stats.damage, unit.tag)


@helper
def fight(game: Record, units: np.ndarray, unit: Record) -> bool:
    """Fires at the unit's victim or closes in. Returns False if there is nobody to fight."""
    if not alive(units, unit.victim):
        unit.victim = 0
        return False
    stats, victim, verb = STATS[unit.kind], units[slot_of(unit.victim)], unit.orders[0].verb
    if verb == IDLE and not unit.away:
        unit.away, unit.post_x, unit.post_y = True, unit.x, unit.y
    if gap(unit, victim) > stats.range:
        leashed = verb == IDLE and length(unit.x - unit.post_x, unit.y - unit.post_y) > _LEASH
        if verb == HOLD or leashed:
            unit.victim = 0
            return False
        if unit.backswing == 0:
            walk(game, unit, victim.x, victim.y)
        return True
    unit.firm = True
    if unit.cooldown <= 0:
        apart = max(distance(unit, victim), 1e-4)
        to_x, to_y = (victim.x - unit.x) / apart, (victim.y - unit.y) / apart
        facing = to_x * unit.facing_x + to_y * unit.facing_y
        turn = int(facing < _COS_ONE_LOOP_TURN) + int(facing < _COS_TWO_LOOP_TURN)
        unit.facing_x, unit.facing_y = to_x, to_y
        unit.windup = stats.windup + turn
        period = stats.period + rng.uniform(game, -1.0, 2.0)
        unit.cooldown += period + turn
    return True


@helper
def land_missiles(game: Record, units: np.ndarray) -> None:
    for i in range(game.missile_count - 1, -1, -1):
        missile = game.missiles[i]
        if missile.due <= game.loop:
            if alive(units, missile.target):
                hurt(game, units, units[slot_of(missile.target)], missile.damage, missile.source)
            game.missile_count -= 1
            game.missiles[i] = game.missiles[game.missile_count]


@helper
def bury(game: Record, units: np.ndarray) -> None:
    """Removes the dead."""
    game.wounded = False
    for slot in range(game.used):
        unit = units[slot]
        if unit.kind != NONE and unit.health <= 0:
            game.killed[unit.kind] += 1
            drop_orders(game, unit)
            remove(game, units, slot)
