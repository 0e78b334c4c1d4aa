"""CollectMineralShards: two marines walk the planner's routes, at one call a step.

Shards that a marine's orders will take it past are `claimed`. The planner routes the others from
where those orders end, and the next straight leg of each route is queued before it is needed.
Lengths are pixels.
"""

import itertools
import math

import numpy as np

from minigames.compiled import helper
from minigames.control.tracking import MARINE_SPEED, REMEMBERED_ORDERS, destination, path_of
from minigames.records import Record, record
from minigames.spec import functions as fn
from minigames.spec.action_tables import ANYONE, MARINE_0, SHARD_ACTIONS, index_of
from minigames.spec.geometry import (
    PIXELS_PER_UNIT,
    distance_to_segment,
    length,
    pixel_of,
    target_at,
)
from minigames.units import SHARD_REACH
from scripted import tsp
from scripted.player import GameObservation

# Marine 1's moves follow marine 0's in the table, so add the marine's number.
_MOVE = index_of(SHARD_ACTIONS, MARINE_0, fn.MOVE_SCREEN)
_QUEUE = index_of(SHARD_ACTIONS, MARINE_0, fn.MOVE_SCREEN, fn.QUEUED)
_NO_OP = index_of(SHARD_ACTIONS, ANYONE, fn.NO_OP)

_REACH = SHARD_REACH * PIXELS_PER_UNIT
# A shard is known only to half a pixel, and looks for marines only now and then. The margins and
# charges are the best of a search over each in turn.
_SURE_REACH = _REACH - 0.3
_PLANNED_REACH_AFTER_MISS, _SURE_REACH_AFTER_MISS = 0.5, 1.3
_MIN_CHORD = 0.8
_WAITING_OFFSET = 11
_PATIENCE = 96  # Loops without a pick-up, after which every shard counts as missed.
_LATER_ROUNDS = 4  # Of search at each step, for a whole wave.
_HURRY = 3  # A label gets this many times fewer rounds. Planning would cost more than learning.

# Where calls are plentiful a marine is `nimble`: it gets each leg at the last moment, and turns as
# soon as that leg's shards have gone. Each pair is for a marine that is not, and one that is.
_NIMBLE_STEP_MUL = 4
_PLANNED_REACH = (_REACH - 1.0, _REACH - 0.8)
_CORNER_CHARGE, _STOP_CHARGE = (1.0, 0.3), (0.25, 0.05)
_FIRST_ROUNDS = (40, 160)
_NOTICE = (np.inf, 3.0)  # Steps before it is needed that a leg may be queued.

_SHARD = record(x="i2", y="i2", claimant="i1", waited="i1", routed="?", missed="?")
MEMORY = record(
    rng="u8",
    progress_loop="i4",
    nimble="i4",
    hurried="i4",  # It only labels this game, so it searches less.
    count="i4",
    shards=(_SHARD, (tsp.MAX_STOPS,)),
    new_ids=("i4", (tsp.MAX_STOPS,)),
    void=("i1", (2,)),  # The marine's orders are to be replaced.
    search=tsp.SEARCH,
    rest=tsp.ROUTE,
)
_UNCLAIMED = -1
_NOWHERE = 1000.0  # A marine that a variation lacks is too far away to be given a shard.


@helper
def _sweeps(shard: Record, x0: float, y0: float, x1: float, y1: float) -> bool:
    """Whether a leg stays near a shard long enough for its next scan to be likely."""
    x, y = shard.x + 0.5, shard.y + 0.5
    sure = _SURE_REACH_AFTER_MISS if shard.missed else _SURE_REACH
    leg = length(x1 - x0, y1 - y0) + 1e-6
    along = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / leg
    half_chord_squared = sure**2 - ((x - x0) ** 2 + (y - y0) ** 2 - along**2)
    if half_chord_squared < _MIN_CHORD**2:
        return False
    half_chord = math.sqrt(half_chord_squared)
    return min(along + half_chord, leg) - max(along - half_chord, 0.0) >= _MIN_CHORD


@helper
def _match_shards(observation: GameObservation, memory: Record) -> bool:
    """Drops the shards that have gone, and says whether those in sight are a new wave.

    Of a variation's larger wave it plans for the westmost, and afresh as each new one joins them.
    """
    seen = observation.units[: min(len(observation.units) - observation.player.army, tsp.MAX_STOPS)]
    kept = 0
    for i in range(memory.count):  # Both lists are sorted alike.
        shard = memory.shards[i]
        present = kept < len(seen) and shard.x == seen[kept].x and shard.y == seen[kept].y
        memory.new_ids[i] = kept if present else -1
        if present:
            memory.shards[kept] = shard
            kept += 1
    if len(seen) != memory.count:
        memory.progress_loop = observation.player.loop
    memory.count = len(seen)
    if kept == len(seen):
        return False
    for i in range(len(seen)):
        shard = memory.shards[i]
        shard.x, shard.y, shard.claimant, shard.waited = seen[i].x, seen[i].y, _UNCLAIMED, 0
        shard.missed = False
    memory.search.best.routes[0].count = memory.search.best.routes[1].count = 0
    return True


