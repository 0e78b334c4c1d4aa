"""Scores of players that need no training. Each is measured once, and kept in the folder."""

import functools
import json
from pathlib import Path
from typing import Any

import a2c
from a2c.acting.policy import as_player
from a2c.networks.base import Network, build_network
from a2c.networks.weights import load_network
from a2c.players import shipped
from common.evaluation.scoring import EvaluationSettings, evaluate
from common.runs.checkpoint import load_checkpoint
from minigames.spec.maps import MAPS
from minigames.spec.physics import PLAUSIBLE, Physics

# Enough for a standard error of about 3% of the score, or less.
FIGHT_EPISODES = {
    "FindAndDefeatZerglings": 32,
    "DefeatRoaches": 256,
    "DefeatZerglingsAndBanelings": 64,
}


def usual_episodes(name: str) -> int:
    return 64 if MAPS[name].loops > 5000 else 512


@functools.cache  # Compiling a network takes longer than playing a case.
def _network(agent: str, name: str, interface: str) -> Network:
    if agent == "shipped":
        return load_network(load_checkpoint(shipped(name, interface)))
    return build_network(a2c.Settings(map=name, interface=interface))


def _play(agent: str, name: str, episodes: int, interface: str, physics: dict[str, Any]) -> Any:
    if agent in ("random", "script"):
        return a2c.evaluate(agent, name, episodes, physics=physics, interface=interface)
    options = {"physics": Physics(**physics)}
    settings = EvaluationSettings(MAPS[name], episodes, backend_options=options)
    return evaluate(as_player(_network(agent, name, interface)), settings)


def score(
    root: Path, agent: str, name: str, episodes: int, interface: str = "table", **physics: float
) -> dict[str, Any]:
    """The `mean` and `interval` of "random", "script", "untrained" or "shipped"."""
    words = [agent, name, episodes, interface, *(f"{k}={v}" for k, v in physics.items())]
    path = root / "scores" / f"{'-'.join(map(str, words))}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(_play(agent, name, episodes, interface, physics).summary()))
    return json.loads(path.read_text())


def range_ends(name: str) -> list[tuple[str, float]]:
    """Each end of an open number's range that differs from the best fit, and can matter here."""
    return [
        (number, end)
        for number, ends in PLAUSIBLE.items()
        for end in ends
        if end != getattr(Physics(), number) and (MAPS[name].fog or number != "extra_sight")
    ]
