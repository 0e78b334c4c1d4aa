"""Steps/s of the pysc2 interface and the wrappers on one core, beside pysc2 on our server."""

import contextlib
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import psutil

from benchmarks.tables import header, row
from common.evaluation.random_agent import RandomCalls
from minigames.envs import wrappers
from minigames.envs.vector import MinigameVectorEnv
from minigames.sc2.server.stand_in import install_simulator
from minigames.spec.arguments import to_pysc2
from minigames.spec.maps import MAPS

_STEPS = 240
_SHARDS = "CollectMineralShards"


def _batched(name: str, games: int, **options: Any) -> tuple[float, list[Any]]:
    """With random calls, whose choosing is not timed. Also returns the first game's calls."""
    env = MinigameVectorEnv(name, games, interface="pysc2", **options)
    observation, _ = env.reset(options={"seeds": np.arange(games)})
    agent, spent = RandomCalls(games, env.interface), []
    calls: list[Any] = []
    agent.begin(np.ones(games, bool), env.episode_seeds)
    for _ in range(_STEPS):
        actions, began = agent.act(observation), time.perf_counter()
        observation, _, ended, _, info = env.step(actions)
        spent.append(time.perf_counter() - began)
        calls.append(None if ended[0] or (calls and not calls[-1]) else info["call"][0].item())
    return games * (_STEPS - 1) / sum(spent[1:]), list(filter(None, calls))


def _through_pysc2(name: str, calls: list[Any]) -> float:
    """The same calls in the same episode, with the least that pysc2 can be asked for."""
    from pysc2_evolved.env import sc2_env
    from pysc2_evolved.lib.actions import FunctionCall

    with sc2_env.SC2Env(
        map_name=name,
        players=[sc2_env.Agent(sc2_env.Race.terran)],
        agent_interface_format=sc2_env.parse_agent_interface_format(32, 32),
        step_mul=8,
        random_seed=0,
    ) as env:
        env.reset()
        times = [
            env.step([FunctionCall(*to_pysc2(call))]) and time.perf_counter() for call in calls
        ]
    return (len(times) - 11) / (times[-1] - times[10])


def _speed(games: int, step: Callable[[], object]) -> str:
    step()
    began = time.perf_counter()
    for _ in range(_STEPS):
        step()
    return f"{round(games * _STEPS / (time.perf_counter() - began), -3):,.0f}"


def _wrapped(games: int, *wraps: Callable[[Any], Any], **options: Any) -> str:
    env = gymnasium.make_vec(f"sc2/{_SHARDS}-v0", num_envs=games, **options)
    for wrap in wraps:
        env = wrap(env)
    env.reset()
    actions = np.array(
        [env.action_space.sample() for _ in range(games)]
        if hasattr(env, "step_wait")
        else env.action_space.sample()
    )
    return _speed(games, lambda: env.step(actions))


def main() -> None:
    psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[:1])
    header("Map", "pysc2 on our server", "128 games, batched", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        install_simulator(Path(scratch, "game"))
        os.environ["SC2PATH"] = str(Path(scratch, "game"))
        for name in MAPS:
            ours, calls = _batched(name, 128)
            theirs = _through_pysc2(name, calls)
            row(
                name, f"{round(theirs, -1):,.0f}", f"{round(ours, -3):,.0f}", f"{ours / theirs:.0f}"
            )
    sizes = (16, 32, 64, 128)
    header("Games of shards", *(f"{size} px" for size in sizes))
    for games in (1, 16, 128):
        row(games, *(f"{round(_batched(_SHARDS, games, screen=s)[0], -2):,.0f}" for s in sizes))
    flat = (wrappers.float_observations, wrappers.continuous_targets)
    cases: dict[str, tuple[tuple[Any, ...], dict[str, Any]]] = {
        "Floats and continuous targets": (flat, {}),
        "Images and factored targets": (
            (wrappers.image_observations, wrappers.factored_targets),
            {"layers": True},
        ),
    }
    with contextlib.suppress(ImportError):
        from minigames.envs.sb3 import SB3VecEnv

        cases["The first, in `SB3VecEnv`"] = ((*flat, SB3VecEnv), {})
    header("Wrappers, on shards", "8 games", "128", "1,024")
    for name, (wraps, options) in cases.items():
        row(name, *(_wrapped(games, *wraps, **options) for games in (8, 128, 1024)))


if __name__ == "__main__":
    main()
