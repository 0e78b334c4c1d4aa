"""Scores of random play, the scripts and the shipped agents."""

import functools
from typing import Any

from a2c.players import SHIPPED, find_trained, make_player
from benchmarks.tables import header, row
from common.evaluation.scoring import Evaluation, EvaluationSettings, Player, evaluate
from minigames.spec.maps import MAPS
from minigames.spec.physics import Physics


@functools.cache
def _player(name: str, agent: str, step_mul: int) -> Player:
    trained = find_trained(SHIPPED / f"{name}.npz", "best", None, name)
    return make_player(agent, MAPS[name], step_mul, trained, False)


def play(name: str, agent: str, episodes: int, step_mul: int = 8, **physics: float) -> Evaluation:
    options = {"physics": Physics(**physics)}
    conditions = EvaluationSettings(
        MAPS[name], episodes, step_mul=step_mul, backend_options=options
    )
    return evaluate(_player(name, agent, step_mul), conditions)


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
