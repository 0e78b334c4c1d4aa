"""Feature layers at any resolution, for the simulator's own frames and for the server's."""

import math
from collections.abc import Sequence

import numpy as np

from minigames.compiled import allocating_helper, compiled, helper
from minigames.records import Record, record
from minigames.sim.reports import PLAYER_ID, build_progress
from minigames.sim.selection import layer_of
from minigames.sim.stamps import covers, is_on_screen, is_visible, screen_stamp, stamp
from minigames.spec.geometry import (
    GROUND_BOTTOM,
    GROUND_LEFT,
    GROUND_RIGHT,
    GROUND_TOP,
    MAP_SIZE,
    from_minimap,
    from_screen,
    minimap_scale,
    to_minimap,
    to_screen,
)
from minigames.spec.interfaces import VARYING_MINIMAP, VARYING_SCREEN
from minigames.units import OWN, STATS

DRAWN_SCREEN, DRAWN_MINIMAP = VARYING_SCREEN, (*VARYING_MINIMAP, "unit_type")

# Where each layer lies in the array that is being drawn, or -1 if it is not wanted.
_PLACES = record(**dict.fromkeys((*DRAWN_SCREEN, "camera"), "i8"))
_GROUND_CELLS = (1 << GROUND_RIGHT) - (1 << GROUND_LEFT)


def layer_places(screen: Sequence[str], minimap: Sequence[str], cheat: bool = False) -> np.ndarray:
    """For `draw_layers`. Only with `cheat` does the game show units' types on the minimap."""
    places = np.full(2, -1, _PLACES)
    for image, (names, drawn) in enumerate(
        ((screen, DRAWN_SCREEN), (minimap, DRAWN_MINIMAP if cheat else VARYING_MINIMAP))
    ):
        for place, name in enumerate(names):
            if name in drawn:
                places[name][image] = place
    return places


@helper
def _bit_at(x: float) -> int:
    return 1 << int(x) if 0 <= x < MAP_SIZE else 0


@helper
def _draw_ground(
    game: Record, at: Record, layers: np.ndarray, row: int, y: float, bits: np.ndarray
) -> None:
    """One row of pixels, at height `y`. `bits` has the bit of each column's cell."""
    if not 0 <= y < MAP_SIZE:
        return
    visible, explored = game.visible[int(y)], game.explored[int(y)]
    if at.visibility_map >= 0 and visible | explored:
        line = layers[at.visibility_map, row]
        for column in range(len(line)):
            line[column] = (visible & bits[column] != 0) + (
                (visible | explored) & bits[column] != 0
            )
    if GROUND_BOTTOM <= y < GROUND_TOP:  # The map's static bounds, not the playable area.
        free = _GROUND_CELLS & ~game.blocked[int(y)]
        for place in (at.pathable, at.buildable):
            if place >= 0:
                line = layers[place, row]
                for column in range(len(line)):
                    line[column] = free & bits[column] != 0


@helper
def _put(layers: np.ndarray, place: int, row: int, column: int, value: int) -> None:
    if place >= 0:  # Unsigned indices spare Numba its test for negative ones.
        layers[place, np.uintp(row), np.uintp(column)] = value


@helper
def _draw_unit(
    unit: Record, at: Record, layers: np.ndarray, left: int, top: int, diameter: int
) -> None:
    stats = STATS[unit.kind]
    ratio = int(255 * unit.health / stats.health)
    progress = int(255 * build_progress(unit)) if unit.unbuilt else 0
    active = stats.alliance == OWN and unit.order_count + unit.queued > 0
    for row in range(max(top, 0), min(top + diameter, layers.shape[1])):
        for column in range(max(left, 0), min(left + diameter, layers.shape[2])):
            if covers(left, top, diameter, column, row):
                _put(layers, at.player_relative, row, column, int(stats.alliance))
                _put(layers, at.player_id, row, column, PLAYER_ID[stats.alliance])
                _put(layers, at.unit_type, row, column, int(stats.type_id))
                _put(layers, at.selected, row, column, int(unit.selected))
                _put(layers, at.unit_hit_points, row, column, int(unit.health))
                _put(layers, at.unit_hit_points_ratio, row, column, ratio)
                _put(layers, at.build_progress, row, column, progress)
                _put(layers, at.active, row, column, int(active))
                if at.unit_density >= 0:
                    layers[at.unit_density, row, column] += 1


