"""A pool of workers that share a run's games, and the one that runs on threads."""

import concurrent.futures
import math
from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

import numpy as np

from a2c.acting.tally import Tally, add_tallies
from a2c.acting.worker import Gradient, Worker, add_gradients
from a2c.training.learner import Learner
from common.config.settings import Settings
from minigames.backends import BACKENDS
from minigames.records import Arrays

T = TypeVar("T")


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
    """All of a run's games, wherever they are played. Calls use the learner's present weights."""

    label: str  # The backend's, known once the games have started.

    def start(self, state: Arrays, quota: int, episodes_played: int) -> None:
        """Carries on from `state`, or if that is empty begins fresh episodes."""

    def collect(self, quota: int) -> Tally:
        """Plays one rollout of every game. Each worker keeps its own."""

    def gradient(self) -> Gradient:
        """On the rollouts last collected."""

    def state(self) -> Arrays: ...

    def close(self) -> None: ...


class ThreadPool:
    """TensorFlow and the compiled games release the GIL, so threads keep the cores busy."""

    def __init__(self, settings: Settings, learner: Learner) -> None:
        threads = settings.threads
        turns = math.ceil(settings.games / threads / BACKENDS[settings.backend].games_per_worker)
        self._shares = share_out(settings.games, threads * turns)
        self.workers = [Worker(settings, learner, numbers) for numbers in self._shares]
        self._executor = concurrent.futures.ThreadPoolExecutor(threads)
        self.label = ""

    def start(self, state: Arrays, quota: int, episodes_played: int) -> None:
        def start(worker: Worker) -> None:
            worker.runner.start(share_of(state, worker.runner.numbers), quota, episodes_played)

        self._each(start)
        self.label = self.workers[0].runner.env.backend.label

    def collect(self, quota: int) -> Tally:
        return add_tallies(self._each(lambda worker: worker.collect(quota)))

    def gradient(self) -> Gradient:
        return add_gradients(self._each(lambda worker: worker.gradient()))

    def state(self) -> Arrays:
        return merge([worker.runner.state() for worker in self.workers], self._shares)

    def close(self) -> None:
        self._executor.shutdown()
        for worker in self.workers:
            worker.runner.env.close()

    def _each(self, job: Callable[[Worker], T]) -> list[T]:
        futures = [self._executor.submit(job, worker) for worker in self.workers]
        concurrent.futures.wait(futures)  # Even if one fails, the others must come to rest.
        return [future.result() for future in futures]
