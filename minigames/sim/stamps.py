"""Where a unit appears on the screen: for drawing it, clicking it and listing it."""

import math

from minigames.compiled import helper, inlined_helper
from minigames.records import Record
from minigames.sim.state import has_cell
from minigames.spec.geometry import to_screen
from minigames.units import NONE, OWN, STATS


@inlined_helper
def is_visible(game: Record, unit: Record) -> bool:
    if unit.kind == NONE or unit.hidden:
        return False
    if not game.fog or STATS[unit.kind].alliance == OWN:
        return True
    radius = STATS[unit.kind].radius  # A unit shows as soon as its edge is in sight.
    for x in (unit.x - radius, unit.x + radius):
        for y in (unit.y - radius, unit.y + radius):
            if has_cell(game.visible, x, y):
                return True
    return False


@inlined_helper
def is_on_screen(view: Record, unit: Record) -> bool:
    radius, half_width = STATS[unit.kind].radius, view.width / 2
    half_height = half_width * view.rows / view.columns
    return (
        abs(unit.x - view.x) < half_width + radius and abs(unit.y - view.y) < half_height + radius
    )


@helper
def stamp(column: float, row: float, radius: float) -> tuple[int, int, int]:
    """Left, top and diameter of a disc, all snapped to whole pixels as the game snaps them."""
    diameter = max(1, math.floor(2 * radius + 0.5))
    return int(column - diameter / 2 + 0.5), int(row - diameter / 2 + 0.5), diameter


@helper
def screen_stamp(view: Record, unit: Record) -> tuple[int, int, int]:
    column, row = to_screen(view, unit.x, unit.y)
    return stamp(column, row, STATS[unit.kind].radius * view.columns / view.width)


@helper
def covers(left: int, top: int, diameter: int, column: int, row: int) -> bool:
    dx, dy = 2 * (column - left) + 1 - diameter, 2 * (row - top) + 1 - diameter
    return dx * dx + dy * dy <= diameter * diameter
