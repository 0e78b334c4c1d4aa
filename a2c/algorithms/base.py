"""What an algorithm is, and finding one by name."""

import abc

from a2c.algorithms.losses import Coefficients, total_loss
from a2c.framework import Tensors, tf
from a2c.networks.base import Heads
from a2c.rollout import Minibatch, Steps
from common.config.defaults import ALGORITHMS
from common.config.extensions import load_class
from common.config.settings import Settings
from minigames.errors import UserError


class Algorithm(abc.ABC):
    """All that differs between algorithms. docs/research.md says how to write one."""

    needs_trajectories = False  # With this, `loss` gets each game's steps together and in order.

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def minibatches(self, update: int) -> list[Minibatch]:
        """The parts of a rollout to take steps on, in order."""
        return [Minibatch()]

    @abc.abstractmethod
    def policy_loss(
        self, log_probs: tf.Tensor, old_log_probs: tf.Tensor, advantages: tf.Tensor
    ) -> tf.Tensor:
        """[N], from the log-probabilities now and when acting, and the normalised advantages."""

    def loss(self, heads: Heads, steps: Steps, weights: Coefficients) -> tuple[tf.Tensor, Tensors]:
        """Summed over the steps, with named sums to report."""
        return total_loss(heads, steps, self.policy_loss, weights)

    def by_time(self, values: tf.Tensor) -> tf.Tensor:
        """[T, B, ...] from a loss's [N, ...]: the T steps of a rollout, in each of B games."""
        if not self.needs_trajectories:
            raise UserError("A loss that uses by_time has to set needs_trajectories = True.")
        return tf.reshape(values, [self.settings.nsteps, -1, *values.shape[1:]])

    def replaces(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Algorithm, method)


def build_algorithm(settings: Settings) -> Algorithm:
    return load_class(settings.algo, "algo", ALGORITHMS, Algorithm)(settings)
