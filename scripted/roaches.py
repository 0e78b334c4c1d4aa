"""DefeatRoaches: healthy marines lead, all fire at one roach, and hurt ones step back and fire on.

A roach drops a victim that leaves its range for one that is in it. A marine shoots further than a
roach, so it can then fire in safety from behind the others.

Lengths are pixels. Roaches come first in the unit list, and the rest are marines.
"""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.units import MARINE, ROACH, UNIT_TYPES
from scripted import fighting
from scripted.fighting import (
    ATTACK,
    NO_OP,
    SELECT,
    SELECTION_ATTACKS,
    SELECTION_MOVES,
    distance_to_foe,
)
from scripted.player import GameObservation, loops_since_order
from scripted.unit_queries import apart, centre, count, has_no_marine, on

TACTIC = dict(
    # The victim is the roach with the least health, after these.
    distance_cost=-1.63,  # For each pixel from the marines.
    end_bonus=6.02,  # For each pixel from the other roaches.
    same_victim_bonus=6.55,
    # On the way in, a hurt marine that is among the foremost drops back.
    hold_army=31,  # Only in an army smaller than this.
    hold_health=29.3,
    hold_margin=0.899,  # How far behind the foremost still counts.
    hold_until=6.42,  # The distance between the sides at which it is too late.
    # In the fight, a hurt marine that is the nearest to some roach steps back.
    pull_army=15.5,  # In a larger army, aiming is a better use of the steps.
    pull_health=8.88,  # Against a whole wave,
    pull_health_per_kill=5.94,  # and so much more for each roach that has died.
    pull_margin=0.403,
    retreat=4.34,
    # Aiming the army comes first when its victim is nearly dead, or has hardly been hit.
    finish_health=21,
    fresh_health=126,
)

_WAVE = 4
_ROACH_HEALTH, _MARINE_HEALTH = UNIT_TYPES[ROACH].health, UNIT_TYPES[MARINE].health
_DANGER = 10  # A roach that is further than this from a marine is no threat to it yet.
_HOLD_STEP = 1.25
_STEP_BACK_LOOPS = 8


@helper
def _victim(observation: GameObservation, tactic: Record) -> Record:
    units, last = observation.units, observation.last_order
    x, y = centre(units, MARINE)
    line_x, line_y = centre(units, ROACH)
    lowest, victim = np.inf, units[0]
    for roach in units[: count(units, ROACH)]:
        cost = (
            roach.health
            + tactic.distance_cost * apart(roach, x, y)
            - tactic.end_bonus * apart(roach, line_x, line_y)
            - tactic.same_victim_bonus * (roach.x == last.x and roach.y == last.y)
            + 1000 * (not has_no_marine(units, on(roach)))
        )
        if cost < lowest:
            lowest, victim = cost, roach
    return victim


@helper
def _most_exposed(units: np.ndarray, health: float, margin: float, reach: float) -> int:
    """The index of a hurt marine that is about the nearest to some roach, or -1."""
    roaches, lone = count(units, ROACH), fighting.lone_selection(units)
    found, closest = -1, reach
    for roach in units[:roaches]:
        front = distance_to_foe(units, roach) + max(margin, 0.01)
        for i in range(roaches, len(units)):
            distance = apart(units[i], roach.x + 0.5, roach.y + 0.5)
            is_hurt = units[i].health <= min(health, _MARINE_HEALTH - 1)
            if is_hurt and i != lone and distance <= front and distance < closest:
                found, closest = i, distance
    return found


@helper
def _is_aimed(observation: GameObservation, tactic: Record, victim: Record) -> bool:
    """Whether the army will go on firing at the victim without a new order."""
    last = observation.last_order
    is_fresh = victim.health > tactic.fresh_health
    if is_fresh and fighting.lone_selection(observation.units) >= 0:
        return False  # The last order was to one marine, and the rest may have picked another.
    return victim.health > tactic.finish_health and apart(victim, last.x + 0.5, last.y + 0.5) < 1.5


@helper
def _next_to_step_back(
    observation: GameObservation, tactic: Record, victim: Record, approaching: bool
) -> int:
    """The index of a marine, or -1."""
    units, army = observation.units, observation.player.army
    roaches, busy = count(units, ROACH), 0
    for unit in units:
        busy += unit.orders > 0
    if 2 * busy < len(units) - roaches:
        return -1
    if approaching:
        if army < tactic.hold_army and fighting.distance_between_sides(units) > tactic.hold_until:
            return _most_exposed(units, tactic.hold_health, tactic.hold_margin, np.inf)
    elif army < tactic.pull_army and _is_aimed(observation, tactic, victim):
        health = tactic.pull_health + tactic.pull_health_per_kill * (_WAVE - roaches)
        return _most_exposed(units, health, tactic.pull_margin, _DANGER)
    return -1


@helper
def act(observation: GameObservation, tactic: Record) -> tuple[int, int, int]:
    """Stepping back takes three steps: select the marine, move it, and have it attack again."""
    units, victim = observation.units, _victim(observation, tactic)
    approaching = count(units, ROACH) == _WAVE and victim.health == _ROACH_HEALTH
    lone = fighting.lone_selection(units)
    if lone >= 0 and observation.player.army > 1:
        last, waited = observation.last_order, loops_since_order(observation)
        if last.base == SELECTION_MOVES and waited < _STEP_BACK_LOOPS + observation.step_mul:
            return SELECTION_ATTACKS if waited >= _STEP_BACK_LOOPS else NO_OP, on(victim), 0
        has_rejoined = last.base == SELECTION_ATTACKS and last.age == 0
        if units[lone].health < _MARINE_HEALTH and not has_rejoined:
            x, y = centre(units, ROACH)
            distance = _HOLD_STEP if approaching else tactic.retreat
            return SELECTION_MOVES, 0, fighting.ground_beyond(units, units[lone], x, y, distance)
    hurt = _next_to_step_back(observation, tactic, victim, approaching)
    if hurt >= 0:
        return SELECT, on(units[hurt]), 0
    return ATTACK, on(victim), 0
