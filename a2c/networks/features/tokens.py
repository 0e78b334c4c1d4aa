"""Shared pieces of the unit-list features.

Features are computed with the batch last ([N, B] for N tokens), where the arithmetic vectorises.
"""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from a2c.framework import Tensors, tf
from a2c.networks.features.names import Features, columns_of
from minigames.records import LAST_ORDER, names_of
from minigames.units import STATS

_MOST_UNROLLED, _LEAST_GAMES_UNROLLED = 24, 32


class Vector(NamedTuple):
    x: tf.Tensor
    y: tf.Tensor

    def minus(self, other: "Vector") -> "Vector":
        return Vector(self.x - other.x, self.y - other.y)

    def times(self, factor: tf.Tensor) -> "Vector":
        return Vector(self.x * factor, self.y * factor)

    def dot(self, other: "Vector") -> tf.Tensor:
        return self.x * other.x + self.y * other.y

    def length(self) -> tf.Tensor:
        return tf.sqrt(self.dot(self) + 1e-6)

    def unless(self, condition: tf.Tensor, other: "Vector") -> "Vector":
        return Vector(tf.where(condition, other.x, self.x), tf.where(condition, other.y, self.y))

    def mean(self, weights: tf.Tensor) -> "Vector":
        """Over the tokens."""
        total = tf.reduce_sum(weights, 0) + 1e-6
        return Vector(*(tf.reduce_sum(part * weights, 0) / total for part in self))

    def distance_to_segment(self, start: "Vector", end: "Vector") -> tf.Tensor:
        leg, offset = end.minus(start), self.minus(start)
        along = tf.clip_by_value(offset.dot(leg) / (leg.dot(leg) + 1e-6), 0, 1)
        return offset.minus(leg.times(along)).length()


class Axes(NamedTuple):
    """A token's own directions. It proposes an offset along them."""

    along: Vector
    across: Vector

    def of(self, vector: Vector, scale: float) -> list[tf.Tensor]:
        """The vector's two components, in units of `scale`."""
        return [vector.dot(self.along) / scale, vector.dot(self.across) / scale]


CENTRE = Vector(16.0, 12.0)  # Of the playable area under a locked camera, in pixels.
UPRIGHT = Axes(Vector(1.0, 0.0), Vector(0.0, 1.0))


def axes_toward(offset: Vector, side: Vector) -> Axes:
    """Axes along `offset`, with `side` across them, so turned or mirrored games look alike."""
    along = offset.times(1 / offset.length())
    across = Vector(-along.y, along.x)
    # Not at zero, where sides in line with the offset would leave the choice to rounding.
    return Axes(along, across.times(tf.where(across.dot(side) < -0.013, -1.0, 1.0)))


def columns(table: tf.Tensor, names: np.dtype) -> SimpleNamespace:
    """The named columns of a table [B, column] or [B, N, column], as floats [B] or [N, B]."""
    parts = tf.unstack(tf.transpose(tf.cast(table, tf.float32)))
    return SimpleNamespace(**dict(zip(names_of(names), parts, strict=True)))


def stat(units: SimpleNamespace, name: str) -> tf.Tensor:
    """One of the numbers of each unit's type."""
    return tf.gather(STATS[name].astype(np.float32), tf.cast(units.kind, tf.int32))


def last_target(observation: Tensors) -> Vector:
    """Where the last command was aimed."""
    last = columns(observation["last_order"], LAST_ORDER)
    return Vector(last.x + 0.5, last.y + 0.5)


def least(values: tf.Tensor, among: tf.Tensor, ceiling: float) -> tf.Tensor:
    """Over the first axis, where `among` is positive."""
    return tf.reduce_min(tf.where(among > 0, tf.minimum(values, ceiling), ceiling), 0)


def sum_over_tokens(terms: Callable[..., Tensors], *parts: tf.Tensor) -> Tensors:
    """Sums each of the `terms` [N, B] that one token's values of `parts` [N, B] give.

    Unrolled, each sum is one loop for XLA, with no [N, N, B] arrays, which saves a seventh of a
    training on shards. That compiles slowly, so it pays only for few tokens and many games.
    """
    tokens, games = parts[0].shape
    if tokens > _MOST_UNROLLED or (games or 0) < _LEAST_GAMES_UNROLLED:
        pairs = terms(*(part[:, None] for part in parts))
        return {name: tf.reduce_sum(term, 0) for name, term in pairs.items()}
    each = [terms(*values) for values in zip(*map(tf.unstack, parts), strict=True)]
    return {name: tf.add_n([token[name] for token in each]) for name in each[0]}


def flag(condition: tf.Tensor) -> tf.Tensor:
    return tf.cast(condition, tf.float32)


def near(distance: tf.Tensor, scale: float) -> tf.Tensor:
    """1 at no distance, a half at `scale`, and 0 far away."""
    return 1 / (1 + tf.square(distance / scale))


class Tokens(NamedTuple):
    """A group of N tokens. Each tensor is [N, B], or broadcasts to that."""

    features: Features
    aims: tuple[tf.Tensor, tf.Tensor]  # 1 for the tokens that may propose xy0, and xy1.
    anchor: Vector
    axes: Axes


def pack(groups: Sequence[Tokens], context: Features, without: Sequence[str]) -> Tensors:
    """Puts the batch first: tokens [B, N, F], geometry [B, 8, N] and context [B, G].

    Each group of tokens has feature columns of its own, and zeros in the others'.
    """
    *features, numbers = columns_of([group.features for group in groups] + [context], without)
    blocks, geometry, before, after = [], [], 0, sum(map(len, features))
    for (_, aims, anchor, axes), own in zip(groups, features, strict=True):
        zero = tf.zeros_like(aims[0])  # Adding it broadcasts a constant to [N, B].
        after -= len(own)
        block = tf.stack([column + zero for column in own])
        blocks.append(tf.pad(block, [[before, after], [0, 0], [0, 0]]))
        geometry.append(tf.stack([part + zero for part in tf.nest.flatten((aims, anchor, axes))]))
        before += len(own)
    return {
        "tokens": tf.transpose(tf.concat(blocks, 1)),
        "geometry": tf.transpose(tf.concat(geometry, 1), [2, 0, 1]),
        "context": tf.stack(numbers, 1),
    }


def unpack(geometry: tf.Tensor) -> tuple[tf.Tensor, Vector, Axes]:
    """The aims [B, 2, N], anchors [B, N] and axes [B, N] in a packed geometry [B, 8, N]."""
    x, y, along_x, along_y, across_x, across_y = tf.unstack(geometry[:, 2:], axis=1)
    return geometry[:, :2], Vector(x, y), Axes(Vector(along_x, along_y), Vector(across_x, across_y))
