"""Measures the shards' pick-up reach from marines that pass by: reach FILE...

For a marine that walks straight at a shard, a longer reach and a longer delay cancel out. One that
passes at a distance between two reaches takes the shard under the longer alone. So a recording is
re-run under each reading, and asked what became of the shards on which neighbours disagree.
"""

import argparse
import itertools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.fidelity import read_recording, rerun_shards
from benchmarks.rerun import Episode, Rerun
from benchmarks.tables import header, row
from common.cli.command import run_command
from minigames.errors import UserError
from minigames.sim.state import SCAN_PERIOD
from minigames.spec.maps import MAPS
from minigames.spec.physics import Physics

_SHARDS = MAPS["CollectMineralShards"]
# Each is a loop's walk further than the last, and a loop later.
READINGS = tuple(
    Physics(shard_reach=reach, shard_delay=delay)
    for delay, reach in enumerate((1.6, 1.725, 1.875, 2.0, 2.15))
)
PickUps = list[dict[int, int]]  # For each episode, by shard, the loop at which it went.


class Verdict(NamedTuple):
    passes: int  # Shards that only the longer reach takes as a marine goes by.
    taken: int  # Those of them that the real game took then too.


def pick_ups(episodes: list[Episode], physics: Physics) -> PickUps:
    return [
        rerun_shards(Rerun(_SHARDS, episode, seed, physics))[1].events
        for seed, episode in enumerate(episodes)
    ]


def judge(episodes: list[Episode], shorter: PickUps, longer: PickUps, exact: bool) -> Verdict:
    """Counts the shards whose position is `exact`, or else those known only by their cell."""
    passes = taken = 0
    for episode, by_shorter, by_longer in zip(episodes, shorter, longer, strict=True):
        for id_, loop in by_longer.items():
            shard = episode["units"][id_]
            real = shard["gone"] if shard.get("fate") == "collected" else math.inf
            missed = by_shorter.get(id_, math.inf) > loop + 2 * SCAN_PERIOD
            if missed and real >= loop - SCAN_PERIOD and ("pos" in shard) == exact:
                passes += 1
                taken += real <= loop + SCAN_PERIOD
    return Verdict(passes, taken)


def command(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    header("Recording", "Passing at", "Really taken: exact positions", "Cells only", "Both")
    for path in parser.parse_args(arguments).files:
        recording = read_recording(path)
        if recording["map"] != _SHARDS.name:
            raise UserError(f"{path} is not a recording of {_SHARDS.name}.")
        episodes = [episode for episode in recording["episodes"] if episode["complete"]]
        runs = [(physics.shard_reach, pick_ups(episodes, physics)) for physics in READINGS]
        for (near, shorter), (far, longer) in itertools.pairwise(runs):
            exact, coarse = (judge(episodes, shorter, longer, known) for known in (True, False))
            both = Verdict(exact.passes + coarse.passes, exact.taken + coarse.taken)
            counts = (f"{verdict.taken} of {verdict.passes}" for verdict in (exact, coarse, both))
            row(path.name.removesuffix(".json.gz"), f"{near} to {far}", *counts)
    return 0


if __name__ == "__main__":
    run_command(command)
