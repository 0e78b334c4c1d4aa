"""What `attention` and `relational` share: tokens that attend to each other, and a critic."""

import abc
import functools

import numpy as np

from a2c.distributions import Targets
from a2c.framework import Tensors, keras, tf
from a2c.networks.base import SUMMARY_SIZE, Heads, Network
from a2c.networks.features.tokens import unpack
from a2c.networks.features.vectors import Vector
from a2c.networks.token_layers import per_token, pool, presence
from common.config.settings import Settings
from minigames.records import SIZE

_KEY_SIZE, _MESSAGE_SIZE = 8, 10
_VALUE_SCALE = 0.2  # A step of the optimiser should move the value by less than its error.
_PIXELS = 8.0  # The unit of length in attention.
_ABSENT_LOGIT, _SELF_LOGIT = -1e4, -1e3  # A token attends to itself only if it is alone.


class TokenNetwork(Network):
    """B is the batch, N the tokens and W the width.

    Each token makes a proposal of `proposal_size` numbers for each of the `purposes` that a target
    can have. The first `units` tokens are units, and only those are attended to.
    """

    def __init__(
        self, settings: Settings, units: int | None, purposes: int, proposal_size: int
    ) -> None:
        super().__init__(settings)
        self.without_features = settings.without_features
        self._units, self._purposes, self._proposal_size = units, purposes, proposal_size
        self.embed = self.dense("embed", self.width, "relu", 2)
        self.attend = self.dense("attend", 2 * _KEY_SIZE + _MESSAGE_SIZE + 1, scale=0.5)
        self.refine = self.dense("refine", self.width, "relu")
        self.summarise = self.dense("summarise", SUMMARY_SIZE, "relu", 2)
        self.project = self.dense("context_projection", self.width)
        self.mix = self.dense("mix", self.width)
        self.propose = self.dense("propose", proposal_size * purposes, scale=0.01)
        self.head = self.dense("head", 2 * SUMMARY_SIZE, "relu", 2)
        self.add_choices()
        self.critic_embed = self.dense("critic_embed", max(self.width // 3, 4), "relu", 2)
        self.critic: list[keras.Layer] = [
            self.dense("critic_hidden0", SUMMARY_SIZE, "relu", 2),
            self.dense("critic_hidden1", SUMMARY_SIZE, "relu", 2),
            self.dense("critic_values", 2, scale=0.01),
        ]

    @abc.abstractmethod
    def add_choices(self) -> None:
        """Adds the layers that turn the trunk into choices other than targets."""

    @abc.abstractmethod
    def base_logits(self, features: Tensors, trunk: tf.Tensor) -> tf.Tensor: ...

    @abc.abstractmethod
    def targets(
        self, features: Tensors, trunk: tf.Tensor, proposals: tf.Tensor, base: tf.Tensor
    ) -> Targets:
        """For the base actions `base` [B]."""

    def encode(self, features: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
        tokens = per_token(self.embed, features["tokens"])
        tokens += per_token(self.refine, tf.concat([tokens, self._messages(features, tokens)], 2))
        return tokens, self.summarise(tf.concat([pool(features, tokens), features["context"]], 1))

    def _messages(self, features: Tensors, tokens: tf.Tensor) -> tf.Tensor:
        """Each token attends to the other units, and learns what they are and where they lie."""
        _, anchor, axes = unpack(features["geometry"][..., None])
        x, y = (anchor.x - SIZE / 2) / _PIXELS, (anchor.y - SIZE / 2) / _PIXELS
        query, key, message, focus = tf.split(
            per_token(self.attend, tokens), [_KEY_SIZE, _KEY_SIZE, _MESSAGE_SIZE, 1], 2
        )
        # A logit is query · key, less `focus` times the squared distance between the two tokens.
        # That square expands into products, so one matrix product gives it all. The query's own
        # x² + y² is left out, as the softmax ignores it. The last column shuts out absent units.
        focus = 4 * tf.nn.softplus(focus)
        is_absent = 1 - presence(features)[..., None]
        query = tf.concat([query, 2 * focus * x, 2 * focus * y, -focus, tf.ones_like(x)], 2)
        key = tf.concat([key / _KEY_SIZE**0.5, x, y, x * x + y * y, _ABSENT_LOGIT * is_absent], 2)
        units = self._units or tokens.shape[1]
        logits = tf.matmul(query, key[:, :units], transpose_b=True)
        is_itself = np.eye(tokens.shape[1], units, dtype=np.float32)
        weights = tf.nn.softmax(logits + _SELF_LOGIT * is_itself)
        message, to_x, to_y = tf.split(
            weights @ tf.concat([message, x, y], 2)[:, :units], [_MESSAGE_SIZE, 1, 1], 2
        )
        return tf.concat([message, *axes.of(Vector(to_x - x, to_y - y), 0.5)], 2)

    def decode(self, features: Tensors, body: tf.Tensor, summary: tf.Tensor) -> Heads:
        tokens = tf.nn.relu(per_token(self.mix, body) + self.project(summary)[:, None])
        trunk = self.head(tf.concat([pool(features, tokens), summary, features["context"]], 1))
        proposals = tf.transpose(per_token(self.propose, tokens), [0, 2, 1])
        values = self._values(features, trunk)
        return Heads(
            base_logits=self.base_logits(features, trunk),
            targets=functools.partial(self.targets, features, trunk, proposals),
            value=values[:, 0],
            script_value=values[:, 1],
        )

    def proposals_for(self, purposes: tf.Tensor, proposals: tf.Tensor) -> tf.Tensor:
        """[B, 2, proposal_size, N], for two targets whose purposes are [B, 2]."""
        size, count = self._proposal_size, proposals.shape[2]
        by_purpose = tf.reshape(proposals, [-1, self._purposes, size * count])
        return tf.reshape(tf.one_hot(purposes, self._purposes) @ by_purpose, [-1, 2, size, count])

    def _values(self, features: Tensors, trunk: tf.Tensor) -> tf.Tensor:
        """[B, 2], for the policy and the script. It reads the tokens and the policy's head."""
        own = pool(features, per_token(self.critic_embed, features["tokens"]))
        signal = tf.concat([own, trunk, features["context"]], 1)
        for layer in self.critic:
            signal = layer(signal)
        return _VALUE_SCALE * signal
