"""FullyConv, from Vinyals et al. 2017 (arXiv 1708.04782). It reads layers and no unit list.

docs/networks.md lists where it departs from the paper, to be quick on a CPU.
"""

import math

import numpy as np

from a2c.distributions import Grids
from a2c.framework import Tensors, keras, tf
from a2c.networks.base import SUMMARY_SIZE, Heads, Network
from common.config.settings import Settings
from minigames.records import SIZE
from minigames.units import ENEMY, NEUTRAL, OWN, UNIT_TYPES

_POOL = 4
_LOCKED_ROWS = 24  # With a locked camera, the screen's other rows lie outside the map.
_OUTSIDE_LOGIT = -8.0


def _halo(layer: tf.Tensor) -> tf.Tensor:
    """A fixed, wide blur [B, y, x]: 1 at a lone unit, falling evenly to -1 some 16 pixels away.

    The convolutions reach three pixels, so without this they cannot tell near shards from far.
    """
    down, across = (
        np.exp(-np.square((np.arange(n)[:, None] - np.arange(n)) / 8)).astype(np.float32)
        for n in layer.shape[1:]
    )
    blur = tf.einsum("ry,byc->brc", down, tf.einsum("byx,xc->byc", layer, across))
    return 1 - tf.sqrt(-tf.math.log(tf.clip_by_value(blur, math.exp(-4), 1)))


class FullyConv(Network):
    needs_layers = True
    use_xla = False  # Its convolutions run at half the speed.
    inputs = ("screen", "minimap", "player", "selects")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.towers = {
            name: [
                self._convolution(f"{name}0", self.width // 2, 5, "relu", 2),
                self._convolution(f"{name}1", self.width, 3, "relu", 2),
            ]
            for name in ("screen", "minimap")
        }
        self.spatial = {
            name: self._convolution(f"{name}_logits", 2, 1, None, 0.1) for name in self.towers
        }
        self.connected = self.dense("connected", 256, "relu", 2)
        self.summarise = self.dense("summarise", SUMMARY_SIZE, "relu", 2)
        self.lines = self.dense("lines", 4 * SIZE, scale=0.01)
        self.base = self.dense("base", len(self.map.rows), scale=0.01)
        self.value = self.dense("value", 1, scale=0.01)
        # The convolutions skip what is always blank: (top, left, rows, columns).
        left, bottom, right, top = (side / 2 for side in self.map.playable)
        rows, columns = (math.ceil(side / _POOL) * _POOL for side in (top - bottom, right - left))
        self.windows = {
            "screen": (0, 0, SIZE if self.map.fog else _LOCKED_ROWS, SIZE),
            "minimap": (int(SIZE - top), int(left), rows, columns),
        }

    def _convolution(
        self, name: str, channels: int, side: int, activation: str | None, scale: float
    ) -> keras.Layer:
        layer = keras.layers.Conv2D(
            channels,
            side,
            padding="same",
            activation=activation,
            kernel_initializer=self.initializer(scale),
        )
        return self.add(name, layer)

    def prepare(self, observation: Tensors) -> Tensors:
        def layers(name: str) -> list[tf.Tensor]:
            top, left, rows, columns = self.windows[name]
            window = observation[name][:, :, top : top + rows, left : left + columns]
            return tf.unstack(tf.cast(window, tf.float32), axis=1)

        def planes(categories: tf.Tensor, values: list[int], others: list[tf.Tensor]) -> tf.Tensor:
            return tf.stack(
                [*(tf.cast(categories == value, tf.float32) for value in values), *others], -1
            )

        visibility, owner, type_id, selected, health, density = layers("screen")
        type_ids = [UNIT_TYPES[kind].type_id for kind in self.map.kinds]
        unselected = tf.cast(owner == OWN, tf.float32) * (1 - selected)
        others = [1 - visibility / 2, selected, health / 255, density / 2]
        screen = planes(type_id, type_ids, [*others, _halo(selected), _halo(unselected)])
        visibility, owner, selected, camera = layers("minimap")
        minimap = planes(owner, [OWN, NEUTRAL, ENEMY], [1 - visibility / 2, selected, 1 - camera])
        player = tf.cast(observation["player"], tf.float32)
        numbers = [
            player[:, :1] / self.map.loops,
            tf.math.log1p(player[:, 3:-2]) / 8,  # Not the score, the unit count or the camera.
            *(tf.cast(observation[name], tf.float32) for name in ("selects", "available")),
        ]
        return {"screen": screen, "minimap": minimap, "numbers": tf.concat(numbers, 1)}

    def encode(self, features: Tensors) -> tuple[Tensors, tf.Tensor]:
        maps = {
            name: second(first(features[name])) for name, (first, second) in self.towers.items()
        }
        pooled = [tf.nn.avg_pool2d(grid, _POOL, _POOL, "VALID") * _POOL for grid in maps.values()]
        flat = [tf.reshape(grid, [-1, grid.shape[1:].num_elements()]) for grid in pooled]
        return maps, self.summarise(self.connected(tf.concat([*flat, features["numbers"]], 1)))

    def decode(self, features: Tensors, body: Tensors, summary: tf.Tensor) -> Heads:
        logits = 0.0
        for name, outside in (("screen", _OUTSIDE_LOGIT), ("minimap", 0.0)):
            top, left, rows, columns = self.windows[name]
            margins = [[0, 0], [0, 0], [top, SIZE - top - rows], [left, SIZE - left - columns]]
            part = tf.transpose(self.spatial[name](body[name]), [0, 3, 1, 2])
            logits += tf.pad(part, margins, constant_values=outside)
        whole = tf.concat([summary, features["numbers"]], 1)
        by_row, by_column = tf.unstack(tf.reshape(self.lines(whole), [-1, 2, 2, SIZE]), axis=2)
        logits += by_row[..., None] + by_column[..., None, :]
        return Heads(
            self.base(whole),
            Grids(tf.reshape(logits, [-1, 2, SIZE * SIZE])),
            self.value(whole)[:, 0],
        )
