"""The default network: it reads the unit list, and aims at or beside the things in it."""

import math

from a2c.distributions import EXCLUDED, LogisticMixture
from a2c.framework import Tensors, keras, tf
from a2c.networks.base import SUMMARY_SIZE, Heads, Network
from a2c.networks.features.routes import route_features
from a2c.networks.features.units import unit_features
from common.config.settings import Settings
from minigames.spec.action_tables import SHARD_ACTIONS_SWAPPED

_OFFSET_SCALE = 2.0  # Pixels.
_NARROWEST, _WIDEST = math.log(0.08), math.log(6.0)  # A bump's logistic scale, in pixels.


def _each(layer: keras.Layer, tokens: tf.Tensor) -> tf.Tensor:
    """Applies a dense layer to tokens [B, N, F] as one matrix product."""
    flat = layer(tf.reshape(tokens, [-1, tokens.shape[2]]))
    return tf.reshape(flat, [-1, tokens.shape[1], flat.shape[1]])


class UnitsNetwork(Network):
    """Tokens share what they know by pooling. Each then proposes one bump for each target."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.embed = self.dense("embed", self.width, "relu", 2)
        self.refine = self.dense("refine", self.width, "relu")
        self.summarise = self.dense("summarise", SUMMARY_SIZE, "relu", 2)
        self.advise = self.dense("advise", self.width)
        self.mix = self.dense("mix", self.width)
        self.bumps = self.dense("bumps", 8, scale=0.01)
        self.conclude = self.dense("conclude", 2 * SUMMARY_SIZE, "relu", 2)
        self.base = self.dense("base", len(self.map.rows), scale=0.01)
        self.value = self.dense("value", 1, scale=0.01)

    @property
    def inputs(self) -> tuple[str, ...]:
        if self.map.tracks_marines:
            return ("units", "player", "marines")
        return (
            "units",
            "player",
            "last_order",
            "selects",
            "available",
            *["minimap", "leads"] * self.map.fog,
        )

    def prepare(self, observation: Tensors) -> Tensors:
        return (route_features if self.map.tracks_marines else unit_features)(self.map, observation)

    def encode(self, features: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
        tokens = _each(self.embed, features["tokens"])
        tokens += _each(self.refine, tokens)
        return tokens, self.summarise(tf.concat([_pool(features, tokens), features["context"]], 1))

    def decode(self, features: Tensors, body: tf.Tensor, summary: tf.Tensor) -> Heads:
        tokens = tf.nn.relu(_each(self.mix, body) + self.advise(summary)[:, None])
        whole = self.conclude(tf.concat([_pool(features, tokens), summary, features["context"]], 1))
        base_logits = self.base(whole)
        proposals = tf.transpose(_each(self.bumps, tokens), [0, 2, 1])
        proposals = tf.reshape(proposals, [-1, 2, 4, tokens.shape[1]])
        if "swapped" in features:
            swapped = features["swapped"][:, None]
            base_logits = tf.where(
                swapped, tf.gather(base_logits, SHARD_ACTIONS_SWAPPED, axis=1), base_logits
            )
            proposals = tf.where(swapped[..., None, None], tf.reverse(proposals, [1]), proposals)
        return Heads(base_logits, _bumps(features["geometry"], proposals), self.value(whole)[:, 0])


def _pool(features: Tensors, tokens: tf.Tensor) -> tf.Tensor:
    """Between a sum and a mean, so that it tells both how many and what kind."""
    present = tf.reduce_max(features["geometry"][:, :2], 1)
    weights = present * tf.math.rsqrt(tf.reduce_sum(present, 1, keepdims=True) + 1) / 2
    return tf.reduce_sum(tokens * weights[..., None], 1)


def _bumps(geometry: tf.Tensor, proposals: tf.Tensor) -> LogisticMixture:
    x, y, along_x, along_y, across_x, across_y = tf.unstack(geometry[:, None, 2:], axis=2)
    logits, along, across, width = tf.unstack(proposals, axis=2)
    return LogisticMixture(
        tf.where(geometry[:, :2] > 0, 2 * logits, EXCLUDED),
        x + _OFFSET_SCALE * (along * along_x + across * across_x),
        y + _OFFSET_SCALE * (along * along_y + across * across_y),
        _NARROWEST + (_WIDEST - _NARROWEST) * tf.sigmoid(width),
    )
