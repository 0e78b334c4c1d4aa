"""Plays whole episodes with any agent, and sums the scores up."""

import contextlib
import dataclasses
import math
import statistics
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from common.evaluation.agent import Agent
from common.evaluation.intervals import interval_of
from common.evaluation.recorder import Recorder
from common.evaluation.replay import Track
from common.evaluation.report import describe_scores
from minigames.backends import BACKENDS
from minigames.spec.interfaces import Interface
from minigames.spec.maps import Map
from minigames.spec.physics import Physics, changed_numbers
from minigames.spec.seeds import Purpose, advance, first_seeds
from minigames.spec.variations import drawn_values

# A seed from here up is an episode's own, as a replay shows it. That episode is then the first.
LEAST_EPISODE_SEED = 2**30
# This is among the taught seeds of weights from a release that kept no list of them.
UNKNOWN_SEEDS = -1


class Player(NamedTuple):
    name: str
    make: Callable[[int], Agent]  # It is given the number of games.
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
    purpose: Purpose = Purpose.EVALUATION
    first_episode: int = 0
    backend_options: dict[str, Any] = dataclasses.field(default_factory=dict)
    taught: frozenset[int] = frozenset()  # The episodes with these seeds are passed over.

    @property
    def physics(self) -> dict[str, float]:
        """The simulator's changed numbers, but for those that the map's variation sets."""
        changed = changed_numbers(self.backend_options.get("physics", Physics()))
        return {name: value for name, value in changed.items() if name not in self.map.variation}

    def episode_seeds(self) -> dict[int, int]:
        """Each episode's seed, by its number."""
        purpose, first = self.purpose, self.seed
        if purpose == Purpose.EVALUATION and UNKNOWN_SEEDS in self.taught:
            purpose = Purpose.RECORDING  # That release could not record any of these.
        if first < LEAST_EPISODE_SEED:
            first = first_seeds(purpose, self.seed, 1)[0]
        numbers = self.first_episode + np.arange(self.episodes + len(self.taught))
        pairs = zip(numbers.tolist(), advance(first, numbers).tolist(), strict=True)
        return dict([pair for pair in pairs if pair[1] not in self.taught][: self.episodes])


class EpisodeScore(NamedTuple):
    number: int
    seed: int
    score: int
    drawn: dict[str, float]  # The value that it took from each of a variation's ranges.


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

    @property
    def episodes(self) -> list[EpisodeScore]:
        seeds = dataclasses.replace(self.conditions, episodes=len(self.scores)).episode_seeds()
        return [
            EpisodeScore(number, seed, score, drawn_values(self.conditions.map.variation, seed))
            for (number, seed), score in zip(seeds.items(), self.scores, strict=True)
        ]

    def __repr__(self) -> str:
        return describe_scores(self.summary())

    def summary(self) -> dict[str, Any]:
        changes = {"variation": self.conditions.map.variation, "physics": self.conditions.physics}
        return {
            "map": self.conditions.map.name,
            **{name: changed for name, changed in changes.items() if changed},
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
            "episode_list": [episode._asdict() for episode in self.episodes],
        }


def evaluate(
    player: Player,
    conditions: EvaluationSettings,
    record: bool = False,
    each_step: Callable[[], None] = lambda: None,
) -> Evaluation:
    """Each game plays a fixed share of the episodes, so short ones are not favoured."""
    from minigames.envs.vector import MinigameVectorEnv  # It needs Numba, and --help does not.

    at_once = min(BACKENDS[conditions.backend].evaluation_games, player.most_games)
    each = math.ceil(conditions.episodes / at_once)
    games = math.ceil(conditions.episodes / each)
    owed = np.minimum(each, conditions.episodes - each * np.arange(games))
    scores: list[list[int]] = [[] for _ in range(games)]
    seeds, taught = conditions.episode_seeds(), np.array(list(conditions.taught))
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
        observation, _ = env.reset(options={"seeds": np.array(list(seeds.values())[::each])})
        started = np.ones(games, bool)
        if attach := getattr(agent, "attach", None):
            attach(env)
        if number_episodes := getattr(agent, "number_episodes", None):
            number_episodes({seed: number for number, seed in seeds.items()})
        while (owed > 0).any():
            each_step()
            if started.any():
                while (passed_over := np.isin(env.episode_seeds, taught)).any():
                    observation = env.abandon(passed_over)
                agent.begin(started, env.episode_seeds)
            env.spectating = record and track is None
            if env.spectating and started[0]:
                recorder = Recorder(env, player.name, conditions.physics)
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
