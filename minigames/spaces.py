"""The Gymnasium spaces of one game."""

import numpy as np
from gymnasium import spaces

from minigames.maps import Map
from minigames.records import (
    LAST_ORDER,
    MARINE_ESTIMATE,
    MINIMAP_LAYERS,
    PLAYER,
    SCREEN_LAYERS,
    SEEN,
    SIZE,
)

_LARGE = 1_000_000


def action_space(spec: Map) -> spaces.MultiDiscrete:
    return spaces.MultiDiscrete([len(spec.rows), SIZE * SIZE, SIZE * SIZE])


def observation_space(spec: Map, layers: bool) -> spaces.Dict:
    parts: dict[str, spaces.Space] = {
        "units": spaces.Box(-SIZE, 10_000, (spec.listed, len(SEEN)), np.int16),
        "player": spaces.Box(-_LARGE, _LARGE, (len(PLAYER),), np.int32),
        "last_order": spaces.Box(-1, _LARGE, (len(LAST_ORDER),), np.int32),
        "available": spaces.MultiBinary(len(spec.rows)),
        "selects": spaces.MultiBinary(len(spec.rows)),
    }
    if spec.tracks_marines:
        parts["marines"] = spaces.Box(0, SIZE, (2, len(MARINE_ESTIMATE)), np.float32)
    if layers:
        parts["screen"] = spaces.Box(0, 2000, (len(SCREEN_LAYERS), SIZE, SIZE), np.int16)
    if layers or spec.fog:
        parts["minimap"] = spaces.Box(0, 4, (len(MINIMAP_LAYERS), SIZE, SIZE), np.int16)
    return spaces.Dict(parts)
