"""The table interface's default network. Its tokens are made from the unit list."""

import numpy as np

from a2c.distributions import Targets
from a2c.framework import Tensors, tf
from a2c.networks.features.entities import entity_features, unit_slots
from a2c.networks.features.routes import route_features
from a2c.networks.features.tokens import unpack
from a2c.networks.token_layers import POINTER_SIZE, mixture, pointer, table_inputs, unswap
from a2c.networks.token_network import TokenNetwork
from common.config.settings import Settings
from minigames.spec.action_tables import XY0, XY1, BaseAction
from minigames.spec.maps import Map
from minigames.units import BEACON, SHARD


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


class AttentionNetwork(TokenNetwork):
    def __init__(self, settings: Settings) -> None:
        spec = settings.spec
        self._heads = _target_heads(spec)[: settings.base_actions or None]
        self._points = not {SHARD, BEACON} & set(spec.kinds)  # Those two take no clicks.
        units = None if spec.tracks_marines else sum(unit_slots(spec).values())
        super().__init__(settings, units, self._heads.max() + 1, POINTER_SIZE - 1 + self._points)

    def add_choices(self) -> None:
        self.base = self.dense("base", len(self.map.rows), scale=0.01)

    @property
    def inputs(self) -> tuple[str, ...]:
        return table_inputs(self.map)

    def prepare(self, observation: Tensors) -> Tensors:
        if self.map.tracks_marines:
            return route_features(self.map, observation, self.without_features)
        return entity_features(self.map, observation, self.step_mul, self.without_features)

    def base_logits(self, features: Tensors, trunk: tf.Tensor) -> tf.Tensor:
        return unswap(features, self.base(trunk))

    def targets(
        self, features: Tensors, trunk: tf.Tensor, proposals: tf.Tensor, base: tf.Tensor
    ) -> Targets:
        chosen = self.proposals_for(tf.gather(self._heads, base), proposals)
        aims, anchor, axes = unpack(features["geometry"][:, :, None])
        return (pointer if self._points else mixture)(aims[:, :, 0], anchor, axes, chosen)
