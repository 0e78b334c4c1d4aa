"""What an algorithm is, and finding one by name."""

import abc
import pkgutil

from a2c.acting.rollout import Minibatch, Steps
from a2c.algorithms.losses import Coefficients, total_loss
from a2c.framework import Tensors, tf
from a2c.networks.base import Heads
from common.config.defaults import ALGORITHMS
from common.config.settings import Settings
from common.config.user_code import is_code, load_code
from minigames.errors import UserError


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


def algorithm_class(algo: str) -> type[Algorithm]:
    if not is_code(algo):
        return pkgutil.resolve_name(ALGORITHMS[algo])
    kind = load_code(algo, "algo").target
    if not (isinstance(kind, type) and issubclass(kind, Algorithm)):
        raise UserError(f"--algo: {algo} is not a subclass of A2C, PPO or Algorithm.")
    return kind


def build_algorithm(settings: Settings) -> Algorithm:
    return algorithm_class(settings.algo)(settings)
