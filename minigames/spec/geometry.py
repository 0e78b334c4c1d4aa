"""The one place that converts between world points, pixels (x, y) and targets.

World y points up and pixel y down. Layers are indexed [y, x]. A `view` is a VIEW record.
"""

import math

from minigames.compiled import helper
from minigames.records import SIZE, Record, record

MAP_SIZE = 64
GROUND_LEFT, GROUND_BOTTOM, GROUND_RIGHT, GROUND_TOP = 10, 8, 54, 44  # Round every playable area.
CAMERA_WIDTH = 24
PIXELS_PER_UNIT = SIZE / CAMERA_WIDTH

VIEW = record(
    x="f4", y="f4", width="f4", columns="i4", rows="i4", minimap_columns="i4", minimap_rows="i4"
)


@helper
def to_screen(view: Record, x: float, y: float) -> tuple[float, float]:
    """Fractional pixels. The operations are in pysc2's order, so that both round alike."""
    scale = view.columns / (view.width + 0.0)
    column = (x + 0.0 - view.x) * scale + view.columns / 2
    row = ((MAP_SIZE - (y + 0.0)) - (MAP_SIZE - (view.y + 0.0))) * scale + view.rows / 2
    return column, row


@helper
def from_screen(view: Record, column: int, row: int) -> tuple[float, float]:
    """The world point at a pixel's centre, which is what a click means."""
    size = view.width / view.columns
    return (
        view.x + (column + 0.5 - view.columns / 2) * size,
        view.y - (row + 0.5 - view.rows / 2) * size,
    )


@helper
def minimap_scale(view: Record) -> float:
    return min(view.minimap_columns, view.minimap_rows) / MAP_SIZE


@helper
def to_minimap(view: Record, x: float, y: float) -> tuple[float, float]:
    return x * minimap_scale(view), (MAP_SIZE - y) * minimap_scale(view)


@helper
def from_minimap(view: Record, column: int, row: int) -> tuple[float, float]:
    return (column + 0.5) / minimap_scale(view), MAP_SIZE - (row + 0.5) / minimap_scale(view)


@helper
def fixed_screen_target(camera: tuple[float, float], x: float, y: float) -> int:
    """The action target for a world point, on a map whose camera is locked."""
    return target_at(
        SIZE / 2 + (x - camera[0]) * PIXELS_PER_UNIT, SIZE / 2 - (y - camera[1]) * PIXELS_PER_UNIT
    )


@helper
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@helper
def target_at(x: float, y: float) -> int:
    """The action target for the pixel that holds (x, y), or the nearest one on the grid."""
    return SIZE * int(clamp(y, 0, SIZE - 1)) + int(clamp(x, 0, SIZE - 1))


@helper
def pixel_of(target: int) -> tuple[int, int]:
    return target % SIZE, target // SIZE


@helper
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@helper
def nearest_on_segment(
    x: float, y: float, x0: float, y0: float, x1: float, y1: float
) -> tuple[float, float]:
    dx, dy = x1 - x0, y1 - y0
    along = clamp(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy + 1e-9), 0.0, 1.0)
    return x0 + along * dx, y0 + along * dy


@helper
def distance_to_segment(x: float, y: float, x0: float, y0: float, x1: float, y1: float) -> float:
    near_x, near_y = nearest_on_segment(x, y, x0, y0, x1, y1)
    return length(near_x - x, near_y - y)
