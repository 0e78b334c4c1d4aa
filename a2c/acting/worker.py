"""A worker plays a share of the games, and keeps its rollout to take gradients on."""

from collections.abc import Sequence

import numpy as np

from a2c.acting.rollout import Minibatch, Rollout, steps_of
from a2c.acting.runner import Runner
from a2c.acting.tally import Tally
from a2c.algorithms.losses import Coefficients
from a2c.training.gradients import Gradient, GradientFunction
from a2c.training.schedule import Teaching
from common.config.settings import Settings
from common.evaluation.demonstrations import Demonstration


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

    def collect(self, teaching: Teaching) -> Tally:
        self._rollout = None  # Frees the last one first.
        self._rollout, tally = self.runner.run(teaching)
        return tally

    def gradient(self, minibatch: Minibatch, *weights: Coefficients) -> Gradient:
        """With several `weights`, `flat` has their gradients end to end."""
        assert self._rollout
        chosen = steps_of(minibatch, self._rollout, self.runner.numbers, self.runner.settings.games)
        first, *rest = (self._gradient(self._rollout, chosen, each) for each in weights)
        if not rest:
            return first
        return first._replace(flat=np.concatenate([part.flat for part in (first, *rest)]))