@helper
def _draw_coverage(view: Record, unit: Record, layer: np.ndarray) -> None:
    """How much of each pixel the true disc covers, counted at 16 points."""
    x, y = to_screen(view, unit.x, unit.y)
    radius = STATS[unit.kind].radius * view.columns / view.width
    for row in range(max(int(y - radius), 0), min(int(y + radius) + 1, view.rows)):
        for column in range(max(int(x - radius), 0), min(int(x + radius) + 1, view.columns)):
            covered = 0
            for down in (0.125, 0.375, 0.625, 0.875):
                room = radius * radius - (row + down - y) ** 2
                covered += ((column + 0.125 - x) ** 2 <= room) + ((column + 0.375 - x) ** 2 <= room)
                covered += ((column + 0.625 - x) ** 2 <= room) + ((column + 0.875 - x) ** 2 <= room)
            layer[row, column] = min(layer[row, column] + covered, 255)


@allocating_helper
def _draw_screen(game: Record, units: np.ndarray, at: Record, layers: np.ndarray) -> None:
    view = game.camera
    bits = np.empty(view.columns, np.int64)
    layers.ravel()[:] = 0
    for column in range(view.columns):
        bits[column] = _bit_at(from_screen(view, column, 0)[0])
    for row in range(view.rows):
        _draw_ground(game, at, layers, row, from_screen(view, 0, row)[1], bits)
    for height in range(3):
        for unit in units[: game.used]:
            if (
                layer_of(unit.kind) == height
                and is_visible(game, unit)
                and is_on_screen(view, unit)
            ):
                left, top, diameter = screen_stamp(view, unit)
                _draw_unit(unit, at, layers, left, top, diameter)
                if at.unit_density_aa >= 0:
                    _draw_coverage(view, unit, layers[at.unit_density_aa])


@helper
def _draw_camera(view: Record, layer: np.ndarray) -> None:
    half_width, half_height = view.width / 2, view.width / 2 * view.rows / view.columns
    left, top = to_minimap(view, view.x - half_width, view.y + half_height)
    right, bottom = to_minimap(view, view.x + half_width, view.y - half_height)
    for row in range(max(math.floor(top), 0), min(math.floor(bottom), layer.shape[0])):
        for column in range(max(math.floor(left), 0), min(math.floor(right), layer.shape[1])):
            layer[row, column] = 1


@allocating_helper
def _draw_minimap(game: Record, units: np.ndarray, at: Record, layers: np.ndarray) -> None:
    view = game.camera
    bits = np.empty(view.minimap_columns, np.int64)
    layers.ravel()[:] = 0
    for column in range(view.minimap_columns):
        bits[column] = _bit_at(from_minimap(view, column, 0)[0])
    for row in range(view.minimap_rows):
        _draw_ground(game, at, layers, row, from_minimap(view, 0, row)[1], bits)
    if at.camera >= 0:
        _draw_camera(view, layers[at.camera])
    for height in range(3):
        for unit in units[: game.used]:
            if layer_of(unit.kind) == height and is_visible(game, unit):
                x, y = to_minimap(view, unit.x, unit.y)
                left, top, diameter = stamp(x, y, STATS[unit.kind].radius * minimap_scale(view))
                _draw_unit(unit, at, layers, left, top, diameter)


@compiled
def draw_layers(
    games: np.ndarray,
    units: np.ndarray,
    which: np.ndarray,
    places: np.ndarray,
    screens: np.ndarray,
    minimaps: np.ndarray,
) -> None:
    """Fills int16 arrays [B, layer, y, x], whose sizes are those in each game's view."""
    for g in range(len(games)):
        if which[g] and screens.shape[1] > 0:
            _draw_screen(games[g], units[g], places[0], screens[g])
        if which[g] and minimaps.shape[1] > 0:
            _draw_minimap(games[g], units[g], places[1], minimaps[g])
