"""The Ray actor. It reads and writes no run files: all that it needs comes with each call."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from a2c.training.schedule import Teaching
from common.config.settings import Settings
from minigames.backends import rules_version
from minigames.errors import UserError
from minigames.records import Arrays

if TYPE_CHECKING:
    from a2c.acting.rollout import Minibatch
    from a2c.acting.tally import Tally
    from a2c.acting.worker import Worker
    from a2c.training.gradients import Gradient


class Actor:
    """Plays one share of the games, and any that it has taken over from lost workers.

    TensorFlow is imported on the first `start`, so that `ready` answers soon.
    """

    def __init__(self, settings: Settings, demonstrations: Sequence[Any] = ()) -> None:
        self._settings, self._demonstrations = settings, demonstrations
        self._workers: dict[int, Worker] = {}

    def ready(self) -> None:
        pass

    def start(
        self,
        share: int,
        numbers: np.ndarray,
        state: Arrays,
        quota: int,
        episodes_played: int,
        versions: tuple[int, int],
    ) -> tuple[str, str | None]:
        """Returns the backend's label and the game's version."""
        from a2c.acting.worker import Worker
        from a2c.algorithms.catalogue import build_algorithm
        from a2c.networks.base import build_network
        from a2c.networks.weights import FlatWeights
        from a2c.training.gradients import GradientFunction
        from a2c.training.process import tune_process, usable_cores

        if not self._workers:
            tune_process(usable_cores())  # It has one core.
            network = build_network(self._settings)
            self._weights = FlatWeights(network)
            self._gradient = GradientFunction(network, build_algorithm(self._settings))
        if (self._gradient.network.features_version, rules_version()) != versions:
            raise UserError("A machine in the cluster has another release of sc2-a2c.")
        worker = self._workers[share] = Worker(
            self._settings, self._gradient, numbers, self._demonstrations
        )
        worker.runner.start(state, quota, episodes_played)
        return worker.runner.identity()

    def collect(self, share: int, weights: np.ndarray, teaching: Teaching) -> "Tally":
        self._weights.set(weights)
        return self._workers[share].collect(teaching)

    def gradient(
        self, share: int, weights: np.ndarray | None, minibatch: "Minibatch", coefficients: Any
    ) -> "Gradient":
        """`weights` is None if they have not changed since the last call."""
        if weights is not None:
            self._weights.set(weights)
        return self._workers[share].gradient(minibatch, coefficients)

    def state(self, share: int) -> Arrays:
        return self._workers[share].runner.state()

    def close(self) -> None:
        for worker in self._workers.values():
            worker.runner.env.close()
