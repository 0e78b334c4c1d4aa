"""Runs pysc2's own agents through the server, beside their real scores, and times the server."""

import argparse
import contextlib
import os
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from minigames.sc2.server.stand_in import install_simulator

# isort: split
from pysc2_evolved.agents import random_agent, scripted_agent

from benchmarks.agent_loop import open_env, play_episode
from benchmarks.play_agent import Job
from benchmarks.tables import header, row
from common.evaluation.random_agent import RandomAgent
from minigames.envs.vector import MinigameVectorEnv

# The map, the agent, the screen's size and the real game's score (docs/simulator.md has sources).
CASES = (
    ("MoveToBeacon", scripted_agent.MoveToBeacon, 16, "25.87"),
    ("DefeatRoaches", scripted_agent.DefeatRoaches, 64, "97 to 109"),
    ("CollectMineralShards", random_agent.RandomAgent, 64, "17"),
    ("FindAndDefeatZerglings", random_agent.RandomAgent, 64, "4"),
    ("DefeatRoaches", random_agent.RandomAgent, 64, "1"),
    ("DefeatZerglingsAndBanelings", random_agent.RandomAgent, 64, "23"),
)


def _open(name: str, size: int, feature_units: bool = False) -> Any:
    job = Job("", name, screen=size, minimap=min(size, 64), feature_units=feature_units)
    return open_env("pysc2_evolved", job._asdict())


def play(env: Any, agent: Any, episodes: int) -> list[int]:
    np.random.seed(0)  # noqa: NPY002  # pysc2's random agent uses it.
    agent.setup(env.observation_spec()[0], env.action_spec()[0])
    scores = []
    for _ in range(episodes):
        score, error = play_episode(env, agent)
        if error:
            raise RuntimeError(error)
        scores.append(score)
    return scores


def _time_server() -> None:
    header("One game of shards at 32 px", "Steps/s", "Client's CPU a step", "Server's")
    with _open("CollectMineralShards", 32, feature_units=True) as env:
        agent = random_agent.RandomAgent()
        play(env, agent, 1)
        processes = (psutil.Process(), psutil.Process().children()[-1])
        before, began = [sum(p.cpu_times()[:2]) for p in processes], time.perf_counter()
        play(env, agent, 15)
        seconds, steps = time.perf_counter() - began, 15 * 240
        spent = (sum(p.cpu_times()[:2]) - start for p, start in zip(processes, before, strict=True))
        row(
            "`SC2Env` with feature units",
            f"{steps / seconds:,.0f}",
            *(f"{1000 * s / steps:.2f} ms" for s in spent),
        )
    with contextlib.closing(MinigameVectorEnv(backend="sc2")) as games:
        (observation, _), random_player = games.reset(seed=0), RandomAgent(1)
        began = time.perf_counter()
        for _ in range(steps):
            observation, *_ = games.step(random_player.act(observation))
        row("Our `sc2` backend", f"{steps / (time.perf_counter() - began):,.0f}", "", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["scores", "speed"])
    parser.add_argument("--episodes", type=int, default=200)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        install_simulator(Path(folder))
        os.environ["SC2PATH"] = folder
        if flags.table == "speed":
            _time_server()
            return
        header(
            "Map", "pysc2's agent", "Screen", "Real game", f"Simulated, {flags.episodes} episodes"
        )
        for name, agent, size, real in CASES:
            with _open(name, size) as env:
                kind = "random" if agent is random_agent.RandomAgent else "script"
                scores = play(env, agent(), flags.episodes)
                row(name, kind, size, real, f"{statistics.fmean(scores):.2f}")


if __name__ == "__main__":
    main()
