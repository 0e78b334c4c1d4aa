"""The Ray actor. It reads and writes no run files: all that it needs comes with each call."""

from typing import TYPE_CHECKING

import numpy as np

from common.config.settings import Settings
from minigames.errors import UserError
from minigames.records import Arrays

if TYPE_CHECKING:
    from a2c.acting.pool import Contribution
    from a2c.acting.runner import Runner


class Worker:
    """Plays one share of the games, and any that it has taken over from lost workers.

    TensorFlow is imported on the first `start`, so that `ready` answers soon.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._runners: dict[int, Runner] = {}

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
        from a2c.acting.runner import Runner
        from a2c.networks.base import build_network
        from a2c.training.learner import Learner

        if not self._runners:
            self._learner = Learner(self._settings, build_network(self._settings))
        if self._learner.network.versions != versions:
            raise UserError("A machine in the cluster has another release of sc2-a2c.")
        runner = self._runners[share] = Runner(self._settings, self._learner.network, numbers)
        runner.start(state, quota, episodes_played)
        return runner.env.backend.label

    def collect(self, share: int, weights: np.ndarray, quota: int) -> "Contribution":
        from a2c.acting.pool import contribute

        self._learner.set_weights(weights)
        return contribute(self._runners[share], self._learner, quota)

    def state(self, share: int) -> Arrays:
        return self._runners[share].state()

    def close(self) -> None:
        for runner in self._runners.values():
            runner.env.close()
