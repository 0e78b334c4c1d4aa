"""Proximal policy optimisation (Schulman et al. 2017): several clipped steps on one rollout."""

from a2c.acting.rollout import Minibatch
from a2c.framework import tf
from common.config.settings import Settings

_LARGEST_LOG_RATIO = 3.0  # A narrow target's ratio can explode, and the clip bounds only one side.


class PPO:
    def __init__(self, settings: Settings) -> None:
        self._epochs, self._count, self._clip = settings.epochs, settings.minibatches, settings.clip

    def minibatches(self, update: int) -> list[Minibatch]:
        return [
            Minibatch(number, self._count, seed=update * self._epochs + epoch)
            for epoch in range(self._epochs)
            for number in range(self._count)
        ]

    def policy_loss(
        self, log_probs: tf.Tensor, old_log_probs: tf.Tensor, advantages: tf.Tensor
    ) -> tf.Tensor:
        ratio = tf.exp(tf.minimum(log_probs - old_log_probs, _LARGEST_LOG_RATIO))
        clipped = tf.clip_by_value(ratio, 1 - self._clip, 1 + self._clip)
        return -tf.minimum(ratio * advantages, clipped * advantages)