@helper
def _still_due(marine: Record, shard: Record, step_mul: int) -> bool:
    """Whether a claimed shard may yet be picked up without another order."""
    x, y = shard.x + 0.5, shard.y + 0.5
    x0, y0, x1, y1 = path_of(marine)
    shard.waited = shard.waited + min(step_mul, 16) if marine.orders == 0 else 0
    behind_x, behind_y = (marine.x + marine.last_x) / 2, (marine.y + marine.last_y) / 2
    nearest = min(
        distance_to_segment(x, y, behind_x, behind_y, marine.x, marine.y),
        distance_to_segment(x, y, marine.x, marine.y, x0, y0),
        distance_to_segment(x, y, x0, y0, x1, y1),
    )
    return nearest <= _REACH + 0.5 and shard.waited <= 10


@helper
def _leg_is_spent(marine: Record, m: int, memory: Record) -> bool:
    """Whether the marine has more to do, but nothing left to pick up on its present leg."""
    if marine.orders == 0 or memory.search.best.routes[m].count + marine.orders <= 1:
        return False
    for shard in memory.shards[: memory.count]:
        x, y = shard.x + 0.5, shard.y + 0.5
        apart = distance_to_segment(x, y, marine.x, marine.y, marine.x0, marine.y0)
        if shard.claimant == m and apart <= _REACH + 0.5:
            return False
    return True


@helper
def _update_claims(observation: GameObservation, memory: Record) -> bool:
    """Says whether a shard was missed. Its marine then starts over."""
    shards = memory.shards[: memory.count]
    missed = observation.player.loop - memory.progress_loop > _PATIENCE
    if missed:
        memory.progress_loop = observation.player.loop
        for shard in shards:
            shard.missed = True
    for m in range(2):
        marine = observation.marines[m]
        just_ordered = observation.last_order.age == 0 and observation.last_order.base == _MOVE + m
        memory.void[m] = (memory.void[m] and not just_ordered) or marine.stale > 0
        for shard in shards:
            if shard.claimant == m and not _still_due(marine, shard, observation.step_mul):
                shard.claimant = _UNCLAIMED
                shard.missed = missed = memory.void[m] = True
        if memory.nimble and not just_ordered and _leg_is_spent(marine, m, memory):
            memory.void[m] = True
        x0, y0, x1, y1 = path_of(marine)
        x, y = (marine.last_x, marine.last_y) if just_ordered else (marine.x, marine.y)
        for shard in shards:
            if memory.void[m]:
                if shard.claimant == m:
                    shard.claimant = _UNCLAIMED
            elif shard.claimant == _UNCLAIMED and (
                _sweeps(shard, x, y, x0, y0) or _sweeps(shard, x0, y0, x1, y1)
            ):
                shard.claimant, shard.waited = m, 0
    return missed


@helper
def _set_start(marine: Record, void: bool, stride: float, route: Record) -> None:
    """Where and when the marine can next turn. One that is not selected must wait two calls."""
    x0, y0, x1, y1 = path_of(marine)
    wait = 0.0 if marine.selected else 2 * stride
    first_leg = length(x0 - marine.x, y0 - marine.y)
    if void:
        share = min(wait / (first_leg + 1e-6), 1.0)
        route.x, route.y = marine.x + (x0 - marine.x) * share, marine.y + (y0 - marine.y) * share
        route.delay = wait
    else:
        route.x, route.y = x1, y1
        route.delay = first_leg + length(x1 - x0, y1 - y0)


@helper
def _planned_reach(shard: Record, memory: Record) -> float:
    return _PLANNED_REACH_AFTER_MISS if shard.missed else _PLANNED_REACH[memory.nimble]


