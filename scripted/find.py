"""FindAndDefeatZerglings: the marines go together from lead to lead, and walk while they reload.

Lengths are minimap pixels, each two world units across.
"""

import numpy as np

from minigames.compiled import helper
from minigames.control.leads import BOTTOM, CLEAR, LEFT, RELATIVE, RIGHT, SIGHTED, TOP, UNSEARCHED
from minigames.records import SIZE, Record
from minigames.spec import functions as fn
from minigames.spec.action_tables import ANYONE, ARMY, SEARCH_ACTIONS, index_of
from minigames.spec.geometry import MAP_SIZE, length, pixel_of, target_at
from minigames.units import MARINE, OWN
from scripted.fighting import distance_between_sides, share_reloading
from scripted.player import GameObservation

TACTIC = dict(
    # A lead's cost is its distance, changed by these.
    unsearched_cost=2.1,
    edge_bonus=1.06,
    outlier_bonus=0.526,  # For each pixel from the other leads, so that little is left behind.
    turning_cost=0.335,  # For each pixel from the last order,
    whole_turn=4.71,  # up to so many.
    clockwise_bonus=0.272,  # So that the search goes round the map.
    inward=0.221,  # The order falls this share of the lead's distance nearer the map's centre.
    # The marines walk on when this share of them cannot fire for so many loops,
    reloading_share=0.849,
    reloading_loops=3.88,
    least_health=29,  # all have more health than this,
    clearance=4.97,  # and no zergling is within so many pixels of the screen.
)

_ATTACK = index_of(SEARCH_ACTIONS, ARMY, fn.ATTACK_MINIMAP)
_MOVE = index_of(SEARCH_ACTIONS, ARMY, fn.MOVE_MINIMAP)
_MOVE_CAMERA = index_of(SEARCH_ACTIONS, ANYONE, fn.MOVE_CAMERA)
_CENTRE_X, _CENTRE_Y = (LEFT + RIGHT - 1) / 2, (TOP + BOTTOM - 1) / 2
_CAMERA_SLACK = 4.2  # The screen reaches 6 pixels from the camera.
_CAMERA_LEAD = 3.0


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
def _may_walk(units: np.ndarray, tactic: Record) -> bool:
    """Walking between shots saves time, but brings the next zergling on sooner."""
    healthy = True
    for unit in units:
        healthy &= unit.kind != MARINE or unit.health > tactic.least_health
    reloading = share_reloading(units, tactic.reloading_loops) > tactic.reloading_share
    return healthy and reloading and distance_between_sides(units) > tactic.clearance


@helper
def act(observation: GameObservation, tactic: Record) -> tuple[int, int, int]:
    player, last = observation.player, observation.last_order
    x, y = _middle(observation.minimap[RELATIVE], OWN, OWN)
    lead_x, lead_y = pixel_of(_best_lead(observation, tactic, x, y))
    distance = length(lead_x - x, lead_y - y)
    share = min(tactic.inward * distance, 2) / length(_CENTRE_X - lead_x, _CENTRE_Y - lead_y)
    target = target_at(
        lead_x + 0.5 + share * (_CENTRE_X - lead_x), lead_y + 0.5 + share * (_CENTRE_Y - lead_y)
    )
    if _may_walk(observation.units, tactic):
        return _MOVE, 0, target
    # Only marines on the screen show their cooldowns, so the camera keeps a little ahead of them.
    off_x = x + 0.5 - player.camera_x * SIZE / MAP_SIZE
    off_y = y + 0.5 - player.camera_y * SIZE / MAP_SIZE
    if max(abs(off_x), abs(off_y)) > _CAMERA_SLACK and last.base == _ATTACK and last.age == 0:
        ahead = min(_CAMERA_LEAD / max(distance, 1), 1)
        view = target_at(x + 0.5 + ahead * (lead_x - x), y + 0.5 + ahead * (lead_y - y))
        return _MOVE_CAMERA, 0, view
    return _ATTACK, 0, target
