"""Buildings' footprints on the grid of cells, and finding room to stand."""

import math

import numpy as np

from minigames.compiled import helper, inlined_helper
from minigames.records import Record
from minigames.sim import refusals
from minigames.sim.state import spawn
from minigames.spec.geometry import MAP_SIZE, clamp, length
from minigames.units import COMMAND_CENTER, FIELD, GEYSER, STATS

_STANDOFF = 0.375  # A worker's radius.
_RESOURCE_CLEARANCE = 3


@inlined_helper
def is_blocked(game: Record, x: float, y: float) -> bool:
    """For a point on the map."""
    return game.blocked[int(y) & (MAP_SIZE - 1)] >> int(x) & 1 == 1


@inlined_helper
def is_open(game: Record, x: float, y: float) -> bool:
    inside = game.left <= x <= game.right and game.bottom <= y <= game.top
    return inside and not is_blocked(game, x, y)


@helper
def _corner(kind: int) -> float:
    """A Command Center's corners are round enough to walk on."""
    return 1.0 if kind == COMMAND_CENTER else 0.0


@helper
def block_footprints(game: Record, units: np.ndarray) -> None:
    """Redraws the blocked cells, and has every walker plan its way again."""
    for row in range(len(game.blocked)):
        game.blocked[row] = 0
    for unit in units[: game.used]:
        unit.planned_x = 0
        width, height = STATS[unit.kind].width, STATS[unit.kind].height
        for row in range(height):
            cut = int(_corner(unit.kind)) if row in (0, height - 1) else 0
            cells = ((1 << (width - 2 * cut)) - 1) << (int(unit.x - width / 2) + cut)
            game.blocked[int(unit.y - height / 2) + row] |= cells


@helper
def snap(kind: int, x: float, y: float) -> tuple[float, float]:
    """The nearest centre that puts the footprint on whole cells."""
    half = STATS[kind].width / 2
    return math.floor(x - half + 0.5) + half, math.floor(y - half + 0.5) + half


@helper
def footprint_refusal(game: Record, units: np.ndarray, kind: int, x: float, y: float) -> int:
    """A building may overhang the playable area, if its centre is inside."""
    if not (game.left <= x <= game.right and game.bottom <= y <= game.top):
        return refusals.CANNOT_PLACE
    half, refusal = STATS[kind].width / 2, refusals.ACCEPTED
    for other in units[: game.used]:
        stats = STATS[other.kind]
        across = abs(other.x - x) - half - stats.width / 2
        down = abs(other.y - y) - half - stats.height / 2
        if stats.width > 0 and across < 0 and down < 0:
            return refusals.CANNOT_PLACE
        crowds = max(across, down) < _RESOURCE_CLEARANCE and min(across, down) < 2
        if crowds and kind == COMMAND_CENTER and other.kind in (FIELD, GEYSER):
            refusal = refusals.TOO_NEAR_RESOURCES
    return refusal


@inlined_helper
def _beside(kind: int, x: float, y: float, from_x: float, from_y: float) -> tuple[float, float]:
    corner = _corner(kind)
    half_x, half_y = STATS[kind].width / 2 - corner, STATS[kind].height / 2 - corner
    edge_x, edge_y = clamp(from_x, x - half_x, x + half_x), clamp(from_y, y - half_y, y + half_y)
    share = min((corner + _STANDOFF) / max(length(from_x - edge_x, from_y - edge_y), 1e-6), 1.0)
    return edge_x + (from_x - edge_x) * share, edge_y + (from_y - edge_y) * share


@inlined_helper
def doorstep(game: Record, worker: Record, kind: int, x: float, y: float) -> tuple[float, float]:
    """The nearest open spot at which a worker touches a footprint at (x, y)."""
    best_x, best_y = _beside(kind, x, y, worker.x + 0.0, worker.y + 0.0)
    if is_open(game, best_x, best_y):
        return best_x, best_y
    return _other_doorstep(game, worker, kind, x, y, best_x, best_y)


@helper
def _other_doorstep(
    game: Record, worker: Record, kind: int, x: float, y: float, best_x: float, best_y: float
) -> tuple[float, float]:
    """Tries a spot by each cell in and round the footprint. If none is open, `best` stands."""
    nearest, width, height = np.inf, STATS[kind].width, STATS[kind].height
    for row in range(height + 2):
        for column in range(width + 2):
            cell_x, cell_y = x + column - (width + 1) / 2, y + row - (height + 1) / 2
            # A spot lies within a cell of its cell's centre, so most can be ruled out cheaply.
            if (cell_x - worker.x) ** 2 + (cell_y - worker.y) ** 2 > (nearest + 1) ** 2:
                continue
            spot_x, spot_y = _beside(kind, x, y, cell_x, cell_y)
            if is_open(game, spot_x, spot_y):
                apart = length(spot_x - worker.x, spot_y - worker.y)
                if apart < nearest:
                    nearest, best_x, best_y = apart, spot_x, spot_y
    return best_x, best_y


@helper
def _is_vacant(game: Record, units: np.ndarray, x: float, y: float) -> bool:
    for i in range(game.mobile_count):
        other = units[game.mobile[i]]
        if (other.x - x) ** 2 + (other.y - y) ** 2 < 0.74**2 and not other.ghost:
            return False
    return True


@helper
def spawn_around(
    game: Record, units: np.ndarray, kind: int, x: float, y: float, clear: float
) -> int:
    """Spawns at the first vacant spot on rings from `clear` outward, each tried from the south."""
    for ring in range(40):
        radius = clear + 0.76 * ring
        spots = max(int(math.tau * radius / 0.76), 1)
        for spot in range(spots):
            angle = (spot + 1) // 2 * (1 if spot % 2 else -1) * math.tau / spots
            spot_x, spot_y = x + radius * math.sin(angle), y - radius * math.cos(angle)
            if is_open(game, spot_x, spot_y) and _is_vacant(game, units, spot_x, spot_y):
                return spawn(game, units, kind, spot_x, spot_y)
    return spawn(game, units, kind, x, y)
