"""Steps a second through the Gymnasium interfaces on one core, and the commands' waiting times."""

import subprocess
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np

from benchmarks.tables import header, program, row
from common.evaluation.agent import Agent
from common.evaluation.random_agent import RandomAgent
from minigames.envs.vector import MinigameVectorEnv
from minigames.spec.maps import MAPS
from scripted.player import ScriptedPlayer


def _vector(env: MinigameVectorEnv, agent: Agent, with_agent: bool) -> str:
    """Over one whole episode, since a base slows down as it grows."""
    (observation, _), started = env.reset(seed=0), np.ones(env.num_envs, bool)
    steps, seconds = env.map.steps(8), 0.0
    for step in range(steps + 1):  # The first compiles.
        before_agent = time.perf_counter()
        if started.any():
            agent.begin(started, env.episode_seeds)
        actions = agent.act(observation)
        before_env = time.perf_counter()
        observation, _, started, _, _ = env.step(actions)
        seconds += (time.perf_counter() - (before_agent if with_agent else before_env)) * (step > 0)
    return f"{round(env.num_envs * steps / seconds, -3):,.0f}"


def _single(name: str, steps: int = 3000) -> str:
    env = gymnasium.make(f"sc2/{name}-v0")
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(steps)]
    env.reset(seed=0)
    began = time.perf_counter()
    for action in actions:
        if env.step(action)[2]:
            env.reset()
    return f"{round(steps / (time.perf_counter() - began), -3):,.0f}"


def _timed(name: str, *arguments: object) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        began = time.perf_counter()
        subprocess.run(program(name, *arguments), capture_output=True, cwd=Path(scratch))
    return f"{time.perf_counter() - began:.1f} s"


def main() -> None:
    header("Map", "Random play", "With layers", "With its script", "One environment")
    for name, spec in MAPS.items():
        row(
            name,
            _vector(MinigameVectorEnv(name, 128), RandomAgent(128), False),
            _vector(MinigameVectorEnv(name, 32, layers=True), RandomAgent(32), False),
            _vector(MinigameVectorEnv(name, 32), ScriptedPlayer(spec, 32, 8), True),
            _single(name),
        )
    header("Games of CollectMineralShards", "Random play")
    for games in (16, 64, 512, 4096):
        row(games, _vector(MinigameVectorEnv(num_envs=games), RandomAgent(games), False))
    _timed("enjoy", "--episodes", "1")  # Fills the caches of compiled code.
    header("Command", "Time")
    for name, *arguments in (
        ("train", "--help"),
        ("train", "--lr", "-1"),
        ("enjoy", "--episodes", "100"),
        ("enjoy", "--agent", "script", "--video", "episode.mp4"),
    ):
        row(f"`python {name}.py {' '.join(arguments)}`", _timed(name, *arguments))


if __name__ == "__main__":
    main()
