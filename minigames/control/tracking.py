"""Tells two marines apart, and estimates where each stands within its pixel.

The unit list has no tags and only whole pixels. So each marine is walked along the orders that it
was given, matched to the list by that prediction and its selection, and pulled into its pixel.
"""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.spec import functions as fn
from minigames.spec.action_tables import MARINE_0, MARINE_1
from minigames.spec.geometry import PIXELS_PER_UNIT, clamp, length
from minigames.units import MARINE, UNIT_TYPES

MARINE_SPEED = UNIT_TYPES[MARINE].speed * PIXELS_PER_UNIT  # Pixels a loop.
REMEMBERED_ORDERS = 2

# What it costs, in squared pixels, to match a marine to a unit whose selection is not as expected.
_CERTAIN, _LIKELY, _UNKNOWN = 1e4, 1.0, 0.01
_is_selection = helper(fn.is_selection)

# The playable area in pixels, to which the game clamps a target.
_LEFT = _TOP = PIXELS_PER_UNIT
_RIGHT, _BOTTOM = 23 * PIXELS_PER_UNIT, 17 * PIXELS_PER_UNIT


@helper
def destination(x: int, y: int) -> tuple[float, float]:
    """Where a marine ends up that is sent to a pixel."""
    return clamp(x + 0.5, _LEFT, _RIGHT), clamp(y + 0.5, _TOP, _BOTTOM)


@helper
def path_of(marine: Record) -> tuple[float, float, float, float]:
    """The two corners of the way ahead. A corner that no order gives repeats the point before."""
    x0, y0 = (marine.x0, marine.y0) if marine.orders > 0 else (marine.x, marine.y)
    x1, y1 = (marine.x1, marine.y1) if marine.orders > 1 else (x0, y0)
    return x0, y0, x1, y1


@helper
def remember_move(marine: Record, x: int, y: int, queued: bool) -> None:
    if queued and marine.orders > 0:
        marine.x1, marine.y1 = destination(x, y)
        marine.orders = 2
    else:
        marine.x0, marine.y0 = destination(x, y)
        marine.x1 = marine.y1 = marine.stale = 0
        marine.orders = 1


@helper
def _stride(marine: Record, x: float, y: float, loops: float) -> float:
    """Walks toward a point, and returns the loops left over."""
    needed = length(x - marine.x, y - marine.y) / MARINE_SPEED
    share = min(loops / max(needed, 1e-6), 1.0)
    marine.x += (x - marine.x) * share
    marine.y += (y - marine.y) * share
    return max(loops - np.ceil(needed), 0.0)


@helper
def _expect_selection(marine: Record, who: int, memory: Record) -> float:
    """Updates `selected` from the last call, and says how far to trust it.

    A click can miss. A box or the panel cannot, so whoever they select is the marine that was
    wanted, even if that exchanges two neighbours. Otherwise the pair could be clicked for ever.
    """
    if not _is_selection(memory.function):
        return _CERTAIN
    if memory.who != who:
        return _UNKNOWN
    marine.selected = 1
    return _LIKELY if memory.function == fn.SELECT_POINT else _CERTAIN


@helper
def _mismatch(marine: Record, seen: Record, trust: float) -> float:
    cost = (seen.x + 0.5 - marine.x) ** 2 + (seen.y + 0.5 - marine.y) ** 2
    cost += 4.0 * (seen.orders > marine.orders)
    return cost + trust * (seen.selected != marine.selected)


@helper
def _correct(marine: Record, seen: Record) -> None:
    marine.x, marine.y = clamp(marine.x, seen.x, seen.x + 1), clamp(marine.y, seen.y, seen.y + 1)
    marine.selected = seen.selected
    while marine.orders > seen.orders:
        marine.x0, marine.y0, marine.x1, marine.y1 = marine.x1, marine.y1, 0, 0
        marine.orders -= 1


@helper
def track(marines: np.ndarray, seen: np.ndarray, loops: int, memory: Record) -> tuple[int, int]:
    """Updates both MARINE_ESTIMATEs from the marines `seen`, and says which two they are.

    `loops` have passed since the last frame: 0 in a new episode. A variation's lone marine is both.
    """
    for i in range(2):
        marine, start = marines[i], seen[min(i, len(seen) - 1)]
        if loops == 0:
            marine.x, marine.y, marine.selected = start.x + 0.5, start.y + 0.5, start.selected
            marine.orders = marine.stale = marine.x0 = marine.y0 = marine.x1 = marine.y1 = 0
        marine.last_x, marine.last_y = marine.x, marine.y
        x0, y0, x1, y1 = path_of(marine)
        _stride(marine, x1, y1, _stride(marine, x0, y0, float(loops)))
    first, second, lowest = 0, 0, np.inf
    trust_0 = _expect_selection(marines[0], MARINE_0, memory)
    trust_1 = _expect_selection(marines[1], MARINE_1, memory)
    for i in range(len(seen)):
        for j in range(len(seen)):
            if i != j:
                cost = _mismatch(marines[0], seen[i], trust_0)
                cost += _mismatch(marines[1], seen[j], trust_1)
                if cost < lowest:
                    first, second, lowest = i, j, cost
    _correct(marines[0], seen[first])
    _correct(marines[1], seen[second])
    marines[1].selected *= first != second
    return first, second
