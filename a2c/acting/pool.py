"""A pool of workers that share a run's games, and the one that runs on threads."""

import concurrent.futures
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

import numpy as np

from a2c.acting.worker import Worker
from a2c.algorithms.base import build_algorithm
from a2c.algorithms.gradients import Gradient, GradientFunction, add_gradients
from a2c.algorithms.losses import Coefficients
from a2c.mixing.handover import Handover
from a2c.networks.base import Network
from a2c.process import usable_cores
from a2c.rollout import Minibatch
from common.config.settings import Settings
from common.evaluation.demonstrations import Demonstration
from common.runs.counters import Counts, add_counts
from minigames.backends import BACKENDS
from minigames.records import Arrays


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
    """All of a run's games, wherever they are played. Calls use the network's present weights."""

    label: str  # The backend's, known once the games have started,
    game_version: str | None  # as is this, for the real game.

    def start(self, state: Arrays, episodes_played: int) -> None:
        """Carries on from `state`, or if that is empty begins fresh episodes."""

    def collect(self, handover: Handover) -> Counts:
        """Plays one rollout of every game. Each worker keeps its own."""

    def gradient(self, minibatch: Minibatch, weights: Coefficients) -> Gradient:
        """On the rollouts last collected."""

    def state(self) -> Arrays: ...

    def close(self) -> None: ...


class ThreadPool:
    """TensorFlow and the compiled games release the GIL, so threads keep the cores busy."""

    def __init__(
        self, settings: Settings, network: Network, demonstrations: Sequence[Demonstration] = ()
    ) -> None:
        threads = min(settings.threads, usable_cores())  # More would only wait for each other.
        gradient = GradientFunction(network, build_algorithm(settings))
        turns = math.ceil(settings.games / threads / BACKENDS[settings.backend].games_per_worker)
        self._shares = share_out(settings.games, threads * turns)
        self.workers = [
            Worker(settings, gradient, numbers, demonstrations) for numbers in self._shares
        ]
        self._executor = concurrent.futures.ThreadPoolExecutor(threads)
        self.label = ""
        self.game_version: str | None = None

    def start(self, state: Arrays, episodes_played: int) -> None:
        def start(worker: Worker) -> None:
            worker.runner.start(share_of(state, worker.runner.numbers), episodes_played)

        self._each(start)
        self.label, self.game_version = self.workers[0].runner.identity()

    def collect(self, handover: Handover) -> Counts:
        return add_counts(self._each(lambda worker: worker.collect(handover)))

    def gradient(self, minibatch: Minibatch, weights: Coefficients) -> Gradient:
        return add_gradients(self._each(lambda worker: worker.gradient(minibatch, weights)))

    def state(self) -> Arrays:
        return merge([worker.runner.state() for worker in self.workers], self._shares)

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)
        for worker in self.workers:
            worker.runner.env.close()

    def _each[T](self, job: Callable[[Worker], T]) -> list[T]:
        futures = [self._executor.submit(job, worker) for worker in self.workers]
        concurrent.futures.wait(futures)  # Even if one fails, the others must come to rest.
        return [future.result() for future in futures]
