"""How one client names units and places, given the cropping that it asked for."""

from typing import Any

import numpy as np

from minigames.spec.geometry import MAP_SIZE
from minigames.spec.maps import Map

TAG_BASE = 1 << 32  # pysc2 takes a small tag for a position in its unit list.


class Coordinates:
    """The simulator always draws the whole map, so a cropped minimap is cut from a larger one."""

    def __init__(self, spec: Map, options: Any) -> None:
        left, bottom, right, top = self.playable = tuple(map(round, spec.playable))
        # Raw positions count from (x, y), on a map of this width and height.
        self.x, self.y, self.width, self.height = 0, 0, MAP_SIZE, MAP_SIZE
        if options.raw_crop_to_playable_area:
            self.x, self.y, self.width, self.height = left, bottom, right - left, top - bottom

        size = options.feature_layer.minimap_resolution
        self.drawn_columns, self.drawn_rows = size.x, size.y
        self.columns, self.rows = slice(0, size.x), slice(0, size.y)  # Those that are sent.
        if options.feature_layer.crop_to_playable_area:
            scale = min(size.x / (right - left), size.y / (top - bottom))
            self.drawn_columns = self.drawn_rows = round(MAP_SIZE * scale)
            column, row = round(left * scale), round((MAP_SIZE - top) * scale)
            self.columns = slice(column, column + round((right - left) * scale))
            self.rows = slice(row, row + round((top - bottom) * scale))

    def to_world(self, point: Any) -> tuple[float, float]:
        return point.x + self.x, point.y + self.y

    def write_point(self, point: Any, x: float, y: float) -> None:
        point.x, point.y = x - self.x, y - self.y

    def crop(self, cells: np.ndarray) -> np.ndarray:
        """The part of a grid [y, x] of the map's cells that raw data covers."""
        return cells[self.y : self.y + self.height, self.x : self.x + self.width]


def cells_of(grid: np.ndarray) -> np.ndarray:
    """One of the simulator's grids of bits, as an array [y, x] of 0 and 1."""
    return np.unpackbits(grid.view(np.uint8), bitorder="little").reshape(MAP_SIZE, MAP_SIZE)
