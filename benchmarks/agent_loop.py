"""Plays a pysc2 agent against whatever is at SC2PATH, on behalf of play_agent.py.

It runs under the agent's own Python, so it imports nothing of this project and needs only 3.8.
"""

from __future__ import annotations

import importlib
import json
import random
import sys
from typing import Any

import numpy as np


def play_episode(env: Any, agent: Any) -> tuple[int, str | None]:
    """The score, and the error if the agent crashed or called an unavailable function."""
    (step,) = env.reset()
    agent.reset()
    error = None
    try:
        while not step.last():
            (step,) = env.step([agent.step(step)])
    except Exception as crash:
        error = f"{type(crash).__name__}: {crash}"
    return int(step.observation.score_cumulative.score), error


def open_env(package: str, job: dict[str, Any]) -> Any:
    sc2_env = importlib.import_module(f"{package}.env.sc2_env")
    return sc2_env.SC2Env(
        map_name=job["map"],
        players=[sc2_env.Agent(sc2_env.Race.terran)],
        agent_interface_format=sc2_env.AgentInterfaceFormat(
            feature_dimensions=sc2_env.Dimensions(screen=job["screen"], minimap=job["minimap"]),
            use_feature_units=job["feature_units"],
        ),
        step_mul=job["step_mul"],
        random_seed=job["seed"],
    )


def play(job: dict[str, Any]) -> dict[str, Any]:
    module, name = job["agent"].split(":")
    try:
        agent_class = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError) as error:
        return {"error": f"Cannot load {job['agent']} with {sys.executable}: {error}."}
    importlib.import_module("absl.flags").FLAGS(["agent"])  # pysc2 reads its flags at launch.
    random.seed(job["seed"])
    np.random.seed(job["seed"])  # noqa: NPY002  # Agents use the global generator.
    with open_env("pysc2" if "pysc2" in sys.modules else "pysc2_evolved", job) as env:
        agent = agent_class()
        agent.setup(env.observation_spec()[0], env.action_spec()[0])
        episodes = [play_episode(env, agent) for _ in range(job["episodes"])]
    return {
        "scores": [score for score, _ in episodes],
        "errors": [error for _, error in episodes],
    }


if __name__ == "__main__":
    job = json.loads(sys.argv[1])
    sys.path[0] = job["path"]  # In place of this folder, whose modules could hide the agent's.
    result = play(job)
    with open(sys.argv[2], "w", encoding="utf-8") as file:
        json.dump(result, file)
