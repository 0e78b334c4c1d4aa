"""A game before its first unit: the map's geometry, and its numbers for one episode."""

import zlib
from typing import Any

import numpy as np

from minigames.sim.state import GAME
from minigames.spec.geometry import CAMERA_WIDTH
from minigames.spec.interfaces import Interface
from minigames.spec.maps import Map
from minigames.spec.physics import Physics
from minigames.spec.setups import SETUPS
from minigames.spec.variations import PARAMETER_LIMITS, is_range
from minigames.units import LOOPS_PER_SECOND


def _set(games: np.ndarray, g: int, name: str, value: Any) -> None:
    if name == "seconds":
        games["loops"][g] = round(value * LOOPS_PER_SECOND)
    else:
        games["physics" if name in Physics._fields else "setup"][name][g] = value


def blank_game(spec: Map, interface: Interface, physics: Physics, disable_fog: bool) -> np.ndarray:
    game, screen, minimap = np.zeros(1, GAME), interface.screen, interface.minimap
    game["loops"], game["fog"], game["physics"] = spec.loops, spec.fog, physics
    game["fog_disabled"] = disable_fog
    game["left"], game["bottom"], game["right"], game["top"] = spec.playable
    game["camera"] = (*spec.camera, CAMERA_WIDTH, screen, screen, minimap, minimap)
    if not spec.fog:  # These maps all reveal the same cells, whatever their playable area.
        game["visible"][0, 20:36] = (1 << 44) - (1 << 22)
    for name, value in (SETUPS.get(spec.name, {}) | spec.variation).items():
        if not is_range(name, value):
            _set(game, 0, name, value)
    return game


def draw_parameters(spec: Map, games: np.ndarray, which: np.ndarray, seeds: np.ndarray) -> None:
    """Each range has its own RNG, so adding one to a variation leaves the others' draws alone."""
    for name, value in spec.variation.items():
        if not is_range(name, value):
            continue
        (low, high), whole = value, PARAMETER_LIMITS[name].whole
        for g in np.flatnonzero(which).tolist():
            rng = np.random.default_rng([seeds[g], zlib.crc32(name.encode())])
            _set(games, g, name, rng.integers(low, high + 1) if whole else rng.uniform(low, high))
