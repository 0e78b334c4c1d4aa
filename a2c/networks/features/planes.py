"""FullyConv's inputs in either interface: planes [B, y, x, channel] and a vector of numbers."""

import math
from typing import NamedTuple

import numpy as np

from a2c.framework import Tensors, tf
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


def _stack(categories: tf.Tensor, values: list[int], others: list[tf.Tensor]) -> tf.Tensor:
    planes = [*(tf.cast(categories == value, tf.float32) for value in values), *others]
    return tf.transpose(tf.stack(planes, 1), [0, 2, 3, 1])  # Quicker than stacking on that axis.


def _numbers(spec: Map, observation: Tensors) -> list[tf.Tensor]:
    player = tf.cast(observation["player"], tf.float32)
    if "game_loop" not in observation:
        return [
            player[:, :1] / spec.loops,
            tf.math.log1p(player[:, 3:-2]) / 8,  # Not the score, the unit count or the camera.
            *(tf.cast(observation[name], tf.float32) for name in ("selects", "available")),
        ]
    return [
        tf.cast(observation["game_loop"], tf.float32) / spec.loops,
        tf.math.log1p(player[:, 1:-2]) / 8,
        tf.cast(tf.gather(observation["available_actions"], fn.ALL, axis=1), tf.float32),
        tf.cast(observation["last_actions"] == np.array(fn.ALL, np.int32), tf.float32),
    ]


def plane_features(spec: Map, interface: Interface, observation: Tensors) -> Tensors:
    prefix, cuts = "feature_" * (interface.name == "pysc2"), windows(spec, interface)
    screen = _layers(observation[f"{prefix}screen"], interface.screen_layers, cuts["screen"])
    minimap = _layers(observation[f"{prefix}minimap"], interface.minimap_layers, cuts["minimap"])
    selected = screen["selected"]
    unselected = tf.cast(screen["player_relative"] == OWN, tf.float32) * (1 - selected)
    on_screen = [
        1 - screen["visibility_map"] / 2,
        selected,
        screen["unit_hit_points_ratio"] / 255,
        screen["unit_density"] / 2,
        _halo(selected),
        _halo(unselected),
    ]
    if interface.name == "pysc2":
        on_screen.append(screen["active"])
        if any(UNIT_TYPES[kind].alliance == ENEMY for kind in spec.kinds):
            wounds = 1 - screen["unit_hit_points_ratio"] / 255
            on_screen.append(4 * wounds * tf.cast(screen["player_relative"] == ENEMY, tf.float32))
    on_minimap = [1 - minimap["visibility_map"] / 2, minimap["selected"], 1 - minimap["camera"]]
    return {
        "screen": _stack(
            screen["unit_type"], [UNIT_TYPES[k].type_id for k in spec.kinds], on_screen
        ),
        "minimap": _stack(minimap["player_relative"], [OWN, NEUTRAL, ENEMY], on_minimap),
        "numbers": tf.concat(_numbers(spec, observation), 1),
    }
