"""What the scripts and shipped agents lose when the simulator's less certain numbers are off."""

import argparse

from benchmarks.scores import play
from benchmarks.tables import header, row
from minigames.sim.state import Physics
from minigames.spec.maps import MAPS, find_maps

_FIGHTS = ("DefeatRoaches", "DefeatZerglingsAndBanelings")
_COMBAT = ("FindAndDefeatZerglings", *_FIGHTS)
_SHARDS = ("CollectMineralShards",)
_SHARES = {"-15%": 0.85, "+15%": 1.15}

# The maps that each number matters on, and its values. A delay is a whole number of loops.
NUMBERS: dict[str, tuple[tuple[str, ...], dict[str, float]]] = {
    "speed": (tuple(MAPS), _SHARES),
    "shard_reach": (_SHARDS, {n: share * Physics().shard_reach for n, share in _SHARES.items()}),
    "shard_delay": (_SHARDS, {"1 loop": 1, "3 loops": 3}),
    "weapon_period": (_COMBAT, _SHARES),
    "enemy_scan_range": (_COMBAT, _SHARES),
}
# Enough for a standard error of about 2% of the score, or less.
EPISODES = dict.fromkeys(_FIGHTS, 1000) | dict.fromkeys(
    ("CollectMineralsAndGas", "BuildMarines"), 32
)


def _means(name: str, physics: dict[str, float]) -> list[float]:
    episodes = EPISODES.get(name, 200)
    return [play(name, agent, episodes, 8, **physics).mean for agent in ("script", "trained")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--map", default="all")
    header("Map", "Number", "Values", "Script", "Agent", "Agent's worst loss beyond the script's")
    for name in find_maps(parser.parse_args().map):
        usual = _means(name, {})
        for number, (maps, values) in NUMBERS.items():
            if name not in maps:
                continue
            changes = [
                [
                    now / before - 1
                    for now, before in zip(_means(name, {number: v}), usual, strict=True)
                ]
                for v in values.values()
            ]
            beyond = max(min(script, 0) - min(agent, 0) for script, agent in changes)
            row(
                *(name, f"`{number}`", ", ".join(values)),
                *(
                    ", ".join(f"{change:+.0%}" for change in side)
                    for side in zip(*changes, strict=True)
                ),
                f"{max(beyond, 0):.0%}",
            )


if __name__ == "__main__":
    main()
