"""FullyConv's inputs in either interface: planes [B, y, x, channel] and a vector of numbers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from a2c.framework import Tensors, tf
from a2c.networks.features.names import Features, columns_of
from a2c.networks.features.tokens import flag
from minigames.spec import functions as fn
from minigames.spec.geometry import MAP_SIZE
from minigames.spec.interfaces import Interface
from minigames.spec.maps import Map
from minigames.units import ENEMY, NEUTRAL, OWN, UNIT_TYPES

_LOCKED_SHARE = 0.75  # With a locked camera, the screen's other rows lie outside the map.


class Window(NamedTuple):
    """The part of an image that is not always blank."""

    top: int
    left: int
    rows: int
    columns: int
    size: int  # Of the whole image.

    @property
    def pool(self) -> int:
        return self.size // 8


def windows(spec: Map, interface: Interface) -> dict[str, Window]:
    screen, minimap = interface.screen, interface.minimap
    left, bottom, right, top = (side * minimap / MAP_SIZE for side in spec.playable)
    pool, first_row, first_column = minimap // 8, int(minimap - top), int(left)
    rows, columns = (math.ceil(side / pool) * pool for side in (top - bottom, right - left))
    rows, columns = min(rows, minimap - first_row), min(columns, minimap - first_column)
    seen_rows = screen if spec.fog else math.ceil(_LOCKED_SHARE * screen)
    return {
        "screen": Window(0, 0, seen_rows, screen, screen),
        "minimap": Window(first_row, first_column, rows, columns, minimap),
    }


def _halo(layer: tf.Tensor) -> tf.Tensor:
    """A fixed, wide blur [B, y, x]: 1 at a lone unit, falling evenly to -1 half a screen away.

    The convolutions reach three pixels, so without this they cannot tell near shards from far.
    """
    width = layer.shape[2] / 4
    down, across = (
        np.exp(-np.square((np.arange(n)[:, None] - np.arange(n)) / width)).astype(np.float32)
        for n in layer.shape[1:]
    )
    area = max((width / 8) ** 2, 1)  # Of a marine, in pixels.
    blur = tf.reshape(tf.reshape(layer, [-1, len(across)]) @ across, [-1, *layer.shape[1:]])
    blur = tf.matmul(down / area, blur)
    return 1 - tf.sqrt(-tf.math.log(tf.clip_by_value(blur, math.exp(-4), 1)))


def _layers(image: tf.Tensor, names: tuple[str, ...], window: Window) -> Tensors:
    rows = slice(window.top, window.top + window.rows)
    columns = slice(window.left, window.left + window.columns)
    return {n: tf.cast(image[:, i, rows, columns], tf.float32) for i, n in enumerate(names)}


def _numbers(spec: Map, interface: Interface, observation: Tensors) -> Features:
    """Each is [B, n]."""
    first = interface.player_columns.index("minerals")
    player = tf.cast(observation["player"][:, first:-2], tf.float32)  # The minerals to the units.
    numbers = {
        "clock": [tf.cast(observation[interface.clock_key][:, :1], tf.float32) / spec.loops],
        "player": [tf.math.log1p(player) / 8],
    }
    if "selects" in observation:  # The table interface.
        return numbers | {name: [flag(observation[name])] for name in ("selects", "available")}
    return numbers | {
        "available": [flag(tf.gather(observation[interface.mask_key], fn.ALL, axis=1))],
        "last_action": [flag(observation["last_actions"] == np.array(fn.ALL, np.int32))],
    }


def plane_features(
    spec: Map, interface: Interface, observation: Tensors, without: Sequence[str] = ()
) -> Tensors:
    cuts = windows(spec, interface)
    screen = _layers(observation[interface.screen_key], interface.screen_layers, cuts["screen"])
    minimap = _layers(observation[interface.minimap_key], interface.minimap_layers, cuts["minimap"])
    unselected = flag(screen["player_relative"] == OWN) * (1 - screen["selected"])
    on_screen = {
        "kind": [flag(screen["unit_type"] == UNIT_TYPES[kind].type_id) for kind in spec.kinds],
        "fog": [1 - screen["visibility_map"] / 2],
        "selected": [screen["selected"]],
        "health": [screen["unit_hit_points_ratio"] / 255],
        "density": [screen["unit_density"] / 2],
        "halos": [_halo(screen["selected"]), _halo(unselected)],
    }
    if "active" in screen:  # Only the pysc2 interface has this layer, and these planes.
        on_screen["active"] = [screen["active"]]
        if any(UNIT_TYPES[kind].alliance == ENEMY for kind in spec.kinds):
            wounds = 1 - screen["unit_hit_points_ratio"] / 255
            on_screen["enemy_wounds"] = [4 * wounds * flag(screen["player_relative"] == ENEMY)]
    on_minimap = {
        "minimap_side": [flag(minimap["player_relative"] == of) for of in (OWN, NEUTRAL, ENEMY)],
        "minimap_fog": [1 - minimap["visibility_map"] / 2],
        "minimap_selected": [minimap["selected"]],
        "minimap_camera": [1 - minimap["camera"]],
    }
    numbers = _numbers(spec, interface, observation)
    *images, vector = columns_of([on_screen, on_minimap, numbers], without)
    # This is quicker than stacking on the last axis.
    screens, minimaps = (tf.transpose(tf.stack(planes, 1), [0, 2, 3, 1]) for planes in images)
    return {"screen": screens, "minimap": minimaps, "numbers": tf.concat(vector, 1)}
