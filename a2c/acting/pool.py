"""Workers share the games out. Each plays its own, and returns the gradient of their rollout."""

import concurrent.futures
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from a2c.acting.runner import Runner
from a2c.training.learner import Learner
from common.config.settings import Settings
from common.runs.metrics import Episode, add_sums
from minigames.records import Arrays

T = TypeVar("T")

_MOST_GAMES_AT_ONCE = 128  # With more in one runner, its arrays fall out of the processor's cache.


class Contribution(NamedTuple):
    """All of it adds up across workers."""

    gradient: np.ndarray
    sums: dict[str, float]
    episodes: list[Episode]


def contribute(runner: Runner, learner: Learner, quota: int) -> Contribution:
    rollout, tally = runner.run(quota)
    gradient, sums = learner.gradient(rollout)
    return Contribution(gradient, sums | tally.sums, tally.episodes)


def combine(parts: list[Contribution]) -> Contribution:
    return Contribution(
        np.sum([part.gradient for part in parts], axis=0),
        add_sums(part.sums for part in parts),
        [episode for part in parts for episode in part.episodes],
    )


def share_out(games: int, workers: int) -> list[np.ndarray]:
    """Each worker's game numbers. Dealing them round spreads the scripted games evenly."""
    return [np.arange(first, games, workers) for first in range(min(workers, games))]


def share_of(state: Arrays, numbers: np.ndarray) -> Arrays:
    return {name: part[numbers] for name, part in state.items()}


def merge(states: list[Arrays], shares: Iterable[np.ndarray]) -> Arrays:
    """The workers' games in number order, so that any other number of workers can resume them."""
    order = np.argsort(np.concatenate(list(shares)))
    return {name: np.concatenate([state[name] for state in states])[order] for name in states[0]}


class WorkerPool(Protocol):
    """All of a run's games, wherever they are played."""

    label: str  # The backend's, known once the games have started.

    def start(self, state: Arrays, quota: int, episodes_played: int) -> None:
        """Carries on from `state`, or if that is empty begins fresh episodes."""

    def collect(self, quota: int) -> Contribution:
        """One rollout of every game, with the learner's present weights."""

    def state(self) -> Arrays: ...

    def close(self) -> None: ...


class ThreadPool:
    """TensorFlow and the compiled games release the GIL, so threads keep the cores busy."""

    def __init__(self, settings: Settings, learner: Learner) -> None:
        self._learner = learner
        turns = math.ceil(settings.games / settings.threads / _MOST_GAMES_AT_ONCE)
        shares = share_out(
            settings.games, settings.threads * (turns if settings.backend == "sim" else 1)
        )
        self.runners = [Runner(settings, learner.network, numbers) for numbers in shares]
        self._pool = concurrent.futures.ThreadPoolExecutor(settings.threads)
        self.label = ""

    def start(self, state: Arrays, quota: int, episodes_played: int) -> None:
        self._each(
            lambda runner: runner.start(share_of(state, runner.numbers), quota, episodes_played)
        )
        self.label = self.runners[0].env.backend.label

    def collect(self, quota: int) -> Contribution:
        return combine(self._each(lambda runner: contribute(runner, self._learner, quota)))

    def state(self) -> Arrays:
        return merge([r.state() for r in self.runners], (r.numbers for r in self.runners))

    def close(self) -> None:
        self._pool.shutdown()
        for runner in self.runners:
            runner.env.close()

    def _each(self, job: Callable[[Runner], T]) -> list[T]:
        futures = [self._pool.submit(job, runner) for runner in self.runners]
        concurrent.futures.wait(futures)  # Even if one fails, the others must come to rest.
        return [future.result() for future in futures]
