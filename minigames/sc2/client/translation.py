"""From pysc2's time steps to our frames and scenes."""

import zlib
from typing import Any

import numpy as np

from minigames.records import BUILDING, GATHERING, PLAYER, SCENE, Frames, names_of, plain
from minigames.spec import functions as fn
from minigames.spec.interfaces import Interface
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


def read_frame(timestep: Any, frames: Frames, interface: Interface) -> None:
    """Fills in the frames of a batch of one."""
    observation = timestep.observation
    table = np.asarray(observation["feature_units"])
    table = table.reshape(len(table), -1) if table.size else np.zeros((0, _ORDER_ID + 1), int)
    if interface.feature_units:
        padded = plain(frames.feature_units)[0]
        padded[:] = 0
        padded[: len(table), : table.shape[1]] = table[: len(padded)]
    table = table[_kinds(table[:, _UNIT_TYPE]) > 0][: frames.units.shape[1]]
    units = frames.units[0, : len(table)]
    units["kind"], units["task"] = (
        _kinds(table[:, _UNIT_TYPE]),
        _TASKS.take(table[:, _ORDER_ID], mode="clip"),
    )
    for name, column in _COLUMNS.items():
        units[name] = table[:, column]
    units["cooldown"] = np.maximum(units["cooldown"], 0)  # The protocol promises no sign.
    _, minerals, gas, used, cap, supply, workers, idle, army = np.asarray(observation["player"])[:9]
    camera_x, camera_y = observation["camera_position"]
    numbers = dict(
        loop=observation["game_loop"][0],
        score=observation["score_cumulative"][0],
        unit_count=len(table),
        minerals=minerals,
        gas=gas,
        supply_used=used,
        supply_cap=cap,
        army=army,
        workers=workers,
        idle_workers=idle,
        camera_x=camera_x,
        camera_y=camera_y,
    )
    frames.player[0] = tuple(numbers[name] for name in names_of(PLAYER))
    available = fn.BIT[observation["available_actions"]].sum()
    last = next(iter(observation["last_actions"]), fn.NO_OP)
    frames.status[0] = (available, timestep.reward, last, supply, timestep.last(), False)
    for layers, names, source in (
        (frames.screen[0], interface.screen_layers, observation["feature_screen"]),
        (frames.minimap[0], interface.minimap_layers, observation["feature_minimap"]),
    ):
        for layer, name in zip(layers, names, strict=True):
            layer[:] = source[name]


def _short(tag: int) -> int:
    """A tag that a float32 holds exactly."""
    return tag and zlib.crc32(tag.to_bytes(8)) >> 8


def _destinations(unit: Any, places: dict[int, tuple[float, float]]) -> list[tuple[float, float]]:
    """Where its next two orders take it."""
    found = []
    for order in unit.orders[:2]:
        if order.HasField("target_world_space_pos"):
            found.append((order.target_world_space_pos.x, order.target_world_space_pos.y))
        elif order.target_unit_tag in places:
            found.append(places[order.target_unit_tag])
    return found


def read_scene(raw: Any) -> list[tuple[float, ...]]:
    """SCENE rows from the protocol's raw data, which comes in no fixed order."""
    places = {unit.tag: (unit.pos.x, unit.pos.y) for unit in raw.units}
    units = sorted(raw.units, key=lambda unit: unit.tag)
    kinds = _kinds(np.array([unit.unit_type for unit in units], int))
    rows = []
    for unit, kind in zip(units, kinds, strict=True):
        if not kind:
            continue
        ahead = _destinations(unit, places)
        (x0, y0), (x1, y1) = (ahead[0], ahead[-1]) if ahead else ((0, 0), (0, 0))
        victim = unit.engaged_target_tag or (unit.orders[0].target_unit_tag if unit.orders else 0)
        fields = dict(
            tag=_short(unit.tag),
            kind=kind,
            x=unit.pos.x,
            y=unit.pos.y,
            facing=unit.facing,
            health=unit.health,
            progress=unit.build_progress,
            selected=unit.is_selected,
            cooldown=unit.weapon_cooldown,
            victim=_short(victim),
            orders=len(ahead),
            x0=x0,
            y0=y0,
            x1=x1,
            y1=y1,
        )
        rows.append(tuple(fields[name] for name in names_of(SCENE)))
    return rows
