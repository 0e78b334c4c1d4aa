"""Carries the protocol's actions out in the simulator."""

from typing import Any

import numpy as np
from s2clientprotocol import error_pb2 as results

from minigames.records import CALL, names_of
from minigames.sc2.server.abilities import FUNCTION_OF
from minigames.sim.calls import apply_calls, command_in_world, offered_functions
from minigames.spec import functions as fn
from minigames.units import OWN, STATS

TAG_BASE = 1 << 32  # pysc2 takes a small tag for a position in its unit list.


class Unsupported(Exception):
    """Completes the sentence "The simulator does not support ..."."""


def _pixel(point: Any, size: Any) -> tuple[int, int]:
    if not (0 <= point.x < size.x and 0 <= point.y < size.y):
        raise Unsupported(
            f"the point ({point.x}, {point.y}), which is off the {size.x}x{size.y} grid"
        )
    return point.x, point.y


def _function(ability: int, aimed: bool) -> int:
    if ability not in FUNCTION_OF or aimed != (FUNCTION_OF[ability] in fn.SCREEN_COMMANDS):
        raise Unsupported(f"the ability {ability} {'with' if aimed else 'without'} a target")
    return FUNCTION_OF[ability]


def _spatial_call(action: Any, layers: Any) -> tuple[int, ...]:
    """The fields of a CALL, from the first to the last that matters."""
    screen, minimap = layers.resolution, layers.minimap_resolution
    kind = action.WhichOneof("action")
    if kind == "camera_move":
        return fn.MOVE_CAMERA, 0, 0, *_pixel(action.camera_move.center_minimap, minimap)
    if kind == "unit_selection_point":
        click = action.unit_selection_point
        return fn.SELECT_POINT, click.type - 1, 0, *_pixel(click.selection_screen_coord, screen)
    if kind == "unit_selection_rect":
        boxes, add = (
            action.unit_selection_rect.selection_screen_coord,
            action.unit_selection_rect.selection_add,
        )
        if len(boxes) != 1:
            raise Unsupported("selecting with other than one rectangle")
        return fn.SELECT_RECT, add, 0, boxes[0].p0.x, boxes[0].p0.y, boxes[0].p1.x, boxes[0].p1.y
    command = action.unit_command
    target = command.WhichOneof("target")
    function = _function(command.ability_id, target is not None)
    if target == "target_minimap_coord":
        if function + 1 not in fn.MINIMAP_COMMANDS:
            raise Unsupported(f"the ability {command.ability_id} on the minimap")
        return (
            function + 1,
            command.queue_command,
            0,
            *_pixel(command.target_minimap_coord, minimap),
        )
    return (
        function,
        command.queue_command,
        0,
        *(_pixel(command.target_screen_coord, screen) if target else ()),
    )


def _interface_call(action: Any) -> tuple[int, ...]:
    kind = action.WhichOneof("action")
    if kind == "control_group" and action.control_group.control_group_index < 10:
        return (
            fn.CONTROL_GROUP,
            action.control_group.action - 1,
            action.control_group.control_group_index,
        )
    if kind == "select_army":
        return fn.SELECT_ARMY, action.select_army.selection_add
    if kind == "select_idle_worker":
        return fn.SELECT_IDLE_WORKER, action.select_idle_worker.type - 1
    if kind == "multi_panel":
        return fn.SELECT_UNIT, action.multi_panel.type - 1, action.multi_panel.unit_index
    if kind == "production_panel":
        return fn.CANCEL_QUEUED, 0, action.production_panel.unit_index
    raise Unsupported(f"the interface action {kind}")


def _make_call(match: Any, fields: tuple[int, ...]) -> int:
    sim = match.sim
    if not offered_functions(sim.games, sim.units) & fn.BIT[fields[0]]:
        return results.NotSupported
    apply_calls(
        sim.games,
        sim.units,
        np.array([(*fields, *[0] * (len(names_of(CALL)) - len(fields)))], CALL),
    )
    return results.Success


def _raw_command(match: Any, command: Any) -> int:
    sim, units = match.sim, match.units
    target = command.WhichOneof("target")
    function = _function(command.ability_id, target is not None)
    x, y, tag = command.target_world_space_pos.x, command.target_world_space_pos.y, 0
    tags = units["tag"].astype(np.uint64) + TAG_BASE
    if target == "target_unit_tag":
        aimed_at = units[(tags == command.target_unit_tag) & (units["tag"] > 0)]
        if not len(aimed_at):
            return results.MustTargetUnit
        x, y, tag = float(aimed_at["x"][0]), float(aimed_at["y"][0]), int(aimed_at["tag"][0])
    chosen = np.isin(tags, np.array(command.unit_tags, np.uint64)) & (
        STATS["alliance"][units["kind"]] == OWN
    )
    if not chosen.any() or not np.isfinite(x + y):
        return results.Error
    before = units["selected"].copy()
    units["selected"] = chosen
    taken = command_in_world(sim.games, sim.units, function, command.queue_command, x, y, tag)
    if not match.options.raw_affects_selection:
        units["selected"] = before
    return results.Success if taken else results.NotSupported


def apply_action(match: Any, action: Any) -> int:
    """Returns an ActionResult."""
    raw, result = action.action_raw, results.Success
    if action.HasField("action_feature_layer"):
        result = _make_call(
            match, _spatial_call(action.action_feature_layer, match.options.feature_layer)
        )
    elif action.HasField("action_ui"):
        result = _make_call(match, _interface_call(action.action_ui))
    elif raw.HasField("unit_command"):
        result = _raw_command(match, raw.unit_command)
    elif raw.HasField("camera_move"):
        x, y = np.nan_to_num(
            [raw.camera_move.center_world_space.x, raw.camera_move.center_world_space.y]
        )
        command_in_world(match.sim.games, match.sim.units, fn.MOVE_CAMERA, False, x, y, 0)
    elif action.ListFields():
        raise Unsupported(f"the action {action.ListFields()[0][0].name}")
    else:
        return result  # A no-op.
    if result == results.Success:
        match.done.append(action)
    else:
        ability = raw.unit_command.ability_id or action.action_feature_layer.unit_command.ability_id
        match.refused.append((ability, result))
    return result
