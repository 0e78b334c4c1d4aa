"""What an algorithm is, and finding one by name."""

import abc

from a2c.acting.rollout import Minibatch, Steps
from a2c.algorithms.losses import Coefficients, total_loss
from a2c.framework import Tensors, tf
from a2c.networks.base import Heads
from common.config.defaults import ALGORITHMS
from common.config.extensions import load_class
from common.config.settings import Settings


class Algorithm(abc.ABC):
    """All that differs between algorithms."""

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


def build_algorithm(settings: Settings) -> Algorithm:
    return load_class(settings.algo, "algo", ALGORITHMS, Algorithm)(settings)
