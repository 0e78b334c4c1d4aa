"""Scores of random play, the scripts and the shipped agents."""

import functools

from a2c.players import SHIPPED, find_trained, make_player
from benchmarks.tables import header, row
from common.evaluation.scoring import Evaluation, EvaluationSettings, Player, evaluate
from minigames.spec.maps import MAPS
from minigames.spec.physics import Physics

EPISODES = 200


@functools.cache
def _player(name: str, agent: str, step_mul: int) -> Player:
    trained = find_trained(SHIPPED / f"{name}.npz", "best", None, name)
    return make_player(agent, MAPS[name], step_mul, trained, False)


def play(name: str, agent: str, episodes: int, step_mul: int = 8, **physics: float) -> Evaluation:
    options = {"physics": Physics(**physics)}
    trial = EvaluationSettings(MAPS[name], episodes, step_mul=step_mul, backend_options=options)
    return evaluate(_player(name, agent, step_mul), trial)


def _score(name: str, agent: str, step_mul: int = 8, **physics: float) -> str:
    result = play(name, agent, EPISODES, step_mul, **physics)
    return f"{result.mean:,.1f} ({min(result.scores):,} to {max(result.scores):,})"


def main() -> None:
    header("Map", "Random rows", "Script", "Shipped agent")
    for name in MAPS:
        row(name, *(_score(name, agent) for agent in ("random", "script", "trained")))
    header("CollectMineralShards with", "Script", "Shipped agent")
    variations: dict[str, dict] = {
        "reach 1.6, no delay": dict(shard_reach=1.6, shard_delay=0),
        "`step_mul` 2": dict(step_mul=2),
    }
    for label, changes in variations.items():
        row(
            label,
            *(_score("CollectMineralShards", agent, **changes) for agent in ("script", "trained")),
        )


if __name__ == "__main__":
    main()
