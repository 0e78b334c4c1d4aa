"""Reads pysc2's feature layers at any size. Places are given as if both images had 32 pixels."""

import numpy as np

from a2c.framework import Tensors, tf
from a2c.networks.features.vectors import Vector
from minigames.records import SIZE
from minigames.spec.geometry import CAMERA_WIDTH, MAP_SIZE
from minigames.spec.interfaces import Interface

_ZOOM = MAP_SIZE / CAMERA_WIDTH  # Screen pixels in one pixel of the minimap.


def screen_layer(interface: Interface, observation: Tensors, name: str) -> tf.Tensor:
    return observation["feature_screen"][:, interface.screen_layers.index(name)]


def minimap_layer(interface: Interface, observation: Tensors, name: str) -> tf.Tensor:
    return observation["feature_minimap"][:, interface.minimap_layers.index(name)]


def cell_means(image: tf.Tensor, rows: np.ndarray, columns: np.ndarray) -> tf.Tensor:
    """[row, column, B] for an image [B, y, x]: its means between these edges."""
    side = image.shape[1]

    def shares(edges: np.ndarray) -> np.ndarray:
        before = np.clip(edges[:, None] * side / SIZE - np.arange(side), 0, 1)
        overlaps = np.diff(before, axis=0)
        return (overlaps / overlaps.sum(1, keepdims=True)).astype(np.float32)

    across = tf.reshape(tf.cast(image, tf.float32), [-1, side]) @ shares(columns).T
    across = tf.transpose(tf.reshape(across, [-1, side, len(columns) - 1]), [1, 2, 0])
    return tf.tensordot(shares(rows), across, 1)


def middle_of(image: tf.Tensor) -> Vector:
    """The centre [B] of whatever is marked in an image [B, y, x]."""
    marked, side = tf.cast(image, tf.float32), image.shape[1]
    places = ((np.arange(side) + 0.5) * SIZE / side).astype(np.float32)
    by_column, by_row = tf.reduce_sum(marked, 1), tf.reduce_sum(marked, 2)
    total = tf.reduce_sum(by_row, 1) + 1e-6
    return Vector(*(tf.reduce_sum(line * places, 1) / total for line in (by_column, by_row)))


def camera_of(interface: Interface, observation: Tensors) -> Vector:
    """On the minimap. The game rounds the camera's edges down, by half a pixel on average."""
    middle = middle_of(minimap_layer(interface, observation, "camera"))
    return Vector(*(part + SIZE / interface.minimap / 2 for part in middle))


def to_screen(place: Vector, camera: Vector) -> Vector:
    return Vector(*(SIZE / 2 + part * _ZOOM for part in place.minus(camera)))


def to_minimap(place: Vector, camera: Vector) -> Vector:
    return Vector(*(c + (part - SIZE / 2) / _ZOOM for part, c in zip(place, camera, strict=True)))
