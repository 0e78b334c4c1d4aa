"""What the scripts and shipped agents lose when the simulator's less certain numbers are off."""

import argparse

from benchmarks.scores import play
from benchmarks.tables import header, row
from minigames.spec.maps import MAPS
from minigames.spec.physics import Physics
from minigames.spec.variations import find_maps

_FIGHTS = ("DefeatRoaches", "DefeatZerglingsAndBanelings")
_COMBAT = ("FindAndDefeatZerglings", *_FIGHTS)
_SHARDS = ("CollectMineralShards",)
_SHARES = {"-15%": 0.85, "+15%": 1.15}


def _scaled(suffix: str) -> dict[str, dict[str, float]]:
    """Every number whose name ends so, 15% lower and 15% higher."""
    usual = {name: value for name, value in Physics()._asdict().items() if name.endswith(suffix)}
    return {
        label: {name: share * value for name, value in usual.items()}
        for label, share in _SHARES.items()
    }


# The maps that each number matters on, and the changes to try. A delay is a whole number of loops.
NUMBERS: dict[str, tuple[tuple[str, ...], dict[str, dict[str, float]]]] = {
    "*_speed": (tuple(MAPS), _scaled("_speed")),
    "shard_reach": (_SHARDS, _scaled("shard_reach")),
    "shard_delay": (_SHARDS, {"1 loop": {"shard_delay": 1}, "3 loops": {"shard_delay": 3}}),
    "*_period": (_COMBAT, _scaled("_period")),
    "enemy_scan_range": (_COMBAT, _scaled("enemy_scan_range")),
    "target_slack": (_FIGHTS, {"0": {"target_slack": 0}, "3": {"target_slack": 3}}),
}
# Enough for a standard error of about 3% of the score, or less.
EPISODES = dict.fromkeys(_FIGHTS, 256) | dict.fromkeys(("CollectMineralsAndGas", "BuildMarines"), 8)


def _means(name: str, physics: dict[str, float]) -> list[float]:
    episodes = EPISODES.get(name, 64)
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
                [now / before - 1 for now, before in zip(_means(name, v), usual, strict=True)]
                for v in values.values()
            ]
            beyond = max(min(script, 0) - min(agent, 0) for script, agent in changes)
            script, agent = (
                ", ".join(f"{change:+.0%}" for change in side)
                for side in zip(*changes, strict=True)
            )
            row(name, f"`{number}`", ", ".join(values), script, agent, f"{max(beyond, 0):.0%}")


if __name__ == "__main__":
    main()
