"""Plays whole episodes with any agent, and sums the scores up."""

import contextlib
import dataclasses
import math
import statistics
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from common.evaluation.agent import Agent
from common.evaluation.replay import Recorder, Track
from minigames.backends import BACKENDS
from minigames.spec import seeds
from minigames.spec.maps import Map


class Player(NamedTuple):
    name: str
    make: Callable[[int], Agent]  # For so many games.
    needs_layers: bool = False


@dataclasses.dataclass(frozen=True)
class EvaluationSettings:
    """Which episodes to play. On the simulator, episode i is the same however many there are."""

    map: Map
    episodes: int
    backend: str = "sim"
    step_mul: int = 8
    seed: int = 0
    purpose: seeds.Purpose = seeds.Purpose.EVALUATION
    first_episode: int = 0
    backend_options: dict[str, Any] = dataclasses.field(default_factory=dict)


class Evaluation(NamedTuple):
    conditions: EvaluationSettings
    agent: str
    label: str  # The backend's.
    scores: list[int]
    track: Track | None = None  # The first episode.

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores)

    @property
    def interval(self) -> tuple[float, float] | None:
        """95% confidence for the mean, by Student's t."""
        freedom = len(self.scores) - 1
        if freedom == 0:
            return None
        from scipy.special import stdtrit  # Slow to import, and --help does without.

        t = float(stdtrit(freedom, 0.975))
        margin = t * statistics.stdev(self.scores) / math.sqrt(len(self.scores))
        return self.mean - margin, self.mean + margin

    def summary(self) -> dict[str, Any]:
        return {
            "map": self.conditions.map.name,
            "agent": self.agent,
            "backend": self.conditions.backend,
            "label": self.label,
            "step_mul": self.conditions.step_mul,
            "seed": self.conditions.seed,
            "episodes": len(self.scores),
            "mean": self.mean,
            "std": statistics.pstdev(self.scores),
            "min": min(self.scores),
            "max": max(self.scores),
            "interval": self.interval,
            "scores": self.scores,
        }


def evaluate(
    player: Player,
    conditions: EvaluationSettings,
    record: bool = False,
    each_step: Callable[[], None] = lambda: None,
) -> Evaluation:
    """Each game plays a fixed share of the episodes, so short ones are not favoured."""
    from minigames.envs.vector import (
        MinigameVectorEnv,  # Numba, which --help does without.
    )

    each = math.ceil(conditions.episodes / BACKENDS[conditions.backend].evaluation_games)
    games = math.ceil(conditions.episodes / each)
    owed = np.minimum(each, conditions.episodes - each * np.arange(games))
    scores: list[list[int]] = [[] for _ in range(games)]
    agent, track = player.make(games), None
    env = MinigameVectorEnv(
        conditions.map.name,
        games,
        conditions.backend,
        conditions.step_mul,
        player.needs_layers,
        **conditions.backend_options,
    )
    with contextlib.closing(env):
        first = seeds.advance(
            seeds.first_seeds(conditions.purpose, conditions.seed, games, each),
            conditions.first_episode,
        )
        observation, _ = env.reset(options={"seeds": first})
        started = np.ones(games, bool)
        while (owed > 0).any():
            each_step()
            if started.any():
                agent.begin(started, env.episode_seeds)
            env.spectating = record and track is None
            if env.spectating and started[0]:
                recorder, seed = Recorder(), int(env.episode_seeds[0])
                recorder.add_frame(_first(observation), env.backend.scene(0))
            actions = agent.act(observation)
            observation, _, ended, broken, info = env.step(actions)
            if env.spectating and not broken[0]:
                recorder.add_step(agent, actions[0], info)
                recorder.add_frame(
                    info["final_obs"][0] if ended[0] else _first(observation), info["scene"]
                )
                if ended[0]:
                    track = recorder.track(
                        conditions.map,
                        player.name,
                        conditions.backend,
                        env.backend.label,
                        conditions.step_mul,
                        seed,
                    )
            for game in np.flatnonzero(ended & (owed > 0)):
                scores[game].append(int(info["final_info"]["score"][game]))
                owed[game] -= 1
            started = ended | broken
        return Evaluation(
            conditions, player.name, env.backend.label, [s for game in scores for s in game], track
        )


def _first(observation: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name: part[0].copy() for name, part in observation.items()}
