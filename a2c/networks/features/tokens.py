"""Shared pieces of the unit-list features.

Features are computed with the batch last ([N, B] for N tokens), where the arithmetic vectorises.
"""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from a2c.framework import Tensors, tf
from a2c.networks.features.names import Features, columns_of
from a2c.networks.features.vectors import Axes, Vector
from minigames.records import LAST_ORDER, names_of
from minigames.spec.maps import Map
from minigames.units import STATS

_MOST_UNROLLED, _LEAST_GAMES_UNROLLED = 24, 32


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


def action_context(spec: Map, observation: Tensors) -> Features:
    """For each base action: whether it was the last order, is available, or would only select."""
    last = columns(observation["last_order"], LAST_ORDER)
    context = {"last_action": [flag(last.base == base) for base in range(len(spec.rows))]}
    return context | {n: tf.unstack(flag(observation[n]), axis=1) for n in ("available", "selects")}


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
