"""Advantage actor-critic (Mnih et al. 2016): one gradient step on the whole rollout."""

from a2c.acting.rollout import Minibatch
from a2c.framework import tf
from common.config.settings import Settings


class A2C:
    def __init__(self, settings: Settings) -> None:
        pass

    def minibatches(self, update: int) -> list[Minibatch]:
        return [Minibatch()]

    def policy_loss(
        self, log_probs: tf.Tensor, old_log_probs: tf.Tensor, advantages: tf.Tensor
    ) -> tf.Tensor:
        return -advantages * log_probs
