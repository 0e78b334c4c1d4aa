"""Two open routes that between them pass within reach of every stop, the later ending soonest.

This is a close-enough, min-max travelling salesman problem. Each round of the search may exchange
the routes' ends. It then takes out the stops in a random circle, puts them back in a random order
where they cost least, and pulls the routes taut. The result is kept if it is better.
"""

import math

import numpy as np

from minigames.compiled import helper, inlined_helper
from minigames.records import Record, record
from minigames.spec import rng
from minigames.spec.geometry import length

MAX_STOPS = 20

# A stop at (x, y) is visited at (at_x, at_y), within its reach. Routes turn only at `corner`s.
STOP = record(x="f4", y="f4", reach="f4", at_x="f4", at_y="f4", id="i4", corner="i4")
# A walker is free to leave (x, y) after `delay`, in units of length like `finish`.
ROUTE = record(x="f4", y="f4", delay="f4", finish="f4", count="i4", stops=(STOP, (MAX_STOPS,)))
PLAN = record(routes=(ROUTE, (2,)))
# The legs that a new stop could split, and the `extra` length that it would add to each. A route's
# end counts as a leg with no way `onward`. Columns let the processor price several legs at once.
_MAX_LEGS = 24  # At least MAX_STOPS + 1, and a multiple of the eight numbers in a vector.
_LEGS = record(**dict.fromkeys(("x0", "y0", "x1", "y1", "onward", "extra"), ("f4", (_MAX_LEGS,))))
SEARCH = record(rng="u8", best=PLAN, trial=PLAN, loose=ROUTE, legs=_LEGS)

_EARLIER_WEIGHT = 0.1  # Shortening the earlier route makes room to relieve the later one.
_LARGEST_RADIUS = 24.0  # A few large rebuilds find better routes than many small ones.
# Before each of two tautenings: a trial that costs this many times the best cannot catch up.
_HOPELESS = (1.25, 1.03)
_ZERO, _ONE, _TINY = np.array([0, 1, 1e-9], np.float32)  # Plain floats would halve the vectors.


@inlined_helper
def touch(stop: Record, x0: float, y0: float, x1: float, y1: float) -> tuple[float, float, bool]:
    """Where to visit a stop between two points, and whether that is a detour."""
    dx, dy = x1 - x0, y1 - y0
    along = ((stop.x - x0) * dx + (stop.y - y0) * dy) / (dx * dx + dy * dy + _TINY)
    along = min(max(along, _ZERO), _ONE)
    off_x, off_y = x0 - stop.x + along * dx, y0 - stop.y + along * dy
    apart = math.sqrt(off_x * off_x + off_y * off_y + _TINY)
    share = min(stop.reach / apart, _ONE)
    return stop.x + off_x * share, stop.y + off_y * share, apart > stop.reach


@helper
def tauten(route: Record) -> None:
    """Moves each visit toward the line from the one before to the next corner. Sets `finish`."""
    x, y, total, ahead = route.x, route.y, route.delay, 0
    stops, last = route.stops, route.count - 1
    for i in range(route.count):
        while ahead < last and (ahead <= i or not stops[ahead].corner):
            ahead += 1
        to_x, to_y = (stops[ahead].at_x, stops[ahead].at_y) if i < last else (x, y)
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


@inlined_helper
def _price_legs(plan: Record, stop: Record, legs: Record) -> None:
    """Lists the first route's legs and then the second's, each with the stop's `extra` length."""
    leg = 0
    for route in plan.routes:
        x, y = route.x, route.y
        for i in range(route.count + 1):
            legs.x0[leg], legs.y0[leg], legs.onward[leg] = x, y, i < route.count
            if i < route.count:
                x, y = route.stops[i].at_x, route.stops[i].at_y
            legs.x1[leg], legs.y1[leg] = x, y
            leg += 1
    for leg in range(_MAX_LEGS):
        x0, y0, x1, y1 = legs.x0[leg], legs.y0[leg], legs.x1[leg], legs.y1[leg]
        x, y, _ = touch(stop, x0, y0, x1, y1)
        onward = length(x1 - x, y1 - y) - length(x1 - x0, y1 - y0)
        legs.extra[leg] = length(x - x0, y - y0) + legs.onward[leg] * onward


@helper
def insert(plan: Record, stop: Record, legs: Record) -> None:
    """Adds a stop where it raises the cost least. `legs` is space to work in."""
    _price_legs(plan, stop, legs)
    lowest, best_side, best_place, leg, first = np.inf, 0, 0, 0, 0
    for side in range(2):
        route = plan.routes[side]
        least, place = legs.extra[first], 0
        for i in range(route.count + 1):
            place = i if legs.extra[first + i] < least else place
            least = min(least, legs.extra[first + i])
        total = _blend(route.finish + least, plan.routes[1 - side].finish)
        if total < lowest:
            lowest, best_side, best_place, leg = total, side, place, first + place
        first += route.count + 1
    visit = touch(stop, legs.x0[leg], legs.y0[leg], legs.x1[leg], legs.y1[leg])
    stop.at_x, stop.at_y, stop.corner = visit
    route = plan.routes[best_side]
    for i in range(route.count, best_place, -1):
        route.stops[i] = route.stops[i - 1]
    route.stops[best_place] = stop
    route.count += 1
    route.finish += legs.extra[leg]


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
        old_one, old_other = search.best.routes[side], search.best.routes[1 - side]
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
    """Takes out the stops in a circle round a random one."""
    routes, loose = search.trial.routes, search.loose
    pick = rng.below(search, routes[0].count + routes[1].count)
    side = int(pick >= routes[0].count)
    centre = routes[side].stops[pick - side * routes[0].count]
    x, y, radius = centre.x, centre.y, rng.uniform(search, 1.0, _LARGEST_RADIUS)
    loose.count = 0
    for route in routes:
        count, route.count, route.finish = route.count, 0, route.delay
        at_x, at_y = route.x, route.y
        for stop in route.stops[:count]:
            if length(stop.x - x, stop.y - y) < radius:
                append(loose, stop)
            else:
                route.finish += length(stop.at_x - at_x, stop.at_y - at_y)
                at_x, at_y = stop.at_x, stop.at_y
                append(route, stop)


@helper
def improve(search: Record, rounds: int) -> None:
    """Searches from `search.best`, which never gets worse."""
    if search.best.routes[0].count + search.best.routes[1].count == 0:
        return
    loose = search.loose
    for _ in range(rounds):
        search.trial = search.best
        if rng.random(search) < 0.5:
            _rewire(search)
        _loosen(search)
        while loose.count > 0:
            pick = rng.below(search, loose.count)
            insert(search.trial, loose.stops[pick], search.legs)
            loose.count -= 1
            loose.stops[pick] = loose.stops[loose.count]
        for hopeless in _HOPELESS:
            if cost(search.trial) < hopeless * cost(search.best):
                for route in search.trial.routes:
                    tauten(route)
        if cost(search.trial) < cost(search.best):
            search.best = search.trial
