"""Answers to queries: where a building fits, what a unit can do, and how far a walk is."""

import heapq
import itertools
import math
from typing import Any

import numpy as np
from s2clientprotocol import error_pb2 as results

from minigames.sc2.server.abilities import ABILITIES, FUNCTION_OF
from minigames.sc2.server.game.coordinates import cells_of
from minigames.sc2.server.game.errors import RESULT_OF
from minigames.sc2.server.game.match import Match
from minigames.sc2.server.game.score import cost
from minigames.sim.calls import offered_functions, placement_refusal
from minigames.spec import functions as fn
from minigames.units import OWN, UNIT_TYPES

_PLENTY = 10**6  # Of minerals.
_SAMPLES_PER_UNIT = 4  # Along a straight line, in looking for what blocks it.

Point = tuple[float, float]


def _is_playable(match: Match, point: Point) -> bool:
    left, bottom, right, top = match.setup.spec.playable
    return left <= point[0] <= right and bottom <= point[1] <= top


def _placement(match: Match, query: Any, ignore_cost: bool) -> int:
    kind = int(fn.PRODUCT[FUNCTION_OF.get(query.ability_id, fn.NO_OP)])
    x, y = match.coordinates.to_world(query.target_pos)
    if not UNIT_TYPES[kind].width:
        return results.NotSupported
    if not ignore_cost and match.game.minerals < cost(kind, match.game)[0]:
        return results.NotEnoughMinerals
    if not _is_playable(match, (x, y)):
        return results.CantBuildLocationInvalid
    return RESULT_OF[placement_refusal(match.sim.games, match.sim.units, kind, x, y)]


def _write_abilities(match: Match, tag: int, ignore_cost: bool, answer: Any) -> None:
    """What the unit would offer if it alone were selected."""
    answer.unit_tag, unit = tag, match.find(tag)
    if unit is None or UNIT_TYPES[unit.kind].alliance != OWN:
        return
    answer.unit_type_id = UNIT_TYPES[unit.kind].type_id
    games, units = match.sim.games.copy(), match.sim.units.copy()
    units["selected"] = units["tag"] == unit.tag
    if ignore_cost:
        games["minerals"] = _PLENTY
    offered = offered_functions(games, units)
    for function, ability in ABILITIES.items():
        if offered & fn.BIT[function]:
            aimed = function in fn.SCREEN_COMMANDS
            answer.abilities.add(ability_id=ability.ids[-1], requires_point=aimed)


def _detour(match: Match, blocked: np.ndarray, start: Point, end: Point) -> float:
    """Dijkstra's search over cells, with diagonal steps. 0 if there is no way."""
    goal, seen = (int(end[0]), int(end[1])), set()
    frontier = [(0.0, int(start[0]), int(start[1]))]
    while frontier:
        walked, x, y = heapq.heappop(frontier)
        if (x, y) == goal:
            return max(walked, math.dist(start, end))
        if (x, y) in seen:
            continue
        seen.add((x, y))
        for dx, dy in itertools.product((-1, 0, 1), repeat=2):
            inside = _is_playable(match, (x + dx + 0.5, y + dy + 0.5))
            if inside and not (blocked[y + dy, x + dx] or blocked[y + dy, x] or blocked[y, x + dx]):
                heapq.heappush(frontier, (walked + math.hypot(dx, dy), x + dx, y + dy))
    return 0.0


def _walking_distance(match: Match, query: Any) -> float:
    """0 if there is no way, as the protocol has it."""
    start, end = map(match.coordinates.to_world, (query.start_pos, query.end_pos))
    if query.HasField("unit_tag"):
        if (unit := match.find(query.unit_tag)) is None:
            return 0.0
        start = float(unit.x), float(unit.y)
    if not (_is_playable(match, start) and _is_playable(match, end)):
        return 0.0
    blocked, direct = cells_of(match.sim.games["blocked"][0]), math.dist(start, end)
    columns, rows = np.linspace(start, end, int(direct * _SAMPLES_PER_UNIT) + 2).astype(int).T
    return _detour(match, blocked, start, end) if blocked[rows, columns].any() else direct


def answer_queries(match: Match, request: Any, reply: Any) -> None:
    ignore_cost = request.ignore_resource_requirements
    for query in request.pathing:
        reply.pathing.add(distance=_walking_distance(match, query))
    for query in request.abilities:
        _write_abilities(match, query.unit_tag, ignore_cost, reply.abilities.add())
    for query in request.placements:
        reply.placements.add(result=_placement(match, query, ignore_cost))
