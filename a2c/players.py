"""Finds the agents that enjoy.py is asked for. Only a trained one brings TensorFlow in."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from common.evaluation.scoring import Player
from common.runs.checkpoint import Checkpoint, load_checkpoint
from common.runs.folder import RUNS
from common.runs.search import NoAgent, find_agent
from minigames.spec.maps import Map

if TYPE_CHECKING:
    from a2c.networks.base import Network

SHIPPED = Path(__file__).parent / "agents"
AGENTS = ("trained", "script", "random")


class Trained(NamedTuple):
    checkpoint: Checkpoint
    description: str


def find_trained(
    run_dir: Path | None, which: str, map_name: str | None, default_map: str
) -> Trained | None:
    """From `run_dir`, else the newest run, else the agent shipped for the map, if there is one."""
    try:
        path, checkpoint = find_agent(run_dir or RUNS, which, map_name, trained_only=not run_dir)
    except NoAgent:
        if run_dir:
            raise
        path = SHIPPED / f"{map_name or default_map}.npz"
        if not path.exists():
            return None
        return Trained(
            load_checkpoint(path),
            f"No trained run found. Playing the agent shipped for {path.stem}.",
        )
    return Trained(checkpoint, f"Using {path}, trained for {checkpoint.steps:,} steps.")


def as_player(network: "Network", greedy: bool = False) -> Player:
    from a2c.acting.policy import Policy

    name = "trained, greedy" if greedy else "trained"
    return Player(name, functools.partial(Policy, network, greedy=greedy), network.needs_layers)


def make_player(
    name: str, spec: Map, step_mul: int, trained: Trained | None, greedy: bool
) -> Player:
    if name == "script":
        from scripted.player import ScriptedPlayer

        return Player(name, lambda games: ScriptedPlayer(spec, games, step_mul))
    if name == "random":
        from common.evaluation.random_agent import RandomAgent

        return Player(name, RandomAgent)
    from a2c.networks.weights import load_network

    assert trained
    return as_player(load_network(trained.checkpoint), greedy)
