"""Scores of random play, the scripts and the shipped agents."""

from typing import Any

import a2c
from a2c.players import SHIPPED
from benchmarks.tables import header, row
from common.evaluation.scoring import Evaluation
from minigames.spec.maps import MAPS


def play(name: str, agent: str, episodes: int, step_mul: int = 8, **physics: float) -> Evaluation:
    """The trained agent is the shipped one, whatever runs there are."""
    entrant = SHIPPED / f"{name}.npz" if agent == "trained" else agent
    return a2c.evaluate(entrant, name, episodes, step_mul=step_mul, physics=physics)


def with_interval(summary: dict[str, Any]) -> str:
    """The mean, and half of its 95% interval."""
    mean, margin = summary["mean"], summary["interval"][1] - summary["mean"]
    digits = 0 if margin >= 3 else 1 if margin >= 0.15 else 2
    return f"{mean:,.{digits}f} ± {margin:,.{digits}f}"


def _score(name: str, agent: str) -> str:
    episodes = 100 if MAPS[name].loops > 5000 else 1000
    return with_interval(play(name, agent, episodes).summary())


def main() -> None:
    header("Map", "Random actions", "Script", "Shipped agent")
    for name in MAPS:
        row(name, *(_score(name, agent) for agent in ("random", "script", "trained")))


if __name__ == "__main__":
    main()
