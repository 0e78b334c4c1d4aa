"""The one game that the server is running, or the replay that it is playing."""

import time
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from s2clientprotocol import sc2api_pb2 as api

from minigames.records import CALL
from minigames.sc2 import REAL_TIME_LOOPS_PER_SECOND
from minigames.sc2.server.game.coordinates import TAG_BASE, Coordinates
from minigames.sc2.server.game.edition import Edition, GameVersion
from minigames.sc2.server.game.errors import Unsupported
from minigames.sc2.server.game.replay import Replay, restage
from minigames.sc2.server.game.score import running_totals
from minigames.sim.backend import Simulator
from minigames.sim.calls import apply_calls, command_in_world
from minigames.sim.state import slot_of
from minigames.spec import functions as fn
from minigames.spec import seeds
from minigames.spec.maps import Map
from minigames.spec.physics import Physics

_MAX_RESOLUTION, _MAX_CAMERA_WIDTH = 1024, 256
_ONLY = np.ones(1, bool)


class Setup(NamedTuple):
    """What is settled before the player joins."""

    spec: Map
    seed: int
    physics: Physics
    version: GameVersion = Edition().version
    realtime: bool = False
    disable_fog: bool = False
    computer: Any = None  # The PlayerSetup of a built-in opponent. It has nothing to command.


def _granted(asked: Any) -> Any:
    """The interface options, less RGB rendering: a game without a graphics library does that."""
    options, layers = api.InterfaceOptions(), asked.feature_layer
    options.CopyFrom(asked)
    options.ClearField("render")
    if not asked.HasField("feature_layer"):
        if asked.HasField("render"):
            raise Unsupported("RGB rendering")
        return options
    screen, minimap = layers.resolution, layers.minimap_resolution
    if not all(1 <= side <= _MAX_RESOLUTION for side in (screen.x, screen.y, minimap.x, minimap.y)):
        raise Unsupported(f"resolutions outside 1 to {_MAX_RESOLUTION}")
    if not 1 <= layers.width <= _MAX_CAMERA_WIDTH:
        raise Unsupported(f"camera widths outside 1 to {_MAX_CAMERA_WIDTH}")
    return options


class Match:
    def __init__(self, setup: Setup, options: Any, race: int = 0) -> None:
        self.setup, self.race, self._seed = setup, race, setup.seed
        self.options = _granted(options)
        self.coordinates = Coordinates(setup.spec, options)
        self.sim = Simulator(setup.spec, 1, physics=setup.physics, disable_fog=setup.disable_fog)
        if options.HasField("feature_layer"):
            view, layers = self.sim.blank["camera"], options.feature_layer
            view["width"] = layers.width
            view["columns"], view["rows"] = layers.resolution.x, layers.resolution.y
            view["minimap_columns"] = self.coordinates.drawn_columns
            view["minimap_rows"] = self.coordinates.drawn_rows
        self.game = self.sim.games.view(np.recarray)[0]
        self.units = self.sim.units[0]
        self.earlier_totals: Counter[str] = Counter()  # Score details of the episodes before.
        self._began: Any = None  # When the real-time clock started.
        self._begin()
        if setup.realtime:
            self._compile()

    def restart(self) -> None:
        self.earlier_totals.update(running_totals(self.sim.games[0]))
        self._begin()

    def advance(self, loops: int) -> None:
        self.sim.engine.advance(self.sim.games, self.sim.units, loops)

    def start_clock(self) -> None:
        if self.setup.realtime and self._began is None:
            self._began = time.monotonic()

    def keep_time(self, wait_for_loop: int = 0) -> None:
        """In real time, plays the loops that are due. Nobody can tell that they were put off."""
        if not self.setup.realtime or not (wait_for_loop or self._began):
            return
        self.start_clock()
        while True:
            due = int((time.monotonic() - self._began) * REAL_TIME_LOOPS_PER_SECOND)
            self.advance(max(due - int(self.game.loop), 0))
            if self.game.ended or due >= wait_for_loop:
                return
            next_loop = self._began + (due + 1) / REAL_TIME_LOOPS_PER_SECOND
            time.sleep(max(next_loop - time.monotonic(), 0))

    def find(self, tag: int) -> Any:
        """The unit that has a tag of the protocol's, or None."""
        slot = slot_of(tag)
        if tag > TAG_BASE and slot < len(self.units) and self.units["tag"][slot] == tag - TAG_BASE:
            return self.units.view(np.recarray)[slot]
        return None

    def _begin(self) -> None:
        self.sim.begin(_ONLY, np.array([self._seed]))
        self._seed = seeds.advance(self._seed, 1)
        self.replay = Replay(self.setup.spec.name, self.setup.spec.variation)
        self.news = api.ResponseObservation()  # Actions, errors and chat since the last one.
        self.shown_tags: list[int] = []  # In the last observation.
        self._began = None

    def _compile(self) -> None:
        """Makes calls that change nothing, so that no compilation waits until the clock runs."""
        sim, camera = self.sim, self.game.camera
        apply_calls(sim.games, sim.units, np.zeros(1, CALL))
        x, y = float(camera["x"]), float(camera["y"])
        command_in_world(sim.games, sim.units, fn.MOVE_CAMERA, False, x, y, 0)
        self.advance(0)


class Playback(Match):
    """Shows the last recorded frame at or before the present loop. No rules run."""

    def __init__(self, replay: Replay, options: Any, version: GameVersion) -> None:
        super().__init__(Setup(replay.spec, 0, Physics(), version), options)
        self._frames, self._shown, self._loop = replay.frames, 0, 0
        self.advance(0)

    def restart(self) -> None:
        raise Unsupported("restarting a replay")

    def advance(self, loops: int) -> None:
        frames = self._frames
        self._loop = min(self._loop + loops, frames[-1]["loop"])
        while self._shown + 1 < len(frames) and frames[self._shown + 1]["loop"] <= self._loop:
            self._shown += 1
        restage(self.sim, frames[self._shown])
        self.game.loop, self.game.ended = self._loop, self._shown + 1 == len(frames)
