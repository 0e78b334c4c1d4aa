"""A worker plays a share of the games, and keeps its rollout to take gradients on."""

from collections.abc import Sequence

import numpy as np

from a2c.acting.runner import Runner
from a2c.algorithms.gradients import Gradient, GradientFunction
from a2c.algorithms.losses import Coefficients
from a2c.mixing.handover import Handover
from a2c.rollout import Minibatch, Rollout
from common.config.settings import Settings
from common.evaluation.demonstrations import Demonstration
from common.runs.counters import Counts


class Worker:
    def __init__(
        self,
        settings: Settings,
        gradient: GradientFunction,
        numbers: np.ndarray,
        demonstrations: Sequence[Demonstration] = (),
    ) -> None:
        self.runner = Runner(settings, gradient.network, numbers, demonstrations)
        self._gradient = gradient
        self._rollout: Rollout | None = None

    def collect(self, handover: Handover) -> Counts:
        self._rollout = None  # Frees the last one first.
        self._rollout, counts = self.runner.run(handover)
        return counts

    def gradient(self, minibatch: Minibatch, weights: Coefficients) -> Gradient:
        assert self._rollout
        return self._gradient(self._rollout, self.runner.numbers, minibatch, weights)
