"""What the networks of tokens share. Tokens are [B, N, F]; `pack` lays out their geometry."""

import math

from a2c.distributions import EXCLUDED, LogisticMixture, PointerMixture
from a2c.framework import Tensors, keras, tf
from a2c.networks.features.tokens import unpack
from a2c.networks.features.vectors import Axes, Vector
from minigames.records import SIZE
from minigames.spec.action_tables import SHARD_ACTIONS_SWAPPED
from minigames.spec.maps import Map

_NARROWEST, _WIDEST = math.log(0.08), math.log(6.0)  # A logistic's scale, in pixels.
_OFFSET_SCALE = 2.0  # Pixels.
# A token proposes its weight, an offset along and across, a width, and whether to point at it.
POINTER_SIZE = 5


def table_inputs(spec: Map) -> tuple[str, ...]:
    if spec.tracks_marines:
        return ("units", "player", "marines")
    under_fog = ("minimap", "leads") if spec.fog else ()
    return ("units", "player", "last_order", "selects", "available", *under_fog)


def per_token(layer: keras.Layer, tokens: tf.Tensor) -> tf.Tensor:
    """Applies a dense layer to every token, as one matrix product."""
    flat = layer(tf.reshape(tokens, [-1, tokens.shape[2]]))
    return tf.reshape(flat, [-1, tokens.shape[1], flat.shape[1]])


def presence(features: Tensors) -> tf.Tensor:
    """[B, N]: 1 for the tokens that stand for something."""
    return tf.reduce_max(unpack(features["geometry"])[0], 1)


def pool(features: Tensors, tokens: tf.Tensor) -> tf.Tensor:
    """Between a sum and a mean, so that it tells both how many and what kind."""
    present = presence(features)
    weights = present * tf.math.rsqrt(tf.reduce_sum(present, 1, keepdims=True) + 1) / 2
    return tf.reduce_sum(tokens * weights[..., None], 1)


def unswap(features: Tensors, base_logits: tf.Tensor) -> tf.Tensor:
    """Route features put the selected marine first, so its logits may be the other's."""
    if "swapped" not in features:
        return base_logits
    exchanged = tf.gather(base_logits, SHARD_ACTIONS_SWAPPED, axis=1)
    return tf.where(features["swapped"][:, None], exchanged, base_logits)


def mixture(
    aims: tf.Tensor, anchor: Vector, axes: Axes, proposals: tf.Tensor, side: int = SIZE
) -> LogisticMixture:
    """Over an image of `side` pixels, from the first four of the tokens' `proposals` [B, K, :, N].

    The other arguments broadcast to [B, K, N]. `aims` is 1 for the tokens that may be chosen.
    """
    logits, along, across, width = tf.unstack(proposals[:, :, :4], axis=2)
    x = anchor.x + _OFFSET_SCALE * (along * axes.along.x + across * axes.across.x)
    y = anchor.y + _OFFSET_SCALE * (along * axes.along.y + across * axes.across.y)
    log_scale, zoom = _NARROWEST + (_WIDEST - _NARROWEST) * tf.sigmoid(width), side / SIZE
    logits = tf.where(aims > 0, 2 * logits, EXCLUDED)
    return LogisticMixture(logits, x * zoom, y * zoom, log_scale + math.log(zoom), side)


def pointer(
    aims: tf.Tensor, anchor: Vector, axes: Axes, proposals: tf.Tensor, side: int = SIZE
) -> PointerMixture:
    """The same, but a token can also propose its very pixel."""
    column, row = (
        tf.clip_by_value(tf.cast(part * (side / SIZE), tf.int32), 0, side - 1) for part in anchor
    )
    nearby = mixture(aims, anchor, axes, proposals, side)
    return PointerMixture(nearby, 2 * proposals[:, :, 4] - 1, side * row + column)
