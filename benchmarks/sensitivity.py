"""What the scripts and shipped agents keep with each open number at the ends of its range."""

import argparse

from benchmarks.scores import play
from benchmarks.tables import header, row
from minigames.spec.maps import MAPS
from minigames.spec.physics import PLAUSIBLE, Physics

# Enough for a standard error of 3% of the score, or less.
EPISODES = {"FindAndDefeatZerglings": 64, "DefeatRoaches": 384, "DefeatZerglingsAndBanelings": 128}


def _changes(name: str) -> list[tuple[str, float]]:
    """Each end of a range that differs from the default and can matter on the map."""
    return [
        (number, end)
        for number, ends in PLAUSIBLE.items()
        for end in ends
        if end != getattr(Physics(), number) and (MAPS[name].fog or number != "extra_sight")
    ]


def _report(name: str, agent: str) -> None:
    usual = play(name, agent, EPISODES[name], 8).mean
    scores = {
        f"`{number}` {end:g}": play(name, agent, EPISODES[name], 8, **{number: end}).mean
        for number, end in _changes(name)
    }
    worst = min(scores, key=scores.__getitem__)
    kept = f"{scores[worst]:.1f} ({scores[worst] / usual:.0%})"
    row(name, agent, f"{usual:.1f}", kept, worst, f"{max(scores.values()):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--map", choices=list(EPISODES), help="by default, all three")
    chosen = parser.parse_args().map
    header("Map", "Player", "Score", "Worst case", "With", "Best case")
    for name in [chosen] if chosen else EPISODES:
        for agent in ("script", "trained"):
            _report(name, agent)


if __name__ == "__main__":
    main()
