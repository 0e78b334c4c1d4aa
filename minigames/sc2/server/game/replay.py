"""What the server saves as a .SC2Replay: the present episode's observed frames, as gzipped JSON.

The real game cannot read it. It holds frames rather than orders, so it outlives the rules.
"""

import contextlib
import dataclasses
import gzip
import io
import json
import zlib
from typing import Any

import numpy as np

from minigames.errors import UserError
from minigames.records import SCENE, plain
from minigames.sc2.server.game.errors import Unsupported
from minigames.sim.backend import Simulator
from minigames.spec.maps import MAPS, Map
from minigames.spec.variations import vary
from minigames.units import STATS

FORMAT, VERSION = "sc2-a2c server replay", 2  # Version 1 had no variation.
_MAX_BYTES = 2**28
_NUMBERS = ("loop", "score", "minerals", "gas", "supply_used", "supply_cap")
_GRIDS = ("visible", "explored")


@dataclasses.dataclass
class Replay:
    map: str
    variation: dict[str, Any]
    frames: list[dict[str, Any]] = dataclasses.field(default_factory=list)

    @property
    def spec(self) -> Map:
        return vary(MAPS[self.map], self.variation)

    def add(self, sim: Simulator) -> None:
        game = sim.games[0]
        frame = {name: int(game[name]) for name in _NUMBERS} | {
            name: game[name].copy() for name in _GRIDS
        }
        if self.frames and self.frames[-1]["loop"] == frame["loop"]:
            self.frames.pop()
        self.frames.append(
            frame | {"camera": game["camera"].item()[:2], "units": plain(sim.scene(0)).copy()}
        )

    def pack(self) -> bytes:
        content = {
            "format": FORMAT,
            "format_version": VERSION,
            "map": self.map,
            "variation": self.variation,
            "frames": self.frames,
        }
        return gzip.compress(json.dumps(content, default=np.ndarray.tolist).encode(), 3)


def read_replay(data: bytes) -> Replay:
    damage = (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, OverflowError)
    with contextlib.suppress(UserError, *damage):
        content = json.loads(gzip.GzipFile(fileobj=io.BytesIO(data)).read(_MAX_BYTES))
        if content["format"] == FORMAT and content["format_version"] <= VERSION:
            replay = Replay(content["map"], dict(content.get("variation", {})), content["frames"])
            trial = Simulator(replay.spec, 1)
            for frame in replay.frames:
                restage(trial, frame)
            if replay.frames:
                return replay
    raise Unsupported("this replay: it plays only whole replays that it saved itself")


def restage(sim: Simulator, frame: dict[str, Any]) -> None:
    """Sets a game up to look like a frame."""
    scene = np.array([tuple(row) for row in frame["units"]], SCENE)
    game, units, stats = sim.games[0], sim.units[0], STATS[scene["kind"].astype(np.uint8)]
    for name in (*_NUMBERS, *_GRIDS):
        game[name] = frame[name]
    game["camera"]["x"], game["camera"]["y"] = np.clip(frame["camera"], 0, 64)
    units[:] = 0
    staged, walkers = units[: len(scene)], np.flatnonzero(stats["speed"])
    for name in ("kind", "tag", "x", "y", "health", "selected"):
        staged[name] = scene[name]
    staged["facing_x"], staged["facing_y"] = np.cos(scene["facing"]), np.sin(scene["facing"])
    staged["unbuilt"] = (1 - scene["progress"]) * stats["build_time"]
    game["used"], game["mobile_count"], game["mobile"][: len(walkers)] = (
        len(scene),
        len(walkers),
        walkers,
    )
    game["living"] = np.bincount(staged["kind"], minlength=len(STATS))
