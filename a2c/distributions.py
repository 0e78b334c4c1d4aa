"""Distributions over base actions, and over targets or pysc2's arguments. B is the batch.

Sampling takes its random numbers as an argument, so that each game can have its own.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

from a2c.framework import tf
from minigames.records import SIZE
from minigames.spec.arguments import ARGUMENTS

EXCLUDED = -1e9  # The logit of something that cannot be chosen.
UNIFORMS_PER_TARGET = 3


def pick(values: tf.Tensor, index: tf.Tensor) -> tf.Tensor:
    """values [..., n] at index [...]. A sum has a cheaper gradient than a gather."""
    return tf.reduce_sum(values * tf.one_hot(index, values.shape[-1]), -1)


def sample(logits: tf.Tensor, uniforms: tf.Tensor) -> tf.Tensor:
    """An index [...] for logits [..., n], from uniform uniforms [...]."""
    return _draw(tf.exp(logits - tf.reduce_max(logits, -1, keepdims=True)), uniforms)


def _draw(weights: tf.Tensor, uniforms: tf.Tensor) -> tf.Tensor:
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

    def entropy(self) -> tf.Tensor:
        """[B, 2], for the entropy bonus. It may be a cheap approximation."""

    def probabilities(self) -> tf.Tensor:
        """[B, 2, 1024]."""


class LogisticMixture(NamedTuple):
    """A mixture of N discretised logistics (Salimans et al. 2017). Border pixels take the tails.

    Each field is [B, 2, N]. It costs a few operations a component, where a softmax would cost 1024.
    """

    logits: tf.Tensor
    x: tf.Tensor
    y: tf.Tensor
    log_scale: tf.Tensor
    side: int = SIZE  # Of the image, in pixels.

    def component_log_probs(self, targets: tf.Tensor) -> tf.Tensor:
        """[B, 2, N]."""
        pixels, sharpness = targets[..., None], tf.exp(-self.log_scale)
        across = _log_mass(pixels % self.side, self.x, sharpness, self.side)
        return across + _log_mass(pixels // self.side, self.y, sharpness, self.side)

    def log_prob(self, targets: tf.Tensor) -> tf.Tensor:
        joint = tf.nn.log_softmax(self.logits) + self.component_log_probs(targets)
        return tf.reduce_logsumexp(joint, -1)

    def sample(self, uniforms: tf.Tensor) -> tf.Tensor:
        return self.sample_component(sample(self.logits, uniforms[..., 0]), uniforms)

    def sample_component(self, component: tf.Tensor, uniforms: tf.Tensor) -> tf.Tensor:
        scale = tf.exp(pick(self.log_scale, component))
        x, y = (
            pick(centres, component) + scale * tf.math.log(uniform / (1 - uniform))
            for centres, uniform in ((self.x, uniforms[..., 1]), (self.y, uniforms[..., 2]))
        )
        column, row = (tf.clip_by_value(tf.cast(v, tf.int32), 0, self.side - 1) for v in (x, y))
        return self.side * row + column

    def entropy(self) -> tf.Tensor:
        """Up to a constant, and as if the components did not overlap."""
        width = tf.reduce_sum(tf.nn.softmax(self.logits) * self.log_scale, -1)
        return entropy(self.logits) + 2 * width

    def probabilities(self) -> tf.Tensor:
        return self.weighted_probabilities(tf.nn.softmax(self.logits))

    def weighted_probabilities(self, weights: tf.Tensor) -> tf.Tensor:
        sharpness = tf.exp(-self.log_scale)[..., None]
        across, down = (
            tf.exp(_log_mass(tf.range(self.side), centres[..., None], sharpness, self.side))
            for centres in (self.x, self.y)
        )
        grid = tf.matmul(weights[..., None] * down, across, transpose_a=True)
        return tf.reshape(grid, [-1, grid.shape[1], self.side**2])


def _log_mass(pixel: tf.Tensor, centre: tf.Tensor, sharpness: tf.Tensor, side: int) -> tf.Tensor:
    """The log of the sigmoid's rise across a pixel, in factors that stay exact in the tails."""
    edge = tf.cast(pixel, tf.float32) - centre
    first, last = pixel == 0, pixel == side - 1
    below_end = tf.where(last, 1.0, 1 + tf.exp(-tf.abs(edge + 1) * sharpness))
    above_start = tf.where(first, 1.0, 1 + tf.exp(-tf.abs(edge) * sharpness))
    rise = tf.where(first | last, 1.0, 1 - tf.exp(-sharpness))
    # The rest of each log-sigmoid. Written with abs, its gradient at zero matches the above.
    short = tf.where(last, 0.0, tf.abs(edge + 1) - (edge + 1))
    past = tf.where(first, 0.0, tf.abs(edge) + edge)
    return tf.math.log(rise / (below_end * above_start)) - (short + past) * sharpness / 2


