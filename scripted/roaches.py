"""DefeatRoaches: healthy marines lead, all fire at one roach, and hurt ones run out of the fight.

Lengths are pixels. Roaches come first in the unit list, and the rest are marines.
"""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.spec.geometry import target_at
from minigames.units import MARINE, ROACH, UNIT_TYPES
from scripted import fighting
from scripted.fighting import ATTACK, NO_OP, SELECTION_ATTACKS, SELECTION_MOVES, distance_to_foe
from scripted.player import GameObservation, loops_since_order
from scripted.unit_queries import apart, centre, count, has_no_marine, on

TACTIC = dict(
    # The victim is the roach with the least health, after these.
    distance_cost=15.4,  # For each pixel from the marines.
    end_bonus=11.2,  # For each pixel from the other roaches.
    same_victim_bonus=7.54,
    # On the way in, a hurt marine that is among the foremost drops back.
    hold_army=21.4,  # Only in an army smaller than this.
    hold_health=19.7,
    hold_margin=1.13,  # How far behind the foremost still counts.
    hold_until=7.86,  # The distance between the sides at which it is too late.
    # In the fight, a hurt marine that is the nearest to some roach runs away.
    pull_army=18.1,  # In a larger army that costs more fire than it saves.
    pull_health=10,  # Against a whole wave,
    pull_health_per_kill=9.82,  # and so much more for each roach that has died.
    pull_margin=0.114,
    pull_reach=11.8,
    retreat=15.2,
    finish_health=17.8,  # With a victim this weak, the next step is needed to aim anew.
    # While a roach is after it, orders leave it out.
    chase_distance=9.49,
    behind=0.876,  # How far behind the army's centre a marine counts as running.
)

_WAVE = 4
_ROACH_HEALTH, _MARINE_HEALTH = UNIT_TYPES[ROACH].health, UNIT_TYPES[MARINE].health
_HEAD_START = 8  # Loops that a runner needs to get clear of the others.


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
def _next_runner(
    observation: GameObservation, tactic: Record, victim: Record, approaching: bool
) -> int:
    """An index, or -1. Aiming the army comes first."""
    units, last, army = observation.units, observation.last_order, observation.player.army
    roaches, busy = count(units, ROACH), 0
    for unit in units:
        busy += unit.orders > 0
    if 2 * busy < len(units) - roaches:
        return -1
    if approaching:
        if army < tactic.hold_army and fighting.distance_between_sides(units) > tactic.hold_until:
            return _most_exposed(units, tactic.hold_health, tactic.hold_margin, np.inf)
        return -1
    aimed = last.base == SELECTION_MOVES or apart(victim, last.x + 0.5, last.y + 0.5) < 1.5
    if aimed and army < tactic.pull_army and victim.health > tactic.finish_health:
        health = tactic.pull_health + tactic.pull_health_per_kill * (_WAVE - roaches)
        return _most_exposed(units, health, tactic.pull_margin, tactic.pull_reach)
    return -1


@helper
def _attack(observation: GameObservation, tactic: Record, victim: Record) -> tuple[int, int, int]:
    """With the whole army, unless that would turn a runner back into its pursuer."""
    units = observation.units
    x = centre(units, MARINE)[0]
    rear = np.sign(x - centre(units, ROACH)[0])
    chased, others, box = False, 0, fighting.EMPTY_BOX
    for marine in units[count(units, ROACH) :]:
        is_behind = (marine.x + 0.5 - x) * rear > tactic.behind
        if is_behind and marine.health < _MARINE_HEALTH and marine.orders > 0:
            chased |= distance_to_foe(units, marine) < tactic.chase_distance
        else:
            others, box = others + 1, fighting.box_with(box, marine)
    if not (chased and others > 1 and observation.selects[ATTACK]):
        return ATTACK, on(victim), 0
    if fighting.count_selected(units) > 1:
        return SELECTION_ATTACKS, on(victim), 0
    return fighting.SELECT_BOX, target_at(box[0], box[1]), target_at(box[2], box[3])


@helper
def act(observation: GameObservation, tactic: Record) -> tuple[int, int, int]:
    units, waited = observation.units, loops_since_order(observation)
    has_run = observation.last_order.base == SELECTION_MOVES
    if has_run and waited < _HEAD_START:
        return NO_OP, 0, 0
    victim, lone = _victim(observation, tactic), fighting.lone_selection(units)
    approaching = count(units, ROACH) == _WAVE and victim.health == _ROACH_HEALTH
    is_on_its_way = has_run and waited < _HEAD_START + observation.step_mul
    if lone >= 0 and not is_on_its_way and observation.player.army > 1:
        runner, (x, y) = units[lone], centre(units, ROACH)
        if runner.health < _MARINE_HEALTH:
            distance = 1.0 if approaching else tactic.retreat
            return SELECTION_MOVES, 0, fighting.ground_beyond(units, runner, x, y, distance)
    hurt = _next_runner(observation, tactic, victim, approaching)
    if hurt >= 0:
        return fighting.SELECT, on(units[hurt]), 0
    return _attack(observation, tactic, victim)
