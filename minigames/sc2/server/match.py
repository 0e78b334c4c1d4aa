"""The one game that the server is running, or the replay that it is playing."""

from typing import Any

import numpy as np

from minigames.sc2.server.actions import Unsupported
from minigames.sc2.server.observations import Observer
from minigames.sc2.server.replay import Tape, restage
from minigames.sim.backend import Simulator
from minigames.spec import seeds
from minigames.spec.maps import MAPS, Map

_MAX_RESOLUTION = 1024
_ONLY = np.ones(1, bool)


def _check(options: Any) -> None:
    layers = options.feature_layer
    if options.HasField("render"):
        raise Unsupported("RGB rendering")
    if options.raw_crop_to_playable_area or layers.crop_to_playable_area:
        raise Unsupported("cropping to the playable area")
    sides = [
        side for size in (layers.resolution, layers.minimap_resolution) for side in (size.x, size.y)
    ]
    if options.HasField("feature_layer") and not (
        min(sides) >= 1 and max(sides) <= _MAX_RESOLUTION and 1 <= layers.width <= 256
    ):
        raise Unsupported(
            f"resolutions outside 1 to {_MAX_RESOLUTION}, or camera widths outside 1 to 256"
        )


class Match:
    def __init__(self, spec: Map, seed: int, options: Any) -> None:
        _check(options)
        self.spec, self.options, self._seed = spec, options, seed
        self.sim = Simulator(spec, 1)
        if options.HasField("feature_layer"):
            layers = options.feature_layer
            screen, minimap = layers.resolution, layers.minimap_resolution
            self.sim.blank["camera"] = (
                *spec.camera,
                layers.width,
                screen.x,
                screen.y,
                minimap.x,
                minimap.y,
            )
        self.game = self.sim.games.view(np.recarray)[0]
        self.units = self.sim.units[0]
        self.done: list[Any] = []  # The actions carried out since the last observation,
        self.refused: list[tuple[int, int]] = []  # and the abilities refused, with the reason.
        self._observer = Observer(self)
        self.restart()

    def restart(self) -> None:
        self.sim.begin(_ONLY, np.array([self._seed]))
        self.rng = np.random.default_rng(self._seed)  # Apart from the game's, which decides play.
        self._seed = seeds.advance(self._seed, 1)
        self.done, self.refused, self.tape = [], [], Tape(self.spec.name)

    def advance(self, loops: int) -> None:
        self.sim.engine.advance(self.sim.games, self.sim.units, loops)

    def observe(self, reply: Any) -> None:
        self.tape.add(self.sim)
        self._observer.write(reply)
        self.done, self.refused = [], []


class Playback(Match):
    """Shows the last recorded frame at or before the present loop. No rules run."""

    def __init__(self, tape: Tape, options: Any) -> None:
        super().__init__(MAPS[tape.map], 0, options)
        self._frames, self._shown, self._loop = tape.frames, 0, 0
        self.advance(0)

    def advance(self, loops: int) -> None:
        frames = self._frames
        self._loop = min(self._loop + loops, frames[-1]["loop"])
        while self._shown + 1 < len(frames) and frames[self._shown + 1]["loop"] <= self._loop:
            self._shown += 1
        restage(self.sim, frames[self._shown])
        self.game.loop, self.game.ended = self._loop, self._shown + 1 == len(frames)
