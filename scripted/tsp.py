"""Two open routes that between them pass within reach of every stop, the later ending soonest.

This is a close-enough, min-max travelling salesman problem. The search takes a few stops out, or
exchanges the routes' ends, puts the stops back where they cost least and pulls the routes taut.
"""

import math

import numpy as np

from minigames.compiled import helper
from minigames.records import Record, record
from minigames.spec import rng
from minigames.spec.geometry import length, nearest_on_segment

MAX_STOPS = 20

# A stop at (x, y) is visited at (at_x, at_y), within its reach. Routes turn only at `corner`s.
STOP = record(x="f4", y="f4", reach="f4", at_x="f4", at_y="f4", id="i4", corner="i4")
# A walker is free to leave (x, y) after `delay`, in units of length like `finish`.
ROUTE = record(x="f4", y="f4", delay="f4", finish="f4", count="i4", stops=(STOP, (MAX_STOPS,)))
PLAN = record(routes=(ROUTE, (2,)))
SEARCH = record(rng="u8", best=PLAN, current=PLAN, trial=PLAN, loose=ROUTE)

_EARLIER_WEIGHT = 0.1  # Shortening the earlier route makes room to relieve the later one.
_START_TEMPERATURE = 0.03  # As a share of the cost.


@helper
def touch(stop: Record, x0: float, y0: float, x1: float, y1: float) -> tuple[float, float, bool]:
    """Where to visit a stop between two points, and whether that is a detour."""
    x, y = nearest_on_segment(stop.x, stop.y, x0, y0, x1, y1)
    squared = (x - stop.x) ** 2 + (y - stop.y) ** 2
    if squared <= stop.reach**2 and stop.reach > 0:
        return x, y, False
    share = stop.reach / math.sqrt(squared + 1e-12)
    return stop.x + (x - stop.x) * share, stop.y + (y - stop.y) * share, True


@helper
def tauten(route: Record) -> None:
    """Moves each visit toward the line from the one before to the next corner. Sets `finish`."""
    x, y, total, ahead = float(route.x), float(route.y), float(route.delay), 0
    stops, last = route.stops, route.count - 1
    for i in range(route.count):
        while ahead < last and (ahead <= i or not stops[ahead].corner):
            ahead += 1
        to_x, to_y = (float(stops[ahead].at_x), float(stops[ahead].at_y)) if i < last else (x, y)
        at_x, at_y, stops[i].corner = touch(stops[i], x, y, to_x, to_y)
        total += length(at_x - x, at_y - y)
        stops[i].at_x, stops[i].at_y = x, y = at_x, at_y
    route.finish = total


@helper
def _blend(finish: float, other: float) -> float:
    return max(finish, other) + _EARLIER_WEIGHT * min(finish, other)


@helper
def cost(plan: Record) -> float:
    return _blend(plan.routes[0].finish, plan.routes[1].finish)


@helper
def append(route: Record, stop: Record) -> None:
    route.stops[route.count] = stop
    route.count += 1


@helper
def insert(plan: Record, stop: Record) -> None:
    """Adds a stop where it raises the cost least."""
    lowest, best_side, best_place, best_extra = np.inf, 0, 0, 0.0
    for side in range(2):
        route = plan.routes[side]
        x0, y0 = float(route.x), float(route.y)
        for i in range(route.count + 1):
            x1, y1 = x0, y0
            if i < route.count:
                x1, y1 = route.stops[i].at_x, route.stops[i].at_y
            x, y, corner = touch(stop, x0, y0, x1, y1)
            extra = length(x - x0, y - y0)
            if i < route.count:
                extra += length(x1 - x, y1 - y) - length(x1 - x0, y1 - y0)
            total = _blend(route.finish + extra, plan.routes[1 - side].finish)
            if total < lowest:
                lowest, best_side, best_place, best_extra = total, side, i, extra
                stop.at_x, stop.at_y, stop.corner = x, y, corner
            x0, y0 = x1, y1
    route = plan.routes[best_side]
    for i in range(route.count, best_place, -1):
        route.stops[i] = route.stops[i - 1]
    route.stops[best_place] = stop
    route.count += 1
    route.finish += best_extra


@helper
def _reverse(route: Record, first: int, last: int, spare: Record) -> None:
    for step in range((last - first + 1) // 2):
        spare.stops[0] = route.stops[first + step]
        route.stops[first + step] = route.stops[last - step]
        route.stops[last - step] = spare.stops[0]


@helper
def _rewire(search: Record) -> None:
    """Gives each route the other's end, or turns part of one round."""
    side = rng.below(search, 2)
    one, other = search.trial.routes[side], search.trial.routes[1 - side]
    cut = rng.below(search, one.count + 1)
    if rng.random(search) < 0.6:
        old_one, old_other = search.current.routes[side], search.current.routes[1 - side]
        one.count, other.count = cut, rng.below(search, other.count + 1)
        for stop in old_other.stops[other.count : old_other.count]:
            append(one, stop)
        for stop in old_one.stops[cut : old_one.count]:
            append(other, stop)
    if rng.random(search) < 0.6:
        last = (
            one.count - 1 if rng.random(search) < 0.5 else cut + rng.below(search, one.count - cut)
        )
        _reverse(one, cut, min(last, one.count - 1), search.loose)


@helper
def _loosen(search: Record) -> None:
    """Takes out the stops round a random one, and now and then others."""
    routes, loose = search.trial.routes, search.loose
    pick = rng.below(search, routes[0].count + routes[1].count)
    side = int(pick >= routes[0].count)
    centre = routes[side].stops[pick - side * routes[0].count]
    x, y, radius = centre.x, centre.y, rng.uniform(search, 1.0, 8.0)
    loose.count = 0
    for route in routes:
        count, route.count = route.count, 0
        for stop in route.stops[:count]:
            taken = (stop.x - x) ** 2 + (stop.y - y) ** 2 < radius**2 or rng.random(search) < 0.08
            append(loose if taken else route, stop)
        tauten(route)


@helper
def improve(search: Record, rounds: int, heat: float) -> None:
    """Anneals `search.best`, which never gets worse. With no `heat` it only climbs."""
    if search.best.routes[0].count + search.best.routes[1].count == 0:
        return
    search.current = search.best
    loose = search.loose
    for done in range(rounds):
        search.trial = search.current
        if rng.random(search) < 0.5:
            _rewire(search)
        _loosen(search)
        while loose.count > 0:
            pick = rng.below(search, loose.count)
            insert(search.trial, loose.stops[pick])
            loose.count -= 1
            loose.stops[pick] = loose.stops[loose.count]
        for route in search.trial.routes:
            tauten(route)
            tauten(route)
        temperature = heat * _START_TEMPERATURE * (1 - done / rounds)
        allowance = 1 - temperature * math.log(1 - rng.random(search))
        if cost(search.trial) < cost(search.current) * allowance:
            search.current = search.trial
            if cost(search.trial) < cost(search.best):
                search.best = search.trial
