"""A lighter unit-list network, whose tokens share what they know by pooling alone."""

from a2c.framework import Tensors, tf
from a2c.networks.base import SUMMARY_SIZE, Heads, Network
from a2c.networks.features.routes import route_features
from a2c.networks.features.tokens import unpack
from a2c.networks.features.units import unit_features
from a2c.networks.token_layers import mixture, per_token, pool, table_inputs, unswap
from common.config.settings import Settings


class UnitsNetwork(Network):
    """Each token proposes one component of each target's mixture."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.without_features = settings.without_features
        self.embed = self.dense("embed", self.width, "relu", 2)
        self.refine = self.dense("refine", self.width, "relu")
        self.summarise = self.dense("summarise", SUMMARY_SIZE, "relu", 2)
        self.project = self.dense("context_projection", self.width)
        self.mix = self.dense("mix", self.width)
        self.propose = self.dense("propose", 8, scale=0.01)
        self.head = self.dense("head", 2 * SUMMARY_SIZE, "relu", 2)
        self.base = self.dense("base", len(self.map.rows), scale=0.01)
        self.value = self.dense("value", 1, scale=0.01)

    @property
    def inputs(self) -> tuple[str, ...]:
        return table_inputs(self.map)

    def prepare(self, observation: Tensors) -> Tensors:
        features = route_features if self.map.tracks_marines else unit_features
        return features(self.map, observation, self.without_features)

    def encode(self, features: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
        tokens = per_token(self.embed, features["tokens"])
        tokens += per_token(self.refine, tokens)
        return tokens, self.summarise(tf.concat([pool(features, tokens), features["context"]], 1))

    def decode(self, features: Tensors, body: tf.Tensor, summary: tf.Tensor) -> Heads:
        tokens = tf.nn.relu(per_token(self.mix, body) + self.project(summary)[:, None])
        trunk = self.head(tf.concat([pool(features, tokens), summary, features["context"]], 1))
        proposals = tf.transpose(per_token(self.propose, tokens), [0, 2, 1])
        proposals = tf.reshape(proposals, [-1, 2, 4, tokens.shape[1]])
        if "swapped" in features:
            swapped = features["swapped"][:, None, None, None]
            proposals = tf.where(swapped, tf.reverse(proposals, [1]), proposals)
        aims, anchor, axes = unpack(features["geometry"][:, :, None])
        return Heads(
            base_logits=unswap(features, self.base(trunk)),
            targets=mixture(aims[:, :, 0], anchor, axes, proposals),
            value=self.value(trunk)[:, 0],
        )
