"""Distributions over base actions and over the two 32x32 targets. B is the batch.

Sampling takes its random numbers as an argument, so that each game can have its own.
"""

from typing import NamedTuple, Protocol

from a2c.framework import tf
from minigames.records import SIZE

EXCLUDED = -1e9  # The logit of something that cannot be chosen.
UNIFORMS_PER_TARGET = 3


def pick(values: tf.Tensor, index: tf.Tensor) -> tf.Tensor:
    """values [..., n] at index [...]. A sum has a cheaper gradient than a gather."""
    return tf.reduce_sum(values * tf.one_hot(index, values.shape[-1]), -1)


def sample(logits: tf.Tensor, uniforms: tf.Tensor) -> tf.Tensor:
    """An index [...] for logits [..., n], from uniform uniforms [...]."""
    weights = tf.exp(logits - tf.reduce_max(logits, -1, keepdims=True))
    totals = tf.cumsum(weights, -1)
    # Rounding must never land on an index that has no weight.
    reached = (totals >= uniforms[..., None] * totals[..., -1:] * (1 - 1e-6)) & (weights > 0)
    return tf.argmax(tf.cast(reached, tf.int32), -1, tf.int32)


def entropy(logits: tf.Tensor) -> tf.Tensor:
    log_probs = tf.nn.log_softmax(logits)
    return -tf.reduce_sum(tf.exp(log_probs) * log_probs, -1)


class Targets(Protocol):
    """Two independent distributions over targets, 32 * y + x."""

    def log_prob(self, targets: tf.Tensor) -> tf.Tensor:
        """[B, 2] for targets [B, 2]."""

    def sample(self, uniforms: tf.Tensor) -> tf.Tensor:
        """[B, 2] from uniforms [B, 2, UNIFORMS_PER_TARGET]."""

    def spread(self) -> tf.Tensor:
        """[B, 2]: the entropy, or something like it that is cheap, for the entropy bonus."""

    def probabilities(self) -> tf.Tensor:
        """[B, 2, 1024]."""


class LogisticMixture(NamedTuple):
    """A mixture of N logistic bumps, cut into pixels. The border pixels take the tails.

    Each field is [B, 2, N]. It costs a few operations a bump, where a softmax would cost 1024.
    """

    logits: tf.Tensor
    x: tf.Tensor
    y: tf.Tensor
    log_scale: tf.Tensor

    def log_prob(self, targets: tf.Tensor) -> tf.Tensor:
        pixels = targets[..., None]
        sharpness = tf.exp(-self.log_scale)
        across = _pixel_mass(pixels % SIZE, self.x, sharpness)
        down = _pixel_mass(pixels // SIZE, self.y, sharpness)
        return tf.math.log(tf.reduce_sum(tf.nn.softmax(self.logits) * across * down, -1) + 1e-12)

    def sample(self, uniforms: tf.Tensor) -> tf.Tensor:
        bump = sample(self.logits, uniforms[..., 0])
        scale = tf.exp(pick(self.log_scale, bump))
        x, y = (
            pick(centres, bump) + scale * tf.math.log(uniform / (1 - uniform))
            for centres, uniform in ((self.x, uniforms[..., 1]), (self.y, uniforms[..., 2]))
        )
        column, row = (tf.clip_by_value(tf.cast(v, tf.int32), 0, SIZE - 1) for v in (x, y))
        return SIZE * row + column

    def spread(self) -> tf.Tensor:
        width = tf.reduce_sum(tf.nn.softmax(self.logits) * self.log_scale, -1)
        return entropy(self.logits) + 2 * width

    def probabilities(self) -> tf.Tensor:
        sharpness = tf.exp(-self.log_scale)[..., None]
        across = _pixel_mass(tf.range(SIZE), self.x[..., None], sharpness)
        down = _pixel_mass(tf.range(SIZE), self.y[..., None], sharpness)
        grid = tf.matmul(tf.nn.softmax(self.logits)[..., None] * down, across, transpose_a=True)
        return tf.reshape(grid, [-1, 2, SIZE * SIZE])


def _pixel_mass(pixel: tf.Tensor, centre: tf.Tensor, sharpness: tf.Tensor) -> tf.Tensor:
    """The sigmoid's rise across the pixel, as a product that stays exact in the tails."""
    edge = tf.cast(pixel, tf.float32) - centre
    first, last = pixel == 0, pixel == SIZE - 1
    below_end = tf.where(last, 1.0, tf.sigmoid((edge + 1) * sharpness))
    above_start = tf.where(first, 1.0, tf.sigmoid(-edge * sharpness))
    return below_end * above_start * tf.where(first | last, 1.0, 1 - tf.exp(-sharpness))


class Grids(NamedTuple):
    """A softmax over every pixel."""

    logits: tf.Tensor  # [B, 2, 1024]

    def log_prob(self, targets: tf.Tensor) -> tf.Tensor:
        return pick(tf.nn.log_softmax(self.logits), targets)

    def sample(self, uniforms: tf.Tensor) -> tf.Tensor:
        return sample(self.logits, uniforms[..., 0])

    def spread(self) -> tf.Tensor:
        return entropy(self.logits)

    def probabilities(self) -> tf.Tensor:
        return tf.nn.softmax(self.logits)
