"""The Gymnasium spaces of one game."""

from typing import Any

import numpy as np
from gymnasium import spaces

from minigames.records import (
    FEATURE_UNIT,
    LAST_ORDER,
    MARINE_ESTIMATE,
    PLAYER,
    SEEN,
    SIZE,
    names_of,
)
from minigames.spec import functions as fn
from minigames.spec.arguments import action_sizes
from minigames.spec.interfaces import PYSC2_PLAYER, Interface
from minigames.spec.maps import Map

_LARGE = 1_000_000


def _box(low: int, high: int, shape: tuple[int, ...], dtype: Any) -> spaces.Space:
    return spaces.Box(low, high, shape, dtype)


def action_space(spec: Map, interface: Interface) -> spaces.MultiDiscrete:
    if interface.name == "pysc2":
        return spaces.MultiDiscrete(action_sizes(interface))
    return spaces.MultiDiscrete([len(spec.rows), SIZE * SIZE, SIZE * SIZE])


def observation_space(spec: Map, interface: Interface) -> spaces.Dict:
    parts = _pysc2_parts(spec, interface) if interface.name == "pysc2" else _table_parts(spec)
    prefix, highest = ("feature_", (10_000,) * 2) if interface.name == "pysc2" else ("", (2000, 4))
    for name, layers, size, high in (
        ("screen", interface.screen_layers, interface.screen, highest[0]),
        ("minimap", interface.minimap_layers, interface.minimap, highest[1]),
    ):
        if layers:
            parts[prefix + name] = _box(0, high, (len(layers), size, size), np.int16)
    return spaces.Dict(parts)


def _pysc2_parts(spec: Map, interface: Interface) -> dict[str, spaces.Space]:
    parts = {
        "player": _box(0, _LARGE, (len(PYSC2_PLAYER),), np.int32),
        "available_actions": spaces.MultiBinary(len(fn.BIT)),
        "last_actions": _box(0, len(fn.BIT) - 1, (1,), np.int32),
        "game_loop": _box(0, _LARGE, (1,), np.int32),
    }
    if interface.feature_units:
        shape = spec.capacity, len(names_of(FEATURE_UNIT))
        parts["feature_units"] = _box(-interface.screen, _LARGE, shape, np.int32)
    return parts


def _table_parts(spec: Map) -> dict[str, spaces.Space]:
    parts: dict[str, spaces.Space] = {
        "units": _box(-SIZE, 10_000, (spec.listed, len(names_of(SEEN))), np.int16),
        "player": _box(-_LARGE, _LARGE, (len(names_of(PLAYER)),), np.int32),
        "last_order": _box(-1, _LARGE, (len(names_of(LAST_ORDER)),), np.int32),
        "available": spaces.MultiBinary(len(spec.rows)),
        "selects": spaces.MultiBinary(len(spec.rows)),
    }
    if spec.tracks_marines:
        parts["marines"] = _box(0, SIZE, (2, len(names_of(MARINE_ESTIMATE))), np.float32)
    if spec.fog:
        parts["leads"] = _box(0, 2, (SIZE, SIZE), np.int8)
    return parts
