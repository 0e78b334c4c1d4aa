"""The Gymnasium spaces of one game."""

from typing import Any

import numpy as np
from gymnasium import spaces

from minigames.records import (
    LAST_ORDER,
    MARINE_ESTIMATE,
    MINIMAP_LAYERS,
    PLAYER,
    SCREEN_LAYERS,
    SEEN,
    SIZE,
    names_of,
)
from minigames.spec.maps import Map

_LARGE = 1_000_000


def _box(low: int, high: int, shape: tuple[int, ...], dtype: Any) -> spaces.Space:
    return spaces.Box(low, high, shape, dtype)


def action_space(spec: Map) -> spaces.MultiDiscrete:
    return spaces.MultiDiscrete([len(spec.rows), SIZE * SIZE, SIZE * SIZE])


def observation_space(spec: Map, layers: bool) -> spaces.Dict:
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
    if layers:
        parts["screen"] = _box(0, 2000, (len(SCREEN_LAYERS), SIZE, SIZE), np.int16)
    if layers or spec.fog:
        parts["minimap"] = _box(0, 4, (len(MINIMAP_LAYERS), SIZE, SIZE), np.int16)
    return spaces.Dict(parts)
