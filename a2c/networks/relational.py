"""The pysc2 interface's default network. It makes tokens of the feature layers.

The name is from Zambaldi et al. 2018 (arXiv 1806.01830), whose agent also attends between places.
"""

import numpy as np

from a2c.distributions import Arguments
from a2c.framework import Tensors, tf
from a2c.networks.call_heads import CallHeads
from a2c.networks.features import history, scene
from a2c.networks.features.layers import to_minimap
from a2c.networks.features.tokens import unpack
from a2c.networks.features.vectors import UPRIGHT, Axes, Vector
from a2c.networks.token_layers import POINTER_SIZE, pointer
from a2c.networks.token_network import TokenNetwork
from common.config.settings import Settings
from minigames.spec import functions as fn

# A token proposes a click for each of these purposes, and for moving, which takes the rest.
_PURPOSES = (
    (fn.SELECT_POINT, fn.SELECT_RECT),
    (fn.ATTACK_SCREEN, fn.ATTACK_MINIMAP),
    (fn.BUILD_DEPOT, fn.MOVE_CAMERA),  # No map has a use for both.
    (fn.BUILD_BARRACKS, fn.BUILD_COMMAND_CENTER),
    (fn.GATHER, fn.RALLY_SCREEN, fn.BUILD_REFINERY),
)
_MOVING, _SECOND_CORNER = len(_PURPOSES), len(_PURPOSES) + 1
_PURPOSE_OF = np.full((len(fn.BIT), 2), (_MOVING, _SECOND_CORNER), np.int32)
for _purpose, _functions in enumerate(_PURPOSES):
    _PURPOSE_OF[list(_functions), 0] = _purpose


class RelationalNetwork(TokenNetwork):
    inputs = ("feature_screen", "feature_minimap", "player", "last_actions")

    def __init__(self, settings: Settings) -> None:
        units = scene.unit_count(settings.spec)
        super().__init__(settings, units, _SECOND_CORNER + 1, POINTER_SIZE)
        self.history_size = history.size_on(self.map)

    def add_choices(self) -> None:
        self.calls = CallHeads(self, slots=False)

    def prepare(self, observation: Tensors) -> Tensors:
        return scene.features_of(self.map, self.interface, observation, self.without_features)

    def next_history(self, observation: Tensors, actions: tf.Tensor) -> tf.Tensor:
        return history.after(self.map, self.interface, observation, actions, self.step_mul)

    def base_logits(self, features: Tensors, trunk: tf.Tensor) -> tf.Tensor:
        return self.calls.function_logits(trunk)

    def targets(
        self, features: Tensors, trunk: tf.Tensor, proposals: tf.Tensor, base: tf.Tensor
    ) -> Arguments:
        chosen = self.proposals_for(tf.gather(_PURPOSE_OF, base), proposals)
        aims, anchor, turned = unpack(features["geometry"][:, :, None])
        on_screen, on_minimap = tf.unstack(aims, axis=1)
        selects = fn.is_selection(base)[:, None, None]  # A box's sides are upright.
        axes = Axes(*(own.unless(selects, up) for own, up in zip(turned, UPRIGHT, strict=True)))
        camera = Vector(*tf.unstack(features["camera"][..., None, None], axis=1))
        screen, minimap = self.interface.screen, self.interface.minimap
        return self.calls.arguments(
            trunk,
            pointer(on_screen, anchor, axes, chosen, screen),
            pointer(on_minimap, to_minimap(anchor, camera), axes, chosen[:, :1], minimap),
        )
