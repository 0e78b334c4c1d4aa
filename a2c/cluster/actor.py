"""The Ray actor. It reads and writes no run files: all that it needs comes with each call."""

from typing import TYPE_CHECKING

import numpy as np

from common.config.settings import Settings
from minigames.backends import rules_version
from minigames.errors import UserError
from minigames.records import Arrays

if TYPE_CHECKING:
    from a2c.acting.tally import Tally
    from a2c.acting.worker import Gradient, Worker


class Actor:
    """Plays one share of the games, and any that it has taken over from lost workers.

    TensorFlow is imported on the first `start`, so that `ready` answers soon.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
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
    ) -> str:
        """Returns the backend's label."""
        from a2c.acting.worker import Worker
        from a2c.networks.base import build_network
        from a2c.training.learner import Learner

        if not self._workers:
            self._learner = Learner(self._settings, build_network(self._settings))
        if (self._learner.network.features_version, rules_version()) != versions:
            raise UserError("A machine in the cluster has another release of sc2-a2c.")
        worker = self._workers[share] = Worker(self._settings, self._learner, numbers)
        worker.runner.start(state, quota, episodes_played)
        return worker.runner.env.backend.label

    def collect(self, share: int, weights: np.ndarray, quota: int) -> "Tally":
        self._learner.set_weights(weights)
        return self._workers[share].collect(quota)

    def gradient(self, share: int) -> "Gradient":
        return self._workers[share].gradient()

    def state(self, share: int) -> Arrays:
        return self._workers[share].runner.state()

    def close(self) -> None:
        for worker in self._workers.values():
            worker.runner.env.close()
