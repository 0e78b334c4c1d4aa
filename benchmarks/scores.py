"""Scores of random play, the scripts and the shipped agents, and how they depend on the reach."""

from a2c.players import SHIPPED, find_trained, make_player
from benchmarks.tables import header, row
from common.evaluation import Trial, evaluate
from minigames.maps import MAPS
from minigames.sim.state import Physics

EPISODES = 200


def _score(name: str, agent: str, step_mul: int = 8, **physics: float) -> str:
    path = SHIPPED / f"{name}.npz"
    if agent == "trained" and not path.exists():
        return "none"
    trained = find_trained(path, "best", None, name) if agent == "trained" else None
    trial = Trial(
        MAPS[name], EPISODES, step_mul=step_mul, backend_options={"physics": Physics(**physics)}
    )
    result = evaluate(make_player(agent, MAPS[name], step_mul, trained, False), trial)
    return f"{result.mean:.1f} ({min(result.scores)} to {max(result.scores)})"


def main() -> None:
    header("Map", "Random rows", "Script", "Shipped agent")
    for name in MAPS:
        row(name, *(_score(name, agent) for agent in ("random", "script", "trained")))
    header("CollectMineralShards with", "Script", "Shipped agent")
    variations: dict[str, dict] = {
        "reach 1.6, no delay": dict(shard_reach=1.6, shard_delay=0),
        "speed 15% lower": dict(speed=0.85),
        "`step_mul` 2": dict(step_mul=2),
    }
    for label, changes in variations.items():
        row(
            label,
            *(_score("CollectMineralShards", agent, **changes) for agent in ("script", "trained")),
        )


if __name__ == "__main__":
    main()