class PointerMixture(NamedTuple):
    """Chooses a token, and then either its very pixel or a place `nearby`.

    In a fight, a slip of one pixel turns an attack on a unit into something else.
    """

    nearby: LogisticMixture
    pointing_logits: tf.Tensor  # [B, 2, N]
    pixels: tf.Tensor  # int32 [B, 1, N]

    def _log_weights(self) -> tuple[tf.Tensor, tf.Tensor]:
        """Of each token's place nearby, and of its pixel."""
        beside = tf.nn.log_softmax(self.nearby.logits) - tf.nn.softplus(self.pointing_logits)
        return beside, beside + self.pointing_logits

    def log_prob(self, targets: tf.Tensor) -> tf.Tensor:
        beside, on = self._log_weights()
        beside += self.nearby.component_log_probs(targets)
        on = tf.where(self.pixels == targets[..., None], on, EXCLUDED)
        return tf.reduce_logsumexp(tf.concat([beside, on], -1), -1)

    def sample(self, uniforms: tf.Tensor) -> tf.Tensor:
        count = self.pixels.shape[-1]
        choice = sample(tf.concat(self._log_weights(), -1), uniforms[..., 0])
        pointed = tf.cast(pick(tf.cast(self.pixels, tf.float32), choice % count), tf.int32)
        beside = self.nearby.sample_component(choice % count, uniforms)
        return tf.where(choice < count, beside, pointed)

    def entropy(self) -> tf.Tensor:
        """Of the choice of token alone, so that the bonus does not pay for a poor aim."""
        return entropy(self.nearby.logits)

    def probabilities(self) -> tf.Tensor:
        beside, on = map(tf.exp, self._log_weights())
        pointed = on @ tf.one_hot(self.pixels[:, 0], self.nearby.side**2)
        return self.nearby.weighted_probabilities(beside) + pointed


class Grids(NamedTuple):
    """A softmax over every pixel."""

    logits: tf.Tensor  # [B, 2, 1024]

    def log_prob(self, targets: tf.Tensor) -> tf.Tensor:
        return pick(tf.nn.log_softmax(self.logits), targets)

    def sample(self, uniforms: tf.Tensor) -> tf.Tensor:
        """A running total over a long axis is slow, so it picks a block and then a place in it."""
        size = self.logits.shape[-1]
        width = max(n for n in range(1, math.isqrt(size) + 1) if size % n == 0)
        blocks = tf.reshape(self.probabilities(), [-1, self.logits.shape[1], size // width, width])
        block = _draw(tf.reduce_sum(blocks, -1), uniforms[..., 0])
        return width * block + _draw(tf.gather(blocks, block, batch_dims=2), uniforms[..., 1])

    def entropy(self) -> tf.Tensor:
        return entropy(self.logits)

    def probabilities(self) -> tf.Tensor:
        return tf.nn.softmax(self.logits)


class Arguments(NamedTuple):
    """The `Targets` of the pysc2 interface: a distribution for each of its 13 arguments.

    Those of one size go together, as one distribution whose second axis has an entry for each name.
    """

    groups: dict[tuple[str, ...], Targets]

    def _in_order(self, parts: list[tf.Tensor]) -> tf.Tensor:
        names = [name for group in self.groups for name in group]
        return tf.gather(tf.concat(parts, 1), [names.index(name) for name in ARGUMENTS], axis=1)

    def _paired(self, values: tf.Tensor) -> list[tuple[Targets, tf.Tensor]]:
        return [
            (group, tf.gather(values, [ARGUMENTS.index(name) for name in names], axis=1))
            for names, group in self.groups.items()
        ]

    def log_prob(self, targets: tf.Tensor) -> tf.Tensor:
        return self._in_order([group.log_prob(part) for group, part in self._paired(targets)])

    def sample(self, uniforms: tf.Tensor) -> tf.Tensor:
        return self._in_order([group.sample(part) for group, part in self._paired(uniforms)])

    def entropy(self) -> tf.Tensor:
        return self._in_order([group.entropy() for group in self.groups.values()])

    def most_likely(self) -> tf.Tensor:
        return self._in_order([most_likely(group) for group in self.groups.values()])

    def probabilities(self) -> tf.Tensor:
        """Of `screen` and `minimap`, shared out over 32x32 pixels, for the viewer."""
        by_first = {names[0]: group for names, group in self.groups.items()}
        grids = []
        for name in ("screen", "minimap"):
            flat = by_first[name].probabilities()[:, 0]
            size = math.isqrt(flat.shape[1])
            fine = np.eye(size, dtype=np.float32).repeat(SIZE, 0) / SIZE
            shares = fine.reshape(SIZE, size, size).sum(1)
            grid = tf.reshape(flat, [-1, size, size])
            grids.append(tf.einsum("ry,byx,cx->brc", shares, grid, shares))
        return tf.reshape(tf.stack(grids, 1), [-1, 2, SIZE * SIZE])


def most_likely(targets: Targets) -> tf.Tensor:
    if isinstance(targets, Arguments):
        return targets.most_likely()
    return tf.argmax(targets.probabilities(), -1, tf.int32)
