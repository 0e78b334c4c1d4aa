"""The default network: tokens that attend to each other, with a critic of its own."""

import functools

import numpy as np

from a2c.distributions import PointerMixture, Targets
from a2c.framework import Tensors, keras, tf
from a2c.networks.base import SUMMARY_SIZE, Heads, Network
from a2c.networks.features.entities import entity_features, unit_slots
from a2c.networks.features.routes import route_features
from a2c.networks.features.tokens import unpack
from a2c.networks.features.vectors import Vector
from a2c.networks.token_layers import mixture, per_token, pool, presence, table_inputs, unswap
from common.config.settings import Settings
from minigames.records import SIZE
from minigames.spec.action_tables import XY0, XY1, BaseAction
from minigames.spec.maps import Map
from minigames.units import BEACON, SHARD

_KEY_SIZE, _MESSAGE_SIZE = 8, 10
_VALUE_SCALE = 0.2  # A step of the optimiser should move the value by less than its error.
_PIXELS = 8.0  # The unit of length in attention.
_ABSENT_LOGIT, _SELF_LOGIT = -1e4, -1e3  # A token attends to itself only if it is alone.


def _target_heads(spec: Map) -> np.ndarray:
    """[base action, 2]: the head for each target. Tracked marines share theirs."""

    def purpose(action: BaseAction, target: int) -> tuple[int, ...]:
        return (action.mode,) if spec.tracks_marines else (*action[1:], target)

    heads: dict[tuple[int, ...], int] = {}
    return np.array(
        [
            [
                heads.setdefault(purpose(action, target), len(heads))
                if action.targets & target
                else 0
                for target in (XY0, XY1)
            ]
            for action in spec.rows
        ],
        np.int32,
    )


class AttentionNetwork(Network):
    """B is the batch, N the tokens and W the width."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.without_features = settings.without_features
        self._heads = _target_heads(self.map)
        self._points = not {SHARD, BEACON} & set(self.map.kinds)  # Those two take no clicks.
        # A token's weight, its offset along and across, its width, and whether to point at it.
        self._proposal_size = 4 + self._points
        self.embed = self.dense("embed", self.width, "relu", 2)
        self.attend = self.dense("attend", 2 * _KEY_SIZE + _MESSAGE_SIZE + 1, scale=0.5)
        self.refine = self.dense("refine", self.width, "relu")
        self.summarise = self.dense("summarise", SUMMARY_SIZE, "relu", 2)
        self.project = self.dense("context_projection", self.width)
        self.mix = self.dense("mix", self.width)
        self.propose = self.dense(
            "propose", self._proposal_size * (self._heads.max() + 1), scale=0.01
        )
        self.head = self.dense("head", 2 * SUMMARY_SIZE, "relu", 2)
        self.base = self.dense("base", len(self.map.rows), scale=0.01)
        self.critic_embed = self.dense("critic_embed", max(self.width // 3, 4), "relu", 2)
        self.critic: list[keras.Layer] = [
            self.dense("critic_hidden0", SUMMARY_SIZE, "relu", 2),
            self.dense("critic_hidden1", SUMMARY_SIZE, "relu", 2),
            self.dense("critic_values", 2, scale=0.01),
        ]

    @property
    def inputs(self) -> tuple[str, ...]:
        return table_inputs(self.map)

    def prepare(self, observation: Tensors) -> Tensors:
        if self.map.tracks_marines:
            return route_features(self.map, observation, self.without_features)
        return entity_features(self.map, observation, self.step_mul, self.without_features)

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
        units = tokens.shape[1] if self.map.tracks_marines else sum(unit_slots(self.map).values())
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
            base_logits=unswap(features, self.base(trunk)),
            targets=functools.partial(self._targets, features["geometry"], proposals),
            value=values[:, 0],
            script_value=values[:, 1],
        )

    def _targets(self, geometry: tf.Tensor, proposals: tf.Tensor, base: tf.Tensor) -> Targets:
        count, heads = geometry.shape[2], self._heads.max() + 1
        choice = tf.one_hot(tf.gather(self._heads, base), heads)
        chosen = choice @ tf.reshape(proposals, [-1, heads, self._proposal_size * count])
        chosen = tf.reshape(chosen, [-1, 2, self._proposal_size, count])
        nearby = mixture(geometry, chosen[:, :, :4])
        if not self._points:
            return nearby
        _, anchor, _ = unpack(geometry)
        column, row = (tf.clip_by_value(tf.cast(part, tf.int32), 0, SIZE - 1) for part in anchor)
        return PointerMixture(nearby, 2 * chosen[:, :, 4] - 1, (SIZE * row + column)[:, None])

    def _values(self, features: Tensors, trunk: tf.Tensor) -> tf.Tensor:
        """[B, 2], for the policy and the script. It reads the tokens and the policy's head."""
        own = pool(features, per_token(self.critic_embed, features["tokens"]))
        signal = tf.concat([own, trunk, features["context"]], 1)
        for layer in self.critic:
            signal = layer(signal)
        return _VALUE_SCALE * signal
