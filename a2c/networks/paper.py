"""FullyConv as Vinyals et al. 2017 (arXiv 1708.04782, section 4.3) describe it."""

import math

import numpy as np

from a2c.framework import Tensors, keras, tf
from a2c.networks.base import SUMMARY_SIZE, Heads, Network
from a2c.networks.call_heads import CallHeads, softmaxes
from a2c.networks.convolutions import per_pixel
from a2c.networks.features.names import columns_of
from common.config.settings import Settings
from minigames.records import SIZE
from minigames.units import STATS

_HIDDEN = 256
# Adam moves every weight alike, which changes a layer's output in proportion to its inputs' number.
# These constant factors even that out. They could be folded into the weights, so they change how
# the network learns, and not what it is.
_DENSE_FAN_IN, _POINTS_GAIN, _HEADS_GAIN = 400, 40.0, 3.0
# The values that each categorical layer takes on these maps, besides 0. The rest are numbers.
_CATEGORIES = {
    "visibility_map": [1, 2],
    "player_id": [1, 2, 16],
    "player_relative": [1, 3, 4],
    "unit_type": STATS["type_id"][1:].tolist(),
    **{name: [1] for name in ("selected", "active", "pathable", "buildable", "camera")},
}


class PaperFullyConv(Network):
    use_xla = False
    inputs = ("feature_screen", "feature_minimap", "player")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.without_features = settings.without_features
        self.piece_steps = max(min(256 * SIZE**2 // settings.screen**2, 256), 1)
        self._names = {
            "screen": self.interface.screen_layers,
            "minimap": self.interface.minimap_layers,
        }
        self.embeddings = {
            (image, name): self.dense(
                f"{image}_{name}", max(round(math.log2(len(_CATEGORIES[name]) + 1)), 1)
            )
            for image, names in self._names.items()
            for name in names
            if name in _CATEGORIES
        }
        self.towers: dict[str, list[keras.Layer]] = {
            image: [
                self.convolution(f"{image}0", self.width // 2, 5, "relu", 2),
                self.convolution(f"{image}1", self.width, 3, "relu", 2),
            ]
            for image in self._names
        }
        self.spatial = self.dense(
            "points", 3, scale=0.1 / _POINTS_GAIN**2
        )  # A 1x1 convolution for each point.
        self._shrink = _DENSE_FAN_IN / (settings.screen**2 * 2 * self.width)
        self.connected = self.dense("connected", _HIDDEN, None, 2 / self._shrink**2)
        self.calls = CallHeads(self)
        self.value = self.dense("value", 1, scale=0.01)
        if self.memory_size:  # Only then is there a summary.
            self.summarise = self.dense("summarise", SUMMARY_SIZE, "relu", 2)

    def prepare(self, observation: Tensors) -> Tensors:
        groups = [{"player": [tf.math.log1p(tf.cast(observation["player"], tf.float32))]}]
        for image, names in self._names.items():
            layers = zip(names, tf.unstack(observation[f"feature_{image}"], axis=1), strict=True)
            groups.append({f"{image}_{name}": [layer] for name, layer in layers})
        (numbers,), screen, minimap = columns_of(groups, self.without_features)
        return {"screen": tf.stack(screen, 1), "minimap": tf.stack(minimap, 1), "numbers": numbers}

    def _planes(self, image: str, layers: tf.Tensor) -> tf.Tensor:
        """Categories are embedded, by a 1x1 convolution of one-hot planes. Numbers take a log."""
        planes = []
        for name, layer in zip(self._names[image], tf.unstack(layers, axis=1), strict=True):
            values = tf.cast(layer[..., None], tf.float32)
            if name in _CATEGORIES:
                one_hot = tf.cast(values == np.array(_CATEGORIES[name], np.float32), tf.float32)
                planes.append(per_pixel(self.embeddings[image, name], one_hot))
            else:
                planes.append(tf.math.log1p(values))
        return tf.concat(planes, -1)

    def encode(self, features: Tensors) -> tuple[tuple[tf.Tensor, tf.Tensor], tf.Tensor]:
        maps = [
            second(first(self._planes(image, features[image])))
            for image, (first, second) in self.towers.items()
        ]
        numbers = features["numbers"][:, None, None] + tf.zeros_like(maps[0][..., :1])
        state = tf.concat([*maps, numbers], -1)
        flat = tf.reshape(state, [-1, state.shape[1:].num_elements()])
        hidden = tf.nn.relu(self._shrink * self.connected(flat))
        return (state, hidden), self.summarise(hidden) if self.memory_size else None

    def decode(
        self, features: Tensors, body: tuple[tf.Tensor, tf.Tensor], summary: tf.Tensor
    ) -> Heads:
        state, hidden = body
        whole = _HEADS_GAIN * (tf.concat([hidden, summary], 1) if self.memory_size else hidden)
        points = _POINTS_GAIN * tf.transpose(per_pixel(self.spatial, state), [0, 3, 1, 2])
        return Heads(
            self.calls.function_logits(whole),
            self.calls.arguments(whole, *map(softmaxes, tf.split(points, [2, 1], 1))),
            self.value(whole)[:, 0],
        )
