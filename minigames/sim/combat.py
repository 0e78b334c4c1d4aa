"""Choosing victims, firing, missiles, splash and death."""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim.ledger import wound
from minigames.sim.movement import walk
from minigames.sim.queue import drop_orders
from minigames.sim.state import HOLD, IDLE, SCAN_PERIOD, alive, distance, gap, remove, slot_of
from minigames.sim.stats import period_of, scan_range_of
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
    STATS,
    ZERGLING,
)

_RANGE_SLOP = 1.0  # A blow that has begun still lands this far out of range.
_HELP_RADIUS = 4.0
_HELP_DELAY = 3  # Loops, then up to a scan period. Fitted to the timing of the roaches' volleys.
_NEAR_TIE = 0.8  # Zerg choose at random among foes this nearly as close. Fitted to their volleys.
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
def scan(game: Record, units: np.ndarray, unit: Record) -> None:
    """Keeps a victim that is nearly in range. Otherwise takes the nearest foe within scan range."""
    stats, alarm = STATS[unit.kind], is_alarmed(game, unit)
    if alarm:
        unit.alarm = 0
    if stats.scan_range == 0 or enemies_left(game) == 0:
        return
    nearest = scan_range_of(game, unit.kind)
    if alarm:
        nearest = stats.sight
    if unit.orders[0].verb == HOLD:
        nearest = stats.range
    if alive(units, unit.victim):
        current = gap(unit, units[slot_of(unit.victim)])
        if current <= stats.range + game.physics.target_slack:
            return
        nearest = min(nearest, current)
    reach = nearest
    for i in range(game.mobile_count):
        other = units[game.mobile[i]]
        if STATS[other.kind].alliance != stats.alliance and other.health > 0:
            apart = gap(unit, other)
            if apart < reach:
                if stats.alliance == ENEMY:
                    apart -= _NEAR_TIE * rng.random(game)
                if apart < nearest:
                    nearest, unit.victim = apart, other.tag


@helper
def _explode(game: Record, units: np.ndarray, baneling: Record) -> None:
    """A baneling explodes however it dies, and at once: no other is spent on those it kills."""
    blast = STATS[BANELING]
    for i in range(game.mobile_count):
        unit = units[game.mobile[i]]
        stats = STATS[unit.kind]
        if (
            stats.alliance == OWN
            and distance(unit, baneling) <= game.physics.splash_radius + stats.radius
        ):
            wound(game, unit, blast.damage + blast.light_bonus * stats.light, False)


@helper
def hurt(game: Record, units: np.ndarray, unit: Record, damage: float, attacker: int) -> None:
    """A unit that a foe hits looks further afield at once, and allies nearby a little later."""
    stats = STATS[unit.kind]
    source = STATS[units[slot_of(attacker)].kind].alliance if alive(units, attacker) else NEUTRAL
    wound(game, unit, damage, source == OWN or stats.alliance == ENEMY)
    if unit.kind == BANELING and unit.health <= 0:
        _explode(game, units, unit)
    if source != NEUTRAL and source != stats.alliance:
        for i in range(game.mobile_count):
            ally = units[game.mobile[i]]
            if STATS[ally.kind].alliance == stats.alliance and gap(ally, unit) <= _HELP_RADIUS:
                ally.alarm = ally.alarm or game.loop + _HELP_DELAY + rng.below(game, SCAN_PERIOD)
        unit.alarm = game.loop + 1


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
        period = period_of(game, unit.kind) + rng.uniform(game, -1.0, 2.0)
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
