"""A quick FullyConv, after Vinyals et al. 2017 (arXiv 1708.04782). It reads no unit list.

docs/networks.md lists where it departs from the paper, to be quick on a CPU.
"""

from a2c.distributions import Arguments, Grids
from a2c.framework import Tensors, tf
from a2c.networks.base import SUMMARY_SIZE, Heads, Network
from a2c.networks.call_heads import CallHeads, softmaxes
from a2c.networks.convolutions import per_pixel
from a2c.networks.features.planes import plane_features, windows
from common.config.settings import Settings
from minigames.records import SIZE
from minigames.spec import functions as fn
from minigames.units import ENEMY, UNIT_TYPES

_OUTSIDE_LOGITS = {"screen": -8.0, "minimap": 0.0}
# The points that each image gives logits for. In the table interface, both give xy0 and xy1. In
# pysc2's, the screen gives `screen` for a command, `screen2`, and `screen` for a selection.
_POINTS = {"table": {"screen": 2, "minimap": 2}, "pysc2": {"screen": 3, "minimap": 1}}
_HIDDEN = {"table": 256, "pysc2": 96}
# In the pysc2 interface, the policy starts out inclined to aim at enemies. It also has a short,
# strong path from its inputs to its clicks, which learns long before the convolutions do.
_ENEMY_LOGIT = 4.0
_DIRECT_GAIN, _LINES_GAIN = 15.0, 0.1


class FullyConv(Network):
    needs_layers = True
    use_xla = False  # Its convolutions run at half the speed.

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.without_features = settings.without_features
        self.piece_steps = max(min(256 * SIZE**2 // settings.screen**2, 256), 1)
        self.windows, points = windows(self.map, self.interface), _POINTS[self.interface.name]
        self.towers = {
            name: [
                self.convolution(f"{name}0", self.width // 2, 5, "relu", 2),
                self.convolution(f"{name}1", self.width, 3, "relu", 2),
            ]
            for name in self.windows
        }
        self.spatial = {
            name: self.convolution(f"{name}_logits", count, 1, None, 0.1)
            for name, count in points.items()
        }
        self.connected = self.dense("connected", _HIDDEN[self.interface.name], "relu", 2)
        self.summarise = self.dense("summarise", SUMMARY_SIZE, "relu", 2)
        self.lines = self.dense("lines", 2 * points["screen"] * settings.screen, scale=0.01)
        if self.interface.name == "table":
            self.base = self.dense("base", len(self.map.rows), scale=0.01)
        else:
            self.calls = CallHeads(self, slot_rank=8)
            self.direct = self.dense("direct", points["screen"], scale=1e-4)
        self.value = self.dense("value", 1, scale=0.01)

    @property
    def inputs(self) -> tuple[str, ...]:
        if self.interface.name == "table":
            return ("screen", "minimap", "player", "selects")
        return ("feature_screen", "feature_minimap", "player", "last_actions")

    def prepare(self, observation: Tensors) -> Tensors:
        return plane_features(self.map, self.interface, observation, self.without_features)

    def encode(self, features: Tensors) -> tuple[Tensors, tf.Tensor]:
        maps, flat = {}, []
        for name, (first, second) in self.towers.items():
            maps[name], pool = second(first(features[name])), self.windows[name].pool
            pooled = 4 * tf.nn.avg_pool2d(maps[name], pool, pool, "SAME")
            flat.append(tf.reshape(pooled, [-1, pooled.shape[1:].num_elements()]))
        return maps, self.summarise(self.connected(tf.concat([*flat, features["numbers"]], 1)))

    def _point_logits(self, name: str, image: tf.Tensor, planes: tf.Tensor) -> tf.Tensor:
        """[B, points, y, x], over the whole image."""
        top, left, rows, columns, size = self.windows[name]
        margins = [[0, 0], [0, 0], [top, size - top - rows], [left, size - left - columns]]
        logits = per_pixel(self.spatial[name], image)
        if name == "screen" and self.interface.name == "pysc2":
            logits += _DIRECT_GAIN * per_pixel(self.direct, planes)
            for place, kind in enumerate(self.map.kinds):  # The first planes are theirs.
                if UNIT_TYPES[kind].alliance == ENEMY:
                    logits += planes[..., place, None] * [_ENEMY_LOGIT, 0, 0]
        logits = tf.transpose(logits, [0, 3, 1, 2])
        return tf.pad(logits, margins, constant_values=_OUTSIDE_LOGITS[name])

    def decode(self, features: Tensors, body: Tensors, summary: tf.Tensor) -> Heads:
        screen, minimap = (
            self._point_logits(name, image, features[name]) for name, image in body.items()
        )
        whole = tf.concat([summary, features["numbers"]], 1)
        lines = tf.reshape(self.lines(whole), [-1, screen.shape[1], 2, screen.shape[2]])
        by_row, by_column = tf.unstack(lines, axis=2)
        by_line = by_row[..., None] + by_column[..., None, :]
        value = self.value(whole)[:, 0]
        if self.interface.name == "table":
            grids = Grids(tf.reshape(screen + by_line + minimap, [-1, 2, SIZE * SIZE]))
            return Heads(self.base(whole), grids, value)

        commanding, second, selecting = tf.split(screen + _LINES_GAIN * by_line, 3, 1)

        def arguments(function: tf.Tensor) -> Arguments:
            selects = tf.cast(fn.is_selection(function), tf.float32)[:, None, None, None]
            first = commanding + selects * (selecting - commanding)
            screens = softmaxes(tf.concat([first, second], 1))
            return self.calls.arguments(whole, screens, softmaxes(minimap))

        return Heads(self.calls.function_logits(whole), arguments, value)
