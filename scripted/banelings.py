"""DefeatZerglingsAndBanelings: decoys run ahead to set the banelings off, and the rest follow.

Lengths are pixels.
"""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.spec.geometry import target_at
from minigames.units import BANELING, MARINE, ZERGLING
from scripted import fighting
from scripted.fighting import ATTACK, NO_OP, SELECTION_ATTACKS
from scripted.player import GameObservation, loops_since_order
from scripted.unit_queries import apart, centre, count, has_no_marine, on

TACTIC = dict(
    # A large army shoots the banelings before they arrive.
    decoy_army=15.4,  # A smaller army than this sends two decoys.
    decoy_banelings=1.63,  # Against fewer banelings it sends none.
    # A decoy is taken from about so far along the column, on each side in turn.
    first_offset=11.5,
    second_offset=9.34,
    decoy_health_bonus=0.23,  # A healthy marine takes two blasts to kill.
    # It runs to so far past the banelings' centre, and to its own side of it.
    beyond=1.22,
    first_aside=1.74,
    second_aside=2.99,
    # The rest follow once a decoy is this near the enemy, and sooner for each marine over nine.
    follow_distance=19.7,
    follow_distance_per_marine=0.624,
    # The victim is the nearest enemy, after these.
    zergling_cost=16.4,
    health_cost=0.145,
)

_FIRST_ARMY = 9
_SPACING = 16  # The fewest loops between departures, so that one blast does not hit two parties.
_CONTACT = 8  # With the sides this near, it is too late for a decoy.
_ATTACK_MOVE_BEYOND = 5


@helper
def _attack_target(units: np.ndarray, tactic: Record) -> int:
    """An enemy while there are banelings. Then the ground behind one, to attack-move to."""
    x, y = centre(units, MARINE)
    lowest, victim = np.inf, units[0]
    for unit in units:
        if unit.kind != MARINE:
            cost = (
                apart(unit, x, y)
                + tactic.health_cost * unit.health
                + tactic.zergling_cost * (unit.kind == ZERGLING)
                + 100 * (not has_no_marine(units, on(unit)))
            )
            if cost < lowest:
                lowest, victim = cost, unit
    if count(units, BANELING) > 0 and has_no_marine(units, on(victim)):
        return on(victim)
    return fighting.ground_beyond(units, victim, x, y, _ATTACK_MOVE_BEYOND)


@helper
def _idle_marine_near(units: np.ndarray, row: float, tactic: Record) -> int:
    lowest, best = np.inf, 0
    for unit in units:
        cost = abs(unit.y + 0.5 - row) - tactic.decoy_health_bonus * unit.health
        if unit.kind == MARINE and unit.orders == 0 and unit.y >= 0 and cost < lowest:
            lowest, best = cost, on(unit)
    return best


@helper
def _send_decoy(observation: GameObservation, tactic: Record, sent: int) -> tuple[int, int, int]:
    units = observation.units
    x, y = centre(units, MARINE)
    enemy_x, enemy_y = centre(units, BANELING)
    lone = fighting.lone_selection(units)
    if lone < 0 or units[lone].orders > 0:
        row = y + tactic.first_offset * (1 if y > enemy_y else -1)
        if sent > 0 and lone >= 0:
            row = y + tactic.second_offset * (-1 if units[lone].y + 0.5 > y else 1)
        return fighting.SELECT, _idle_marine_near(units, row, tactic), 0
    if sent > 0 and loops_since_order(observation) < _SPACING:
        return NO_OP, 0, 0
    beyond = np.sign(enemy_x - x) * tactic.beyond
    aside = np.sign(units[lone].y + 0.5 - y) * (tactic.second_aside if sent else tactic.first_aside)
    return fighting.SELECTION_MOVES, 0, target_at(enemy_x + beyond, enemy_y + aside)


@helper
def act(observation: GameObservation, tactic: Record) -> tuple[int, int, int]:
    """A wave begins with every marine idle, so those with orders tell how far the opening is."""
    units, army = observation.units, observation.player.army
    sent, box = 0, fighting.EMPTY_BOX
    for unit in units:
        sent += unit.orders > 0
        if unit.kind == MARINE and unit.orders == 0:
            box = fighting.box_with(box, unit)
    decoys = 2 if army < tactic.decoy_army else 0
    banelings, selected = count(units, BANELING), fighting.count_selected(units)
    has_party = observation.selects[ATTACK] and selected > 1  # Several marines, but not all.
    if sent <= decoys and 0 < decoys < army - 1 and banelings >= max(tactic.decoy_banelings, 1):
        distance = fighting.distance_between_sides(units)
        if sent < decoys and distance >= _CONTACT:
            return _send_decoy(observation, tactic, sent)
        if not has_party:
            return fighting.SELECT_BOX, target_at(box[0], box[1]), target_at(box[2], box[3])
        follow = tactic.follow_distance + tactic.follow_distance_per_marine * (army - _FIRST_ARMY)
        if distance > follow or loops_since_order(observation) < _SPACING:
            return NO_OP, 0, 0
        return SELECTION_ATTACKS, _attack_target(units, tactic), 0
    # An order to the whole army would call the decoys off.
    leave_decoys = has_party and banelings > 0 and 2 * selected > army
    return SELECTION_ATTACKS if leave_decoys else ATTACK, _attack_target(units, tactic), 0
