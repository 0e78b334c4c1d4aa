"""FindAndDefeatZerglings: the marines go together from lead to lead, and walk while they reload.

Lengths are minimap pixels, each two world units across, unless they are said to be on the screen.
"""

import numpy as np

from minigames.compiled import helper
from minigames.control.leads import BOTTOM, CLEAR, LEFT, RELATIVE, RIGHT, SIGHTED, TOP, UNSEARCHED
from minigames.records import SIZE, Record
from minigames.spec import functions as fn
from minigames.spec.action_tables import ANYONE, ARMY, SEARCH_ACTIONS, index_of
from minigames.spec.geometry import MAP_SIZE, length, pixel_of, target_at
from minigames.units import MARINE, OWN, STATS
from scripted.fighting import distance_between_sides, share_reloading
from scripted.player import GameObservation

TACTIC = dict(
    # A lead's cost is its distance, changed by these.
    unsearched_cost=1.45,
    edge_bonus=1.9,
    outlier_bonus=0.57,  # For each pixel from the other leads, so that little is left behind.
    turning_cost=0.27,  # For each pixel from the last order,
    whole_turn=3.2,  # up to so many.
    clockwise_bonus=0.25,  # So that the search goes round the map.
    inward=0.325,  # The order falls this share of the lead's distance nearer the map's centre.
    # The marines walk between two volleys if all of them are reloading,
    stride=1.1,  # and so many screen pixels further on, each zergling is still
    clearance=2.75,  # this far away on the screen,
    clearance_per_volley=4.8,  # and this much more if one volley will not kill it,
    clearance_per_wound=0.1,  # and this much more for each point that the weakest marine is under
    safe_health=25,  # this.
    camera_lead=2.2,  # The camera is kept this far ahead of the marines,
    camera_slack=2.25,  # to within this.
)

_ATTACK = index_of(SEARCH_ACTIONS, ARMY, fn.ATTACK_MINIMAP)
_MOVE = index_of(SEARCH_ACTIONS, ARMY, fn.MOVE_MINIMAP)
_MOVE_CAMERA = index_of(SEARCH_ACTIONS, ANYONE, fn.MOVE_CAMERA)
_CENTRE_X, _CENTRE_Y = (LEFT + RIGHT - 1) / 2, (TOP + BOTTOM - 1) / 2
_QUIET = 9.0  # With no zergling within so many screen pixels, a step can be spared for the camera.


@helper
def _middle(layer: np.ndarray, lowest: int, highest: int) -> tuple[float, float]:
    """Of the pixels with a value in that range."""
    x = y = count = 0.0
    for row in range(TOP, BOTTOM):
        for column in range(LEFT, RIGHT):
            if lowest <= layer[row, column] <= highest:
                x, y, count = x + column, y + row, count + 1
    return x / max(count, 1), y / max(count, 1)


@helper
def _best_lead(observation: GameObservation, tactic: Record, x: float, y: float) -> int:
    """For marines at (x, y)."""
    rest_x, rest_y = _middle(observation.leads, UNSEARCHED, SIGHTED)
    lowest, best, last = np.inf, target_at(x, y), observation.last_order
    out_x, out_y = x - _CENTRE_X, y - _CENTRE_Y
    radius = length(out_x, out_y) + 1
    for row in range(TOP, BOTTOM):
        for column in range(LEFT, RIGHT):
            if observation.leads[row, column] == CLEAR:
                continue
            across, down = (column - _CENTRE_X) / (RIGHT - LEFT), (row - _CENTRE_Y) / (BOTTOM - TOP)
            distance = length(column - x, row - y)
            clockwise = (out_x * (row - y) - out_y * (column - x)) / (radius * (distance + 1))
            turn = min(length(column - last.x, row - last.y), tactic.whole_turn)
            cost = (
                distance
                + tactic.unsearched_cost * (observation.leads[row, column] == UNSEARCHED)
                + tactic.turning_cost * turn
                - tactic.edge_bonus * 2 * max(abs(across), abs(down))
                - tactic.outlier_bonus * length(column - rest_x, row - rest_y)
                - tactic.clockwise_bonus * clockwise
            )
            if cost < lowest:
                lowest, best = cost, target_at(column, row)
    return best


@helper
def _may_walk(observation: GameObservation, tactic: Record, dx: float, dy: float) -> bool:
    """Along the unit vector (dx, dy). That saves time, but lets a zergling come nearer."""
    units, volley = observation.units, observation.player.army * STATS[MARINE].damage
    room, weakest, fighting = np.inf, np.inf, False
    for marine in units:
        if marine.kind != MARINE:
            continue
        weakest = min(weakest, marine.health)
        x, y = marine.x + tactic.stride * dx, marine.y + tactic.stride * dy
        for foe in units:
            if foe.kind != MARINE:
                needed = tactic.clearance + tactic.clearance_per_volley * (foe.health > volley)
                room = min(room, length(foe.x - x, foe.y - y) - needed)
                fighting |= foe.health < STATS[foe.kind].health
    has_room = room > tactic.clearance_per_wound * max(tactic.safe_health - weakest, 0)
    return fighting and has_room and share_reloading(units, 1) == 1


@helper
def act(observation: GameObservation, tactic: Record) -> tuple[int, int, int]:
    units, player, last = observation.units, observation.player, observation.last_order
    x, y = _middle(observation.minimap[RELATIVE], OWN, OWN)
    lead_x, lead_y = pixel_of(_best_lead(observation, tactic, x, y))
    distance = length(lead_x - x, lead_y - y)
    share = min(tactic.inward * distance, 2) / length(_CENTRE_X - lead_x, _CENTRE_Y - lead_y)
    target = target_at(
        lead_x + 0.5 + share * (_CENTRE_X - lead_x), lead_y + 0.5 + share * (_CENTRE_Y - lead_y)
    )
    dx, dy = (lead_x - x) / max(distance, 1), (lead_y - y) / max(distance, 1)
    if _may_walk(observation, tactic, dx, dy):
        return _MOVE, 0, target
    # Only units on the screen show their cooldowns and health, so the camera has to follow.
    view_x, view_y = x + 0.5 + tactic.camera_lead * dx, y + 0.5 + tactic.camera_lead * dy
    camera_x, camera_y = player.camera_x * SIZE / MAP_SIZE, player.camera_y * SIZE / MAP_SIZE
    lags = max(abs(view_x - camera_x), abs(view_y - camera_y)) > tactic.camera_slack
    is_quiet = distance_between_sides(units) > _QUIET and share_reloading(units, 3) == 0
    if lags and is_quiet and last.base == _ATTACK and last.age == 0:
        return _MOVE_CAMERA, 0, target_at(view_x, view_y)
    # A new order also ends the pause that follows a kill, so it is given again at every step.
    return _ATTACK, 0, target