@helper
def _update_plan(observation: GameObservation, memory: Record, afresh: bool) -> None:
    """Brings the routes into line with the unclaimed shards, and searches for better ones."""
    search, shards = memory.search, memory.shards
    for shard in shards[: memory.count]:
        shard.routed = False
    for m in range(2):
        route = search.best.routes[m]
        _set_start(
            observation.marines[m], memory.void[m], MARINE_SPEED * observation.step_mul, route
        )
        if m >= observation.player.army:
            route.x = _NOWHERE
        count, route.count = route.count, 0
        for stop in route.stops[:count]:
            stop.id = memory.new_ids[stop.id]
            if stop.id >= 0 and shards[stop.id].claimant == _UNCLAIMED:
                shards[stop.id].routed, stop.reach = True, _planned_reach(shards[stop.id], memory)
                tsp.append(route, stop)
        tsp.tauten(route)
    stop = memory.rest.stops[0]
    for i in range(memory.count):
        if shards[i].claimant == _UNCLAIMED and not shards[i].routed:
            stop.x, stop.y, stop.id = shards[i].x + 0.5, shards[i].y + 0.5, i
            stop.reach = _planned_reach(shards[i], memory)
            tsp.insert(search.best, stop, search.legs)
    stops = search.best.routes[0].count + search.best.routes[1].count
    search.rng = memory.rng
    rounds = (
        _FIRST_ROUNDS[memory.nimble] * stops * stops // 400
        if afresh
        else _LATER_ROUNDS * stops // 20
    )
    tsp.improve(search, rounds // (_HURRY if memory.hurried else 1))
    memory.rng = search.rng


@helper
def _finish_by_way_of(memory: Record, route: Record, x: float, y: float) -> float:
    """The route's length if its next leg ends at (x, y), with a charge for each further call."""
    rest = memory.rest
    rest.x, rest.y, rest.count, rest.delay = x, y, 0, length(x - route.x, y - route.y)
    for stop in route.stops[: route.count]:
        if not _sweeps(memory.shards[stop.id], route.x, route.y, x, y):
            tsp.append(rest, stop)
    if rest.count == route.count:
        return np.inf
    tsp.tauten(rest)
    total = float(rest.finish)
    for stop in rest.stops[: rest.count]:
        total += (_CORNER_CHARGE if stop.corner else _STOP_CHARGE)[memory.nimble]
    return total


@helper
def _next_leg(memory: Record, route: Record, avoided: int) -> int:
    """The best target among the pixels round the route's next few corners."""
    first = route.stops[0]
    best, lowest, corners = target_at(first.x, first.y), np.inf, 0
    for i in range(route.count):
        stop = route.stops[i]
        if corners == 3 or not (stop.corner or i == route.count - 1):
            continue
        corners += 1
        for around in range(9):
            target = target_at(stop.at_x + around % 3 - 1, stop.at_y + around // 3 - 1)
            x, y = destination(*pixel_of(target))
            total = _finish_by_way_of(memory, route, x, y)
            if total < lowest and target != avoided:
                best, lowest = target, total
    return best


@helper
def _order(observation: GameObservation, memory: Record, m: int) -> tuple[int, int, int]:
    """A move for marine m, or its selection if it is not selected."""
    routes, other = memory.search.best.routes, observation.marines[1 - m]
    queued = observation.available[_QUEUE + m] and not memory.void[m]
    if routes[m].count == 0:
        target = _waiting_place(memory, m)
    elif observation.marines[m].selected:
        # A click on the other marine would be an order to follow it.
        target = _next_leg(memory, routes[m], target_at(other.x, other.y))
    else:
        target = 0
    return (_QUEUE if queued else _MOVE) + m, target, target


@helper
def _waiting_place(memory: Record, m: int) -> int:
    """A marine with nothing left to do gets ready for the next wave, in its own half."""
    routes = memory.search.best.routes
    other = routes[1 - m]
    other_x = other.stops[other.count - 1].at_x if other.count else other.x
    side = 1 if routes[m].x > other_x else -1
    return target_at(16 + side * _WAITING_OFFSET, 12)


@helper
def _slack(observation: GameObservation, memory: Record, m: int) -> float:
    """Steps until the marine needs its next order."""
    route = memory.search.best.routes[m]
    if m >= observation.player.army:
        return np.inf
    if route.count == 0:
        waiting = target_at(route.x, route.y) == _waiting_place(memory, m)
        return np.inf if waiting else 10 + route.delay
    return 0.0 if memory.void[m] else route.delay / (MARINE_SPEED * observation.step_mul)


@helper
def act(observation: GameObservation, memory: Record) -> tuple[int, int, int]:
    memory.nimble = observation.step_mul <= _NIMBLE_STEP_MUL
    new_wave = _match_shards(observation, memory)
    missed = _update_claims(observation, memory)
    _update_plan(observation, memory, new_wave or missed)
    routes = memory.search.best.routes
    if observation.marines[0].selected == observation.marines[1].selected:
        return _MOVE + int(routes[1].finish > routes[0].finish), 0, 0
    m = int(observation.marines[1].selected)
    own, other = _slack(observation, memory, m), _slack(observation, memory, 1 - m)
    has_room = memory.void[m] or observation.marines[m].orders < REMEMBERED_ORDERS
    can_order = has_room and own < _NOTICE[memory.nimble]
    # Serving the other first leaves this one without orders for three steps; the reverse, two.
    if can_order and (own <= other or other >= 2 or max(3 - own, 0) >= min(2 - other, 1)):
        return _order(observation, memory, m)
    if other < own:
        return _MOVE + 1 - m, 0, 0
    return _NO_OP, 0, 0


def routes(memory: Record) -> np.ndarray:
    """The plan as line segments [n, 2 ends, xy], for the viewer."""
    segments: list[tuple] = []
    for route in memory["search"]["best"]["routes"]:
        stops = route["stops"][: route["count"]]
        points = [(route["x"], route["y"]), *zip(stops["at_x"], stops["at_y"], strict=True)]
        segments += itertools.pairwise(points)
    return np.array(segments, np.float32).reshape(-1, 2, 2)
