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
def _is_whole_selection(seen: np.ndarray, kind: int) -> bool:
    """Unfinished buildings of the kind may be in it or not: they take no orders."""
    whole = True
    for unit in seen:
        if unit.kind != kind or unit.progress == 100:
            whole &= unit.selected == (unit.kind == kind)
    return whole


@helper
def _worker_status(who: int, player: Record, seen: np.ndarray, memory: Record) -> int:
    """An SCV counts as selected only until it has had a command, so each command takes another."""
    selected = fit = free = 0
    for unit in seen:
        is_free = unit.kind == SCV and (
            unit.task != BUILDING if who == action_tables.WORKER else unit.orders == 0
        )
        selected += unit.selected
        fit += unit.selected * is_free
        free += is_free
    if who == action_tables.IDLE_WORKERS:
        if 0 < selected == fit:
            return SELECTED
        return _unselected(memory, fn.SELECT_IDLE_WORKER) if player.idle_workers else ABSENT
    if selected == fit == 1 and (free == 1 or not memory.commanded):
        return SELECTED
    return _unselected(memory, fn.SELECT_POINT) if free else ABSENT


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
        whole = _is_whole_selection(seen, MARINE) and not memory.selected_some
        return SELECTED if whole and offers(memory, fn.MOVE_SCREEN) else UNSELECTED
    if who in (action_tables.WORKER, action_tables.IDLE_WORKERS):
        return _worker_status(who, player, seen, memory)
    if who in (action_tables.BASES, action_tables.ALL_BARRACKS):
        if not _has_finished(seen, _kind_of(who)):
            return ABSENT
        is_selected = _is_whole_selection(seen, _kind_of(who))
    else:
        index = who - action_tables.MARINE_0
        if index >= player.army:
            return ABSENT
        is_selected = marines[index].selected > 0 and marines[1 - index].selected == 0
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
def _click(call: Record, x: int, y: int, missed: bool) -> None:
    """A pixel is wider than a marine, so after a miss a small box takes the click's place."""
    call.function, margin = (fn.SELECT_RECT, 1) if missed else (fn.SELECT_POINT, 0)
    call.x, call.y = clamp(x - margin, 0, SIZE - 1), clamp(y - margin, 0, SIZE - 1)
    call.x2, call.y2 = clamp(x + margin, 0, SIZE - 1), clamp(y + margin, 0, SIZE - 1)


@helper
def _select_worker(seen: np.ndarray, memory: Record, call: Record) -> None:
    """An idle one, or else the miner nearest a field, so that those on gas stay there."""
    lowest = np.inf
    for unit in seen:
        if unit.kind != SCV or unit.task == BUILDING:
            continue
        if unit.orders == 0 and offers(memory, fn.SELECT_IDLE_WORKER):
            call.function, call.mode = fn.SELECT_IDLE_WORKER, fn.IDLE_ONE
            call.x = call.y = call.x2 = call.y2 = 0
            return
        cost = 100.0
        for field in seen:
            if field.kind == FIELD:
                cost = min(cost, abs(field.x - unit.x) + abs(field.y - unit.y))
        cost += 200 * unit.selected + 400 * (unit.orders > 0 and unit.task != GATHERING)
        cost -= 100 * (unit.orders == 0)
        if cost < lowest:
            lowest = cost
            _click(call, unit.x, unit.y, False)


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
        for unit in seen:
            if unit.kind == _kind_of(who) and unit.progress == 100:
                _click(call, unit.x, unit.y, False)
                call.mode = fn.POINT_TYPE
    else:
        index = who - action_tables.MARINE_0
        missed = memory.function == fn.SELECT_POINT and memory.who == who
        _click(
            call,
            memory.marine_x[index],
            memory.marine_y[index],
            missed and offers(memory, fn.SELECT_RECT),
        )
