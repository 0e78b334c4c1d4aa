"""Plays whole episodes with any agent, and sums the scores up."""

import contextlib
import dataclasses
import math
import statistics
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from common.evaluation.agent import Agent
from common.evaluation.intervals import interval_of
from common.evaluation.recorder import Recorder
from common.evaluation.replay import Track
from common.evaluation.report import describe_scores
from minigames.backends import BACKENDS
from minigames.spec import seeds
from minigames.spec.interfaces import Interface
from minigames.spec.maps import Map


class Player(NamedTuple):
    name: str
    make: Callable[[int], Agent]  # For so many games.
    interface: Interface | None = None  # By default the table's, with no layers.
    most_games: int = 256  # At once.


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
        return interval_of(self.scores)

    def __repr__(self) -> str:
        return describe_scores(self.summary())

    def summary(self) -> dict[str, Any]:
        variation = self.conditions.map.variation
        return {
            "map": self.conditions.map.name,
            **({"variation": variation} if variation else {}),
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

    at_once = min(BACKENDS[conditions.backend].evaluation_games, player.most_games)
    each = math.ceil(conditions.episodes / at_once)
    games = math.ceil(conditions.episodes / each)
    owed = np.minimum(each, conditions.episodes - each * np.arange(games))
    scores: list[list[int]] = [[] for _ in range(games)]
    agent, track = player.make(games), None
    env = MinigameVectorEnv(
        conditions.map,
        games,
        conditions.backend,
        conditions.step_mul,
        interface=player.interface or "table",
        **conditions.backend_options,
    )
    with contextlib.closing(env):
        first = seeds.advance(
            seeds.first_seeds(conditions.purpose, conditions.seed, games, each),
            conditions.first_episode,
        )
        observation, _ = env.reset(options={"seeds": first})
        started = np.ones(games, bool)
        if attach := getattr(agent, "attach", None):
            attach(env)
        while (owed > 0).any():
            each_step()
            if started.any():
                agent.begin(started, env.episode_seeds)
            env.spectating = record and track is None
            if env.spectating and started[0]:
                recorder = Recorder(env, player.name, conditions.backend_options.get("physics"))
            actions = agent.act(observation)
            observation, _, ended, broken, info = env.step(actions)
            if env.spectating and not broken[0]:
                recorder.add_step(agent.overlay(0), actions[0], info)
                track = recorder.track() if ended[0] else None
            for game in np.flatnonzero(ended & (owed > 0)):
                scores[game].append(int(info["final_info"]["score"][game]))
                owed[game] -= 1
            started = ended | broken
        return Evaluation(
            conditions, player.name, env.backend.label, [s for game in scores for s in game], track
        )


def one_by_one(player: Player, conditions: EvaluationSettings) -> Iterator[Evaluation]:
    """The episodes that `evaluate` would play, each recorded."""
    for number in range(conditions.episodes):
        one = dataclasses.replace(conditions, episodes=1, first_episode=number)
        yield evaluate(player, one, record=True)
