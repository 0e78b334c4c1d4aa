"""Getting round buildings: a walker whose line is blocked heads for a waypoint instead."""

import math

import numpy as np

from minigames.compiled import allocating_helper, helper, inlined_helper
from minigames.records import Record
from minigames.sim.ground import is_blocked, is_open
from minigames.sim.state import has_cell
from minigames.spec.geometry import MAP_SIZE, clamp, length

_ROW_BITS = MAP_SIZE.bit_length() - 1
_SAMPLE_SPACING = 0.2
_GOAL_DRIFT = 0.5  # A goal that moves further than this is planned for again.
_GOAL_REACH = 3  # Cells: from the middle of the widest building to the ground beside it.


@helper
def _is_clear(game: Record, unit: Record, x: float, y: float) -> bool:
    samples = int(length(x - unit.x, y - unit.y) / _SAMPLE_SPACING) + 1
    for sample in range(1, samples + 1):
        share = sample / samples
        if is_blocked(game, unit.x + (x - unit.x) * share, unit.y + (y - unit.y) * share):
            return False
    return True


@helper
def _centre(cell: int) -> tuple[float, float]:
    return (cell & MAP_SIZE - 1) + 0.5, (cell >> _ROW_BITS) + 0.5


@allocating_helper
def _open_cells(game: Record) -> np.ndarray:
    """A grid of bits, for the cells whose centres are in the playable area and not blocked."""
    inside = (1 << int(game.right + 0.5)) - (1 << math.ceil(game.left - 0.5))
    cells = np.zeros(MAP_SIZE, np.int64)
    for row in range(math.ceil(game.bottom - 0.5), int(game.top + 0.5)):
        cells[row] = inside & ~game.blocked[row]
    return cells


@helper
def _from_goal(unit: Record, x: float, y: float) -> float:
    return max(abs(x - unit.goal_x), abs(y - unit.goal_y))


@helper
def _best_possible(unit: Record, open_cells: np.ndarray) -> float:
    """No open cell is nearer the goal than this, so a search that gets so near can stop."""
    nearest = _GOAL_REACH + 0.5
    for row in range(int(unit.goal_y) - _GOAL_REACH, int(unit.goal_y) + _GOAL_REACH + 1):
        for column in range(int(unit.goal_x) - _GOAL_REACH, int(unit.goal_x) + _GOAL_REACH + 1):
            if has_cell(open_cells, column, row):
                nearest = min(nearest, _from_goal(unit, column + 0.5, row + 0.5))
    return nearest


@allocating_helper
def _plan_detour(game: Record, unit: Record) -> None:
    """Searches the cells breadth first, for the goal or the nearest that can be reached."""
    came_from = np.empty(MAP_SIZE * MAP_SIZE, np.int16)
    frontier = np.empty(MAP_SIZE * MAP_SIZE, np.int16)
    unseen = _open_cells(game)
    enough = 0.5 if has_cell(unseen, unit.goal_x, unit.goal_y) else _best_possible(unit, unseen)
    start = best = frontier[0] = int(unit.y) * MAP_SIZE + int(unit.x)
    came_from[start], done, count, nearest = start, 0, 1, np.inf
    unseen[start // MAP_SIZE] &= ~(1 << start % MAP_SIZE)
    while done < count and nearest > enough:
        cell = int(frontier[done])
        done += 1
        apart = _from_goal(unit, *_centre(cell))
        if apart < nearest:
            nearest, best = apart, cell
        for neighbour in (cell + 1, cell - 1, cell + MAP_SIZE, cell - MAP_SIZE):
            # With no branch to mispredict: a cell that is not new is written over by the next.
            row, column = neighbour >> _ROW_BITS & MAP_SIZE - 1, neighbour & MAP_SIZE - 1
            is_new = unseen[row] >> column & 1
            unseen[row] ^= is_new << column
            came_from[np.uintp(neighbour * is_new)], frontier[np.uintp(count)] = cell, neighbour
            count += is_new
    unit.stuck = best == start
    while came_from[best] != start and not _is_clear(game, unit, *_centre(best)):
        best = came_from[best]
    unit.way_x, unit.way_y = _centre(best)


@helper
def _step_off(game: Record, unit: Record) -> None:
    """Moves a unit that was pushed into a building, or built over, to the nearest open spot."""
    nearest, best_x, best_y = np.inf, unit.x + 0.0, unit.y + 0.0
    for reach in range(1, MAP_SIZE // 2):
        for row in range(int(unit.y) - reach, int(unit.y) + reach + 1):
            for column in range(int(unit.x) - reach, int(unit.x) + reach + 1):
                x, y = (
                    clamp(unit.x, column + 0.02, column + 0.98),
                    clamp(unit.y, row + 0.02, row + 0.98),
                )
                if is_open(game, x, y) and length(x - unit.x, y - unit.y) < nearest:
                    nearest, best_x, best_y = length(x - unit.x, y - unit.y), x, y
        if nearest <= reach:
            break
    unit.x, unit.y, unit.planned_x = best_x, best_y, 0


@inlined_helper
def steer(game: Record, unit: Record) -> None:
    # A new building clears `planned_x`. Otherwise, only a unit that has moved can be inside one.
    if not (unit.walking or unit.bumped or unit.planned_x == 0):
        return
    if is_blocked(game, unit.x, unit.y):
        _step_off(game, unit)
    if not unit.walking:
        return
    drift = abs(unit.goal_x - unit.planned_x) + abs(unit.goal_y - unit.planned_y)
    at_waypoint = (
        unit.detour and not unit.stuck and length(unit.way_x - unit.x, unit.way_y - unit.y) < 0.3
    )
    if drift > _GOAL_DRIFT or at_waypoint:
        unit.planned_x, unit.planned_y, unit.stuck = unit.goal_x, unit.goal_y, False
        unit.detour = not _is_clear(game, unit, unit.goal_x + 0.0, unit.goal_y + 0.0)
        if unit.detour:
            _plan_detour(game, unit)
