"""Between pysc2's time steps and function calls, and our frames and calls."""

import zlib
from typing import Any

import numpy as np

from minigames.records import (
    BUILDING,
    GATHERING,
    MINIMAP_LAYERS,
    SCREEN_LAYERS,
    Frames,
)
from minigames.spec import functions as fn
from minigames.units import KIND_OF_TYPE_ID

# Columns of pysc2's feature_units.
_UNIT_TYPE, _ORDER_ID = 0, 27
_COLUMNS = dict(
    x=12, y=13, health=2, selected=17, cooldown=25, orders=26, progress=6, harvesters=23
)

# By pysc2's raw function id: an SCV's Gather and Return, and the four Build functions.
_TASKS = np.zeros(600, np.int16)
_TASKS[[102, 359, 103, 362]] = GATHERING
_TASKS[[185, 187, 214, 222]] = BUILDING


def _kinds(type_ids: np.ndarray) -> np.ndarray:
    """0 for a type that the minigames do not have."""
    return np.where(type_ids < len(KIND_OF_TYPE_ID), KIND_OF_TYPE_ID.take(type_ids, mode="clip"), 0)


def read_frame(timestep: Any, frames: Frames) -> None:
    """Fills in the frames of a batch of one."""
    observation = timestep.observation
    table = np.asarray(observation["feature_units"])
    table = table.reshape(len(table), -1) if table.size else np.zeros((0, _ORDER_ID + 1), int)
    table = table[_kinds(table[:, _UNIT_TYPE]) > 0][: frames.units.shape[1]]
    units = frames.units[0, : len(table)]
    units["kind"], units["task"] = (
        _kinds(table[:, _UNIT_TYPE]),
        _TASKS.take(table[:, _ORDER_ID], mode="clip"),
    )
    for name, column in _COLUMNS.items():
        units[name] = table[:, column]
    units["cooldown"] = np.maximum(units["cooldown"], 0)  # The protocol promises no sign.
    _, minerals, gas, used, cap, _, workers, idle, army = np.asarray(observation["player"])[:9]
    frames.player[0] = (
        *(observation["game_loop"][0], observation["score_cumulative"][0], len(table)),
        *(minerals, gas, used, cap, army, workers, idle, *observation["camera_position"]),
    )
    available = fn.BIT[observation["available_actions"]].sum()
    frames.status[0] = (available, timestep.reward, timestep.last(), False)
    for layers, names, source in (
        (frames.screen[0], SCREEN_LAYERS, observation["feature_screen"]),
        (frames.minimap[0], MINIMAP_LAYERS, observation["feature_minimap"]),
    ):
        for layer, name in zip(layers, names, strict=False):
            layer[:] = source[name]


def to_arguments(call: tuple[int, ...]) -> tuple[int, list[list[int]]]:
    """A function id and its arguments, for pysc2's FunctionCall, from a CALL's fields."""
    function, mode, index, x, y, x2, y2 = call
    if function == fn.NO_OP:
        return function, []
    if function == fn.MOVE_CAMERA:
        return function, [[x, y]]
    if function == fn.SELECT_RECT:
        return function, [[mode], [x, y], [x2, y2]]
    if function in (fn.CONTROL_GROUP, fn.SELECT_UNIT):
        return function, [[mode], [index]]
    if function in (fn.SELECT_IDLE_WORKER, fn.SELECT_ARMY, *fn.QUICK_COMMANDS):
        return function, [[mode]]
    return function, [[mode], [x, y]]


def _short(tag: int) -> int:
    """A tag that a float32 holds exactly."""
    return tag and zlib.crc32(tag.to_bytes(8)) >> 8


def read_scene(raw: Any) -> list[tuple[float, ...]]:
    """SCENE rows from the protocol's raw data."""
    places = {unit.tag: (unit.pos.x, unit.pos.y) for unit in raw.units}
    rows: list[tuple[float, ...]] = []
    for unit, kind in zip(
        raw.units, _kinds(np.array([u.unit_type for u in raw.units], int)), strict=True
    ):
        ways = [
            places.get(
                order.target_unit_tag,
                (order.target_world_space_pos.x, order.target_world_space_pos.y),
            )
            for order in unit.orders[:2]
            if order.HasField("target_world_space_pos") or order.target_unit_tag in places
        ]
        victim = unit.engaged_target_tag or (unit.orders[0].target_unit_tag if unit.orders else 0)
        first, second = (ways or [(0, 0)])[0], (ways or [(0, 0)])[-1]
        state = (
            unit.facing,
            unit.health,
            unit.build_progress,
            unit.is_selected,
            unit.weapon_cooldown,
        )
        if kind:
            rows.append(
                (
                    _short(unit.tag),
                    kind,
                    *places[unit.tag],
                    *state,
                    _short(victim),
                    len(ways),
                    *first,
                    *second,
                )
            )
    return rows
