"""The units that a base action names: whether they are selected, and how to select them.

`seen` is one game's whole unit list, sorted.
"""

import numpy as np

from minigames.compiled import helper
from minigames.records import BUILDING, GATHERING, SIZE, Record
from minigames.spec import action_tables
from minigames.spec import functions as fn
from minigames.spec.geometry import clamp
from minigames.units import BARRACKS, COMMAND_CENTER, DEPOT, FIELD, MARINE, SCV, STATS

ABSENT, UNSELECTED, SELECTED = range(3)
_OVER_A_BUILDING = ((0, 0), (0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (-1, -1), (1, -1), (-1, 1))


@helper
def offers(memory: Record, function: int) -> bool:
    """Whether the latest frame does. pysc2 raises an error for any other call."""
    return memory.available & fn.BIT[function] != 0


@helper
def _unselected(memory: Record, function: int) -> int:
    """Units count as absent while the function that would select them is not on offer."""
    return UNSELECTED if offers(memory, function) else ABSENT


@helper
def _kind_of(who: int) -> int:
    return COMMAND_CENTER if who == action_tables.BASES else BARRACKS


@helper
def _has_finished(seen: np.ndarray, kind: int) -> bool:
    found = False
    for unit in seen:
        found |= unit.kind == kind and unit.progress == 100
    return found


@helper
def _is_the_selection(seen: np.ndarray, kind: int) -> bool:
    """Unfinished buildings of the kind may be in it or not: they take no orders."""
    matches = True
    for unit in seen:
        if unit.kind != kind or unit.progress == 100:
            matches &= unit.selected == (unit.kind == kind)
    return matches


@helper
def _count_selected(seen: np.ndarray) -> int:
    selected = 0
    for unit in seen:
        selected += unit.selected
    return selected


@helper
def _walks_on(unit: Record, x: int, y: int) -> bool:
    return STATS[unit.kind].speed > 0 and unit.x == x and unit.y == y


@helper
def _is_free_worker(unit: Record) -> bool:
    return unit.kind == SCV and unit.task != BUILDING


@helper
def _can_click_worker(seen: np.ndarray, worker: Record) -> bool:
    """Whether it is free, and a click on its pixel can select only a free SCV.

    On the left and top edges, a unit that is just off the screen could take the click.
    """
    if not (_is_free_worker(worker) and 0 < worker.x < SIZE and 0 < worker.y < SIZE):
        return False
    clear = True
    for unit in seen:
        if _walks_on(unit, worker.x, worker.y):
            clear &= _is_free_worker(unit)
    return clear


@helper
def _worker_status(who: int, player: Record, seen: np.ndarray, memory: Record) -> int:
    """An SCV counts as selected only until it has had a command, so each command takes another."""
    selected = fit = free = 0
    for unit in seen:
        is_free = _is_free_worker(unit) and (who == action_tables.WORKER or unit.orders == 0)
        selected += unit.selected
        fit += unit.selected * is_free
        free += is_free
    if selected == 0 and memory.selected_idle and not memory.commanded and player.idle_workers:
        return SELECTED  # They stand off the screen.
    if who == action_tables.IDLE_WORKERS:
        if 0 < selected == fit:
            return SELECTED
        return _unselected(memory, fn.SELECT_IDLE_WORKER) if player.idle_workers else ABSENT
    if selected == fit == 1 and (free == 1 or not memory.commanded):
        return SELECTED
    for unit in seen:
        if _can_click_worker(seen, unit):
            return _unselected(memory, fn.SELECT_POINT)
    return ABSENT


@helper
def selection_status(
    who: int, player: Record, seen: np.ndarray, marines: np.ndarray, memory: Record
) -> int:
    if who == action_tables.ANYONE:
        return SELECTED
    if who == action_tables.ARMY:
        if not offers(memory, fn.SELECT_ARMY):
            return ABSENT
        # Off the screen, only the last selecting call tells that nobody was left out.
        everyone = _is_the_selection(seen, MARINE) and not memory.selected_some
        return SELECTED if everyone and offers(memory, fn.MOVE_SCREEN) else UNSELECTED
    if who in (action_tables.WORKER, action_tables.IDLE_WORKERS):
        return _worker_status(who, player, seen, memory)
    if who in (action_tables.BASES, action_tables.ALL_BARRACKS):
        if not _has_finished(seen, _kind_of(who)):
            return ABSENT
        is_selected = _is_the_selection(seen, _kind_of(who))
    else:
        index = who - action_tables.MARINE_0
        if index >= player.army:
            return ABSENT
        is_selected = marines[index].selected > 0 and _count_selected(seen) == 1
    return SELECTED if is_selected else _unselected(memory, fn.SELECT_POINT)


@helper
def could_call(function: int, player: Record, seen: np.ndarray) -> bool:
    """Whether selecting its units would make a function available.

    This is a forecast, from our own prices. Once they are selected, the game itself says.
    """
    if function == fn.BUILD_BARRACKS and not _has_finished(seen, DEPOT):
        return False
    return player.minerals >= STATS[fn.PRODUCT[function]].cost


@helper
def _click(call: Record, x: int, y: int, margin: int) -> None:
    """With a margin, a box takes the click's place."""
    call.function = fn.SELECT_RECT if margin else fn.SELECT_POINT
    call.x, call.y = clamp(x - margin, 0, SIZE - 1), clamp(y - margin, 0, SIZE - 1)
    call.x2, call.y2 = clamp(x + margin, 0, SIZE - 1), clamp(y + margin, 0, SIZE - 1)


@helper
def _select_worker(seen: np.ndarray, memory: Record, call: Record) -> None:
    """An idle one, or else the miner nearest a field, so that those on gas stay there."""
    lowest = np.inf
    for unit in seen:
        if unit.kind == SCV and unit.orders == 0 and offers(memory, fn.SELECT_IDLE_WORKER):
            call.function, call.mode = fn.SELECT_IDLE_WORKER, fn.IDLE_ONE
            call.x = call.y = call.x2 = call.y2 = 0
            return
        if not _can_click_worker(seen, unit):
            continue
        cost = 100.0
        for field in seen:
            if field.kind == FIELD:
                cost = min(cost, abs(field.x - unit.x) + abs(field.y - unit.y))
        cost += 200 * unit.selected + 400 * (unit.orders > 0 and unit.task != GATHERING)
        cost -= 100 * (unit.orders == 0)
        if cost < lowest:
            lowest = cost
            _click(call, unit.x, unit.y, 0)


@helper
def _has_walker(seen: np.ndarray, x: int, y: int) -> bool:
    found = False
    for unit in seen:
        found |= _walks_on(unit, x, y)
    return found


@helper
def _select_buildings(kind: int, seen: np.ndarray, call: Record) -> None:
    """A walker that stands on a building would take the click, so that goes beside it."""
    for unit in seen:
        if unit.kind == kind and unit.progress == 100:
            for dx, dy in _OVER_A_BUILDING:
                _click(call, unit.x + dx, unit.y + dy, 0)
                if not _has_walker(seen, call.x, call.y):
                    break
    call.mode = fn.POINT_TYPE


@helper
def _select_marine(who: int, memory: Record, call: Record) -> None:
    """A click, then a small box, then the first of the box's units from the selection panel."""
    index = who - action_tables.MARINE_0
    tried = memory.function if memory.who == who else fn.NO_OP
    if tried == fn.SELECT_RECT and offers(memory, fn.SELECT_UNIT):
        call.function, call.mode = fn.SELECT_UNIT, fn.PANEL_ONLY
    else:
        missed = tried == fn.SELECT_POINT and offers(memory, fn.SELECT_RECT)
        _click(call, memory.marine_x[index], memory.marine_y[index], int(missed))


@helper
def select(who: int, seen: np.ndarray, memory: Record, call: Record) -> None:
    """Fills in the call that selects `who`."""
    if who == action_tables.ARMY:
        call.function = fn.SELECT_ARMY
    elif who == action_tables.IDLE_WORKERS:
        call.function, call.mode = fn.SELECT_IDLE_WORKER, fn.IDLE_ALL
    elif who == action_tables.WORKER:
        _select_worker(seen, memory, call)
    elif who in (action_tables.BASES, action_tables.ALL_BARRACKS):
        _select_buildings(_kind_of(who), seen, call)
    else:
        _select_marine(who, memory, call)
