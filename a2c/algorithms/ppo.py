"""Proximal policy optimisation (Schulman et al. 2017): several clipped steps on one rollout."""

from a2c.algorithms.base import Algorithm
from a2c.framework import tf
from a2c.rollout import Minibatch

_LARGEST_LOG_RATIO = 3.0  # A narrow target's ratio can explode, and the clip bounds only one side.


class PPO(Algorithm):
    def minibatches(self, update: int) -> list[Minibatch]:
        epochs, count = self.settings.epochs, self.settings.minibatches
        return [
            Minibatch(number, count, seed=update * epochs + epoch)
            for epoch in range(epochs)
            for number in range(count)
        ]

    def policy_loss(
        self, log_probs: tf.Tensor, old_log_probs: tf.Tensor, advantages: tf.Tensor
    ) -> tf.Tensor:
        ratio = tf.exp(tf.minimum(log_probs - old_log_probs, _LARGEST_LOG_RATIO))
        clipped = tf.clip_by_value(ratio, 1 - self.settings.clip, 1 + self.settings.clip)
        return -tf.minimum(ratio * advantages, clipped * advantages)
