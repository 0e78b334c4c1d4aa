"""Feature layers at any resolution, for the simulator's own frames and for the server's."""

import math

import numpy as np

from minigames.compiled import compiled, helper
from minigames.records import MINIMAP_LAYERS, SCREEN_LAYERS, Record
from minigames.sim.frames import build_progress
from minigames.sim.selection import layer_of
from minigames.sim.stamps import covers, is_on_screen, is_visible, screen_stamp, stamp
from minigames.sim.state import has_cell
from minigames.spec.geometry import (
    GROUND_BOTTOM,
    GROUND_LEFT,
    GROUND_RIGHT,
    GROUND_TOP,
    from_minimap,
    from_screen,
    minimap_scale,
    to_minimap,
    to_screen,
)
from minigames.units import ENEMY, NEUTRAL, OWN, STATS

# An array is drawn with just the observation's layers, or with all of these.
_GROUND = ("pathable", "buildable")
ALL_SCREEN_LAYERS = (
    *SCREEN_LAYERS,
    "player_id",
    "unit_hit_points",
    "unit_density_aa",
    "build_progress",
    "active",
    *_GROUND,
)
ALL_MINIMAP_LAYERS = (*MINIMAP_LAYERS, "player_id", "unit_type", *_GROUND)

(_VISIBILITY, _RELATIVE, _TYPE, _SELECTED, _RATIO, _DENSITY) = range(6)
(_PLAYER, _HEALTH, _COVERAGE, _PROGRESS, _ACTIVE) = range(6, 11)
(_MINI_SELECTED, _MINI_CAMERA, _MINI_PLAYER, _MINI_TYPE) = range(2, 6)

PLAYER_ID = np.zeros(5, np.int16)  # By alliance.
PLAYER_ID[[OWN, ENEMY, NEUTRAL]] = 1, 2, 16


@helper
def _visibility(game: Record, x: float, y: float) -> int:
    if has_cell(game.visible, x, y):
        return 2
    return int(has_cell(game.explored, x, y))


@helper
def _draw_ground(
    game: Record, layers: np.ndarray, column: int, row: int, x: float, y: float
) -> None:
    """These two follow the map's static bounds, not the playable area."""
    inside = GROUND_LEFT <= x < GROUND_RIGHT and GROUND_BOTTOM <= y < GROUND_TOP
    free = inside and not has_cell(game.blocked, x, y)
    layers[-2, row, column] = layers[-1, row, column] = free


@helper
def _draw_coverage(view: Record, unit: Record, layer: np.ndarray) -> None:
    """How much of each pixel the true disc covers, counted at 16 points."""
    x, y = to_screen(view, unit.x, unit.y)
    radius = STATS[unit.kind].radius * view.columns / view.width
    for row in range(max(int(y - radius), 0), min(int(y + radius) + 1, view.rows)):
        for column in range(max(int(x - radius), 0), min(int(x + radius) + 1, view.columns)):
            covered = 0
            for point in range(16):
                dx, dy = column + (point % 4 + 0.5) / 4 - x, row + (point // 4 + 0.5) / 4 - y
                covered += dx * dx + dy * dy <= radius * radius
            layer[row, column] = min(layer[row, column] + covered, 255)


@helper
def _draw_unit(view: Record, unit: Record, layers: np.ndarray) -> None:
    stats, complete = STATS[unit.kind], len(layers) > len(SCREEN_LAYERS)
    left, top, diameter = screen_stamp(view, unit)
    for row in range(max(top, 0), min(top + diameter, view.rows)):
        for column in range(max(left, 0), min(left + diameter, view.columns)):
            if not covers(left, top, diameter, column, row):
                continue
            pixel = layers[:, row, column]
            pixel[_RELATIVE], pixel[_TYPE] = stats.alliance, stats.type_id
            pixel[_SELECTED], pixel[_RATIO] = unit.selected, int(255 * unit.health / stats.health)
            pixel[_DENSITY] += 1
            if complete:
                pixel[_PLAYER], pixel[_HEALTH] = PLAYER_ID[stats.alliance], int(unit.health)
                pixel[_PROGRESS] = int(255 * build_progress(unit)) if unit.unbuilt else 0
                pixel[_ACTIVE] = stats.alliance == OWN and unit.order_count + unit.queued > 0
    if complete:
        _draw_coverage(view, unit, layers[_COVERAGE])


@helper
def _draw_screen(game: Record, units: np.ndarray, layers: np.ndarray) -> None:
    view = game.camera
    for row in range(view.rows):
        for column in range(view.columns):
            x, y = from_screen(view, column, row)
            layers[_VISIBILITY, row, column] = _visibility(game, x, y)
            if len(layers) > len(SCREEN_LAYERS):
                _draw_ground(game, layers, column, row, x, y)
    for height in range(3):
        for unit in units[: game.used]:
            if (
                layer_of(unit.kind) == height
                and is_visible(game, unit)
                and is_on_screen(view, unit)
            ):
                _draw_unit(view, unit, layers)


@helper
def _draw_dot(view: Record, unit: Record, layers: np.ndarray) -> None:
    stats = STATS[unit.kind]
    x, y = to_minimap(view, unit.x, unit.y)
    left, top, diameter = stamp(x, y, stats.radius * minimap_scale(view))
    for row in range(max(top, 0), min(top + diameter, view.minimap_rows)):
        for column in range(max(left, 0), min(left + diameter, view.minimap_columns)):
            if covers(left, top, diameter, column, row):
                pixel = layers[:, row, column]
                pixel[_RELATIVE], pixel[_MINI_SELECTED] = stats.alliance, unit.selected
                if len(layers) > len(MINIMAP_LAYERS):
                    pixel[_MINI_PLAYER], pixel[_MINI_TYPE] = (
                        PLAYER_ID[stats.alliance],
                        stats.type_id,
                    )


@helper
def _draw_minimap(game: Record, units: np.ndarray, layers: np.ndarray) -> None:
    view = game.camera
    half_width, half_height = view.width / 2, view.width / 2 * view.rows / view.columns
    left, top = to_minimap(view, view.x - half_width, view.y + half_height)
    right, bottom = to_minimap(view, view.x + half_width, view.y - half_height)
    for row in range(view.minimap_rows):
        for column in range(view.minimap_columns):
            x, y = from_minimap(view, column, row)
            layers[_VISIBILITY, row, column] = _visibility(game, x, y)
            across = math.floor(left) <= column < math.floor(right)
            layers[_MINI_CAMERA, row, column] = across and math.floor(top) <= row < math.floor(
                bottom
            )
            if len(layers) > len(MINIMAP_LAYERS):
                _draw_ground(game, layers, column, row, x, y)
    for height in range(3):
        for unit in units[: game.used]:
            if layer_of(unit.kind) == height and is_visible(game, unit):
                _draw_dot(view, unit, layers)


@helper
def _clear(layers: np.ndarray) -> None:
    for i in range(layers.size):
        layers.flat[i] = 0


@compiled
def draw_layers(
    games: np.ndarray,
    units: np.ndarray,
    which: np.ndarray,
    screens: np.ndarray,
    minimaps: np.ndarray,
) -> None:
    """Fills int16 arrays [B, layer, y, x], whose sizes are those in each game's view."""
    for g in range(len(games)):
        if which[g] and screens.shape[1] > 0:
            _clear(screens[g])
            _draw_screen(games[g], units[g], screens[g])
        if which[g] and minimaps.shape[1] > 0:
            _clear(minimaps[g])
            _draw_minimap(games[g], units[g], minimaps[g])
