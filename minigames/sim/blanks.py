"""A game before its first unit: the map's geometry, and its numbers for one episode."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from minigames.sim.state import GAME
from minigames.spec.geometry import CAMERA_WIDTH
from minigames.spec.interfaces import Interface
from minigames.spec.maps import Map
from minigames.spec.physics import PLAUSIBLE, Physics
from minigames.spec.setups import ENEMIES, PLACES, SETUPS
from minigames.spec.variations import drawn_values, is_range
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
        if not is_range(name, value) and name not in PLACES:
            _set(game, 0, name, value)
    return game


def open_ranges(spec: Map, fixed: Mapping[str, float]) -> dict[str, list[float]]:
    """The plausible range of each open number that the user left alone, on a map with fights."""
    if not SETUPS.get(spec.name, {}).keys() & set(ENEMIES):
        return {}
    return {n: ends for n, ends in PLAUSIBLE.items() if n not in fixed and n not in spec.variation}


def draw_parameters(
    parameters: Mapping[str, Any], games: np.ndarray, which: np.ndarray, seeds: np.ndarray
) -> None:
    """Gives each of the chosen games its own value of every parameter that is a range."""
    for g in np.flatnonzero(which).tolist() if parameters else ():
        for name, value in drawn_values(parameters, int(seeds[g])).items():
            _set(games, g, name, value)
