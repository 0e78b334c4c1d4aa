"""Carries the protocol's actions out in the simulator, and answers each with an ActionResult."""

import math
from typing import Any

import numpy as np
from s2clientprotocol import error_pb2 as results

from minigames.records import CALL, Call
from minigames.sc2.server.abilities import FUNCTION_OF
from minigames.sc2.server.game.coordinates import TAG_BASE
from minigames.sc2.server.game.errors import RESULT_OF, Refused
from minigames.sc2.server.game.match import Match
from minigames.sim.calls import apply_calls, command_in_world
from minigames.sim.stamps import is_visible
from minigames.spec import functions as fn
from minigames.units import OWN, STATS

_CONTROL_GROUPS = 10


def _make_call(match: Match, call: Call) -> None:
    apply_calls(match.sim.games, match.sim.units, np.array([tuple(call)], CALL))
    if match.game.refusal:
        raise Refused(RESULT_OF[match.game.refusal])


def _pixel(point: Any, size: Any) -> tuple[int, int]:
    if not (0 <= point.x < size.x and 0 <= point.y < size.y):
        raise Refused(results.Error)
    return point.x, point.y


def _minimap_pixel(match: Match, point: Any) -> tuple[int, int]:
    x, y = _pixel(point, match.options.feature_layer.minimap_resolution)
    return x + match.coordinates.columns.start, y + match.coordinates.rows.start


def _function(ability: int, aimed: bool) -> int:
    if ability not in FUNCTION_OF:
        raise Refused(results.NotSupported)
    if aimed != (FUNCTION_OF[ability] in fn.SCREEN_COMMANDS):
        raise Refused(results.Error)
    return FUNCTION_OF[ability]


def _spatial_command(match: Match, command: Any) -> Call:
    target = command.WhichOneof("target")
    function, x, y = _function(command.ability_id, target is not None), 0, 0
    if target == "target_screen_coord":
        x, y = _pixel(command.target_screen_coord, match.options.feature_layer.resolution)
    elif target == "target_minimap_coord":
        function += 1
        if function not in fn.MINIMAP_COMMANDS:
            raise Refused(results.NotSupported)
        x, y = _minimap_pixel(match, command.target_minimap_coord)
    return Call(function, command.queue_command, x=x, y=y)


def _spatial_action(match: Match, action: Any) -> None:
    kind = action.WhichOneof("action")
    if not match.options.HasField("feature_layer"):
        raise Refused(results.NotSupported)
    if kind == "camera_move":
        x, y = _minimap_pixel(match, action.camera_move.center_minimap)
        _make_call(match, Call(fn.MOVE_CAMERA, x=x, y=y))
    elif kind == "unit_selection_point":
        click = action.unit_selection_point
        x, y = _pixel(click.selection_screen_coord, match.options.feature_layer.resolution)
        _make_call(match, Call(fn.SELECT_POINT, click.type - 1, x=x, y=y))
    elif kind == "unit_selection_rect":
        boxes = action.unit_selection_rect.selection_screen_coord
        if not boxes:
            raise Refused(results.Error)
        for place, box in enumerate(boxes):
            mode = fn.ADD if place or action.unit_selection_rect.selection_add else fn.REPLACE
            call = Call(fn.SELECT_RECT, mode, x=box.p0.x, y=box.p0.y, x2=box.p1.x, y2=box.p1.y)
            _make_call(match, call)
    else:
        _make_call(match, _spatial_command(match, action.unit_command))


def _interface_call(action: Any) -> Call:
    kind = action.WhichOneof("action")
    if kind == "select_army":
        return Call(fn.SELECT_ARMY, action.select_army.selection_add)
    if kind == "select_idle_worker":
        return Call(fn.SELECT_IDLE_WORKER, action.select_idle_worker.type - 1)
    group, panel, queue = action.control_group, action.multi_panel, action.production_panel
    if kind == "control_group" and group.control_group_index < _CONTROL_GROUPS:
        return Call(fn.CONTROL_GROUP, group.action - 1, group.control_group_index)
    if kind == "multi_panel" and panel.unit_index >= 0:
        return Call(fn.SELECT_UNIT, panel.type - 1, panel.unit_index)
    if kind == "production_panel" and queue.unit_index >= 0:
        return Call(fn.CANCEL_QUEUED, place=queue.unit_index)
    raise Refused(results.NotSupported)


def _world_point(match: Match, point: Any) -> tuple[float, float]:
    if not math.isfinite(point.x + point.y):
        raise Refused(results.Error)
    return match.coordinates.to_world(point)


def _raw_target(match: Match, command: Any) -> tuple[float, float, int]:
    """A world point, and the simulator's tag for the unit there or 0."""
    if not command.HasField("target_unit_tag"):
        return *_world_point(match, command.target_world_space_pos), 0
    unit = match.find(command.target_unit_tag)
    if unit is None or not is_visible(match.game, unit):
        raise Refused(results.MustTargetVisibleUnit)
    return float(unit.x), float(unit.y), int(unit.tag)


def _raw_command(match: Match, command: Any) -> None:
    sim, units = match.sim, match.units
    named = np.isin(
        units["tag"].astype(np.uint64) + TAG_BASE, np.array(command.unit_tags, np.uint64)
    )
    chosen = named & (STATS["alliance"][units["kind"]] == OWN)
    if not chosen.any():
        raise Refused(results.YouCantControlThatUnit)
    before = units["selected"].copy()
    units["selected"] = chosen
    try:
        if command.ability_id:  # Without one, it only selects.
            function = _function(command.ability_id, command.WhichOneof("target") is not None)
            x, y, tag = _raw_target(match, command)
            queued = command.queue_command
            if not command_in_world(sim.games, sim.units, function, queued, x, y, tag):
                raise Refused(RESULT_OF[match.game.refusal])
    finally:
        if not match.options.raw_affects_selection:
            units["selected"] = before


def _carry_out(match: Match, action: Any) -> None:
    raw = action.action_raw
    if action.HasField("action_feature_layer"):
        _spatial_action(match, action.action_feature_layer)
    elif action.HasField("action_ui"):
        _make_call(match, _interface_call(action.action_ui))
    elif raw.HasField("unit_command"):
        _raw_command(match, raw.unit_command)
    elif raw.HasField("camera_move"):
        x, y = _world_point(match, raw.camera_move.center_world_space)
        command_in_world(match.sim.games, match.sim.units, fn.MOVE_CAMERA, False, x, y, 0)
    else:
        raise Refused(results.NotSupported)


def apply_action(match: Match, action: Any) -> int:
    """Returns an ActionResult, and leaves the same news for the next observation."""
    if action.HasField("action_chat"):
        match.news.chat.add(player_id=1, message=action.action_chat.message)
        action.ClearField("action_chat")
    action.ClearField("game_loop")
    if not action.ListFields():  # A no-op.
        return results.Success
    try:
        _carry_out(match, action)
    except Refused as refusal:
        raw, spatial = action.action_raw.unit_command, action.action_feature_layer.unit_command
        match.news.action_errors.add(
            unit_tag=raw.unit_tags[0] if raw.unit_tags else None,
            ability_id=raw.ability_id or spatial.ability_id,
            result=refusal.result,
        )
        return refusal.result
    # pysc2 raises if it has to turn a raw action back into a feature-layer call.
    if not (action.HasField("action_raw") and match.options.HasField("feature_layer")):
        action.game_loop = match.game.loop
        match.news.actions.append(action)
    return results.Success
