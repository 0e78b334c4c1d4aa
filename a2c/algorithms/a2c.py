"""Advantage actor-critic (Mnih et al. 2016): one gradient step on the whole rollout."""

from a2c.algorithms.base import Algorithm
from a2c.framework import tf


class A2C(Algorithm):
    def policy_loss(
        self, log_probs: tf.Tensor, old_log_probs: tf.Tensor, advantages: tf.Tensor
    ) -> tf.Tensor:
        return -advantages * log_probs
