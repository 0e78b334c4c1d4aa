"""Walking, and keeping units from overlapping."""

import math

import numpy as np

from minigames.compiled import helper, inlined_helper
from minigames.records import Record
from minigames.sim.state import place
from minigames.sim.stats import speed_of
from minigames.spec import rng
from minigames.spec.geometry import length
from minigames.units import LOOPS_PER_SECOND, SCV, STATS

_SCV_ACCELERATION = 2.5 / LOOPS_PER_SECOND**2  # Every other unit is at full speed at once.
_CROWDED_ARRIVAL = 0.8  # This near its goal, a unit that touches another has arrived.
_TOLERATED_OVERLAP = 0.02  # Lets a crowd come to rest.
_MAX_PUSH = 0.2  # In one loop.


@inlined_helper
def walk(game: Record, unit: Record, x: float, y: float) -> bool:
    """Takes one loop's stride toward a point, and says whether the unit has arrived."""
    unit.goal_x, unit.goal_y = x, y
    remaining = length(x - unit.x, y - unit.y)
    if remaining < 1e-4 or (unit.bumped and remaining < _CROWDED_ARRIVAL):
        return True
    stride = speed_of(game, unit.kind)
    if unit.kind == SCV:
        braking = math.sqrt(2 * _SCV_ACCELERATION * remaining)
        stride = min(stride, unit.speed + _SCV_ACCELERATION, braking)
    leg = remaining
    if unit.detour:
        x, y = unit.way_x, unit.way_y
        leg = max(length(x - unit.x, y - unit.y), 1e-4)
    unit.facing_x, unit.facing_y = (x - unit.x) / leg, (y - unit.y) / leg
    unit.speed, unit.from_x, unit.from_y = stride, unit.x, unit.y
    unit.walking = unit.moved = True
    if stride >= leg:
        place(game, unit, x, y)
        return not unit.detour
    place(game, unit, unit.x + unit.facing_x * stride, unit.y + unit.facing_y * stride)
    return False


@helper
def _share_of_push(unit: Record, other: Record) -> float:
    """How much of an overlap `unit` gives way for. Walkers push idle allies and nobody else."""
    if unit.walking != other.walking:
        still = other if unit.walking else unit
        yields = not still.firm and STATS[unit.kind].alliance == STATS[other.kind].alliance
        return 1.0 if unit.walking != yields else 0.0
    if unit.firm != other.firm:
        return 0.0 if unit.firm else 1.0
    return 0.5


@helper
def _shove(
    game: Record, unit: Record, other: Record, away_x: float, away_y: float, amount: float
) -> None:
    """Moves a unit out of an overlap. A walker also slides round a unit that is in its way."""
    dx, dy = away_x * amount, away_y * amount
    same_way = other.walking and unit.facing_x * other.facing_x + unit.facing_y * other.facing_y > 0
    if unit.walking and not same_way:
        head_on = -(unit.facing_x * away_x + unit.facing_y * away_y)
        if head_on > 0:
            side = 1.0 if unit.facing_y * away_x - unit.facing_x * away_y >= 0 else -1.0
            slide = game.physics.slide * side * head_on * min(amount, unit.speed)
            dx, dy = dx - away_y * slide, dy + away_x * slide
    place(game, unit, unit.x + dx, unit.y + dy)
    unit.moved = True


@helper
def _keep_to_speed(unit: Record) -> None:
    """Pushes and slides turn a walker aside, but never take it further than its stride."""
    dx, dy = unit.x - unit.from_x, unit.y - unit.from_y
    travelled = length(dx, dy)
    if travelled > unit.speed:
        share = unit.speed / travelled
        unit.x, unit.y = unit.from_x + share * dx, unit.from_y + share * dy


@helper
def _part(game: Record, unit: Record, other: Record, overlap: float) -> None:
    dx, dy = float(unit.x - other.x), float(unit.y - other.y)
    if dx == 0 and dy == 0:
        dx, dy = rng.uniform(game, -1.0, 1.0), rng.uniform(game, -1.0, 1.0)
    apart = length(dx, dy)
    push, share = min(overlap, _MAX_PUSH), _share_of_push(unit, other)
    if share > 0:
        _shove(game, unit, other, dx / apart, dy / apart, push * share)
        unit.bumped = True
    if share < 1:
        _shove(game, other, unit, -dx / apart, -dy / apart, push * (1 - share))
        other.bumped = True


@inlined_helper
def separate(game: Record, units: np.ndarray) -> None:
    """Pushes overlapping units apart. Only a unit that has moved can have met another."""
    met = False
    for i in range(game.mobile_count):
        unit = units[game.mobile[i]]
        if unit.ghost | (not unit.moved):
            continue
        unit.moved = False
        radius = STATS[unit.kind].radius - _TOLERATED_OVERLAP
        for j in range(game.mobile_count):
            other = units[game.mobile[j]]
            squared = (unit.x - other.x) ** 2 + (unit.y - other.y) ** 2
            if squared < 1 and i != j and not other.ghost:
                overlap = radius + STATS[other.kind].radius - math.sqrt(squared)
                if overlap > 0:
                    _part(game, unit, other, overlap + _TOLERATED_OVERLAP)
                    met = True
    for i in range(game.mobile_count if met else 0):
        unit = units[game.mobile[i]]
        if unit.walking and unit.bumped:
            _keep_to_speed(unit)
