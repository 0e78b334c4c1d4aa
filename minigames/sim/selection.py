"""Clicks, boxes, control groups and the other ways to select units."""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim.stamps import covers, is_on_screen, is_visible, screen_stamp
from minigames.spec import functions as fn
from minigames.spec import rng
from minigames.units import BEACON, MARINE, NEUTRAL, NONE, OWN, SCV, SHARD, STATS


@helper
def layer_of(kind: int) -> int:
    """Walkers are drawn over buildings, and buildings over resources."""
    return 2 if STATS[kind].speed > 0 else int(STATS[kind].alliance != NEUTRAL)


@helper
def unit_under(game: Record, units: np.ndarray, column: int, row: int, lowest: bool) -> int:
    """The slot that a click hits, or -1. Among equals the choice is random.

    With `lowest`, the click goes through walkers, as an order to gather does.
    """
    found, top, ties = -1, -1, 0
    for slot in range(game.used):
        unit = units[slot]
        if unit.kind in (SHARD, BEACON) or not is_visible(game, unit):
            continue
        left, upper, diameter = screen_stamp(game.camera, unit)
        layer = layer_of(unit.kind)
        if (
            covers(left, upper, diameter, column, row)
            and layer >= top
            and not (lowest and layer == 2)
        ):
            ties = ties + 1 if layer == top else 1
            top = layer
            if ties == 1 or rng.below(game, ties) == 0:
                found = slot
    return found


@helper
def _keep_selection(game: Record, units: np.ndarray, add: bool) -> None:
    """Readies the selection for more of the player's units, which never mix with others'."""
    for unit in units[: game.used]:
        unit.selected &= add and STATS[unit.kind].alliance == OWN


@helper
def _miss(game: Record, units: np.ndarray, add: bool) -> None:
    if not add and not game.physics.missed_click_keeps_selection:
        _keep_selection(game, units, False)


@helper
def _select_point(game: Record, units: np.ndarray, call: Record) -> None:
    slot = unit_under(game, units, call.x, call.y, False)
    if slot < 0:
        _miss(game, units, call.mode in (fn.POINT_TOGGLE, fn.POINT_ADD_TYPE))
        return
    clicked = units[slot]
    own = STATS[clicked.kind].alliance == OWN
    _keep_selection(game, units, own and call.mode in (fn.POINT_TOGGLE, fn.POINT_ADD_TYPE))
    clicked.selected = not clicked.selected
    if own and call.mode >= fn.POINT_TYPE:
        for unit in units[: game.used]:
            same_stage = (unit.unbuilt > 0) == (clicked.unbuilt > 0)
            if same_stage or game.physics.select_type_takes_unfinished:
                unit.selected |= unit.kind == clicked.kind and is_on_screen(game.camera, unit)


@helper
def _rank_in_box(game: Record, unit: Record, call: Record) -> int:
    """Positive for the player's units that touch the box. Only the highest rank is taken."""
    if STATS[unit.kind].alliance != OWN or unit.hidden:
        return 0
    left, top, diameter = screen_stamp(game.camera, unit)
    across = left <= max(call.x, call.x2) and left + diameter > min(call.x, call.x2)
    down = top <= max(call.y, call.y2) and top + diameter > min(call.y, call.y2)
    return layer_of(unit.kind) if across and down else 0


@helper
def _select_rect(game: Record, units: np.ndarray, call: Record) -> None:
    best = 0
    for unit in units[: game.used]:
        best = max(best, _rank_in_box(game, unit, call))
    if best > 0:
        _keep_selection(game, units, call.mode == fn.ADD)
        for unit in units[: game.used]:
            unit.selected |= _rank_in_box(game, unit, call) == best
    else:
        _miss(game, units, call.mode == fn.ADD)


@helper
def _control_group(game: Record, units: np.ndarray, call: Record) -> None:
    bit, members = 1 << call.index, 0
    for unit in units[: game.used]:
        members += unit.kind != NONE and unit.groups & bit != 0
    for unit in units[: game.used]:
        if call.mode == fn.GROUP_RECALL:
            if members > 0:
                unit.selected = unit.kind != NONE and unit.groups & bit != 0
        elif unit.selected and STATS[unit.kind].alliance == OWN:
            unit.groups = bit if call.mode >= fn.GROUP_SET_STEAL else unit.groups | bit
        elif call.mode in (fn.GROUP_SET, fn.GROUP_SET_STEAL):
            unit.groups &= ~bit


@helper
def _select_from_panel(game: Record, units: np.ndarray, call: Record) -> None:
    """The panel lists the selection in slot order."""
    position, tag, kind = 0, 0, NONE
    for unit in units[: game.used]:
        if unit.selected and position == call.index:
            tag, kind = unit.tag, unit.kind
        position += unit.selected
    if kind != NONE:
        keep = call.mode in (fn.PANEL_ONLY, fn.PANEL_KEEP_TYPE)
        for unit in units[: game.used]:
            matches = unit.kind == kind if call.mode >= fn.PANEL_KEEP_TYPE else unit.tag == tag
            unit.selected &= matches == keep


@helper
def is_idle_worker(unit: Record) -> bool:
    return unit.kind == SCV and unit.order_count == 0


@helper
def _select_idle_workers(game: Record, units: np.ndarray, call: Record) -> None:
    """Repeated calls for one worker cycle through them."""
    last = -1
    for slot in range(game.used):
        if units[slot].selected:
            last = slot
    _keep_selection(game, units, call.mode in (fn.IDLE_ADD_ONE, fn.IDLE_ADD_ALL))
    for step in range(game.used):
        unit = units[(last + 1 + step) % game.used]
        if is_idle_worker(unit):
            unit.selected = True
            if call.mode < fn.IDLE_ALL:
                return


@helper
def select_army(game: Record, units: np.ndarray, add: bool) -> None:
    _keep_selection(game, units, add)
    for unit in units[: game.used]:
        unit.selected |= unit.kind == MARINE


@helper
def select(game: Record, units: np.ndarray, call: Record) -> None:
    if call.function == fn.SELECT_POINT:
        _select_point(game, units, call)
    elif call.function == fn.SELECT_RECT:
        _select_rect(game, units, call)
    elif call.function == fn.CONTROL_GROUP:
        _control_group(game, units, call)
    elif call.function == fn.SELECT_UNIT:
        _select_from_panel(game, units, call)
    elif call.function == fn.SELECT_IDLE_WORKER:
        _select_idle_workers(game, units, call)
    else:
        select_army(game, units, call.mode == fn.ADD)
