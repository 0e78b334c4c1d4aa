"""A worker plays a share of the games, and keeps its rollout to take gradients on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from a2c.acting.rollout import Rollout
from a2c.acting.runner import Runner
from a2c.acting.tally import Tally
from a2c.training.learner import Learner
from common.config.settings import Settings
from common.runs.metrics import add_sums


class Gradient(NamedTuple):
    """Of the loss summed over steps, so that workers' gradients add up."""

    flat: np.ndarray
    sums: dict[str, float]


def add_gradients(parts: Sequence[Gradient]) -> Gradient:
    flat = np.sum([part.flat for part in parts], axis=0)
    return Gradient(flat, add_sums(part.sums for part in parts))


class Worker:
    def __init__(self, settings: Settings, learner: Learner, numbers: np.ndarray) -> None:
        self.runner = Runner(settings, learner.network, numbers)
        self._learner = learner
        self._rollout: Rollout | None = None

    def collect(self, quota: int) -> Tally:
        self._rollout, tally = self.runner.run(quota)
        return tally

    def gradient(self) -> Gradient:
        assert self._rollout
        return Gradient(*self._learner.gradient(self._rollout))
