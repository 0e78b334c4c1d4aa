"""A batch of simulated games."""

import numpy as np

from minigames.records import SCENE, SIZE, Arrays, Frames, as_bytes
from minigames.sim.calls import apply_calls
from minigames.sim.engine import engine_for
from minigames.sim.frames import write_frames, write_scene
from minigames.sim.layers import draw_layers
from minigames.sim.state import GAME, UNIT
from minigames.spec.geometry import CAMERA_WIDTH
from minigames.spec.maps import Map
from minigames.spec.physics import Physics


def _blank_game(spec: Map, physics: Physics, disable_fog: bool) -> np.ndarray:
    game = np.zeros(1, GAME)
    game["loops"], game["fog"], game["physics"] = spec.loops, spec.fog, physics
    game["fog_disabled"] = disable_fog
    game["left"], game["bottom"], game["right"], game["top"] = spec.playable
    game["camera"] = (*spec.camera, CAMERA_WIDTH, SIZE, SIZE, SIZE, SIZE)
    if not spec.fog:  # These maps all reveal the same cells, whatever their playable area.
        game["visible"][0, 20:36] = (1 << 44) - (1 << 22)
    return game


class Simulator:
    """The `Backend` that needs no game. Each game depends only on its seed and its calls."""

    label = "simulated"

    def __init__(
        self,
        spec: Map,
        games: int,
        step_mul: int = 8,
        layers: bool = False,
        physics: Physics | None = None,
        disable_fog: bool = False,
    ) -> None:
        self.step_mul = step_mul
        self.engine = engine_for(spec.rules)
        self.blank = _blank_game(spec, physics or Physics(), disable_fog)
        self.games = np.zeros(games, GAME)
        self.units = np.zeros((games, spec.capacity), UNIT)
        self.frames = Frames.empty(games, spec.capacity, layers, layers or spec.fog)
        self._all = np.ones(games, bool)

    def start(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self.begin(which, seeds)
        self.show(which)

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        as_bytes(self.games)[which] = as_bytes(self.blank)
        as_bytes(self.units)[which] = 0
        self.engine.begin(self.games, self.units, which, seeds)

    def step(self, calls: np.ndarray) -> None:
        apply_calls(self.games, self.units, calls)
        self.engine.advance(self.games, self.units, self.step_mul)
        self.show(self._all)

    def show(self, which: np.ndarray) -> None:
        """Brings `frames` up to date with the games."""
        frames = self.frames
        write_frames(self.games, self.units, which, frames.status, frames.player, frames.units)
        if frames.minimap.size:
            draw_layers(self.games, self.units, which, frames.screen, frames.minimap)

    def scene(self, game: int) -> np.ndarray:
        scene = np.zeros(self.units.shape[1], SCENE)
        return scene[: write_scene(self.games, self.units, game, scene)]

    def state(self) -> Arrays:
        return {"games": as_bytes(self.games), "units": as_bytes(self.units)}

    def restore(self, state: Arrays) -> None:
        for name, array in self.state().items():
            array[:] = state[name]
        self.show(self._all)

    def close(self) -> None:
        pass
