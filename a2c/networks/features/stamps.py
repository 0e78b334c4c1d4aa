"""Finds the units in the screen's layers. The game stamps each there as a disc of pixels.

A disc always covers a point of a lattice whose spacing is the side of the square inside it. So only
those points are looked at, and the cost of all that follows does not depend on the screen's size.
"""

import math
from types import SimpleNamespace

import numpy as np

from a2c.framework import Tensors, tf
from a2c.networks.features.layers import screen_layer
from a2c.networks.features.tokens import flag
from minigames import units as u
from minigames.records import SIZE
from minigames.spec.geometry import CAMERA_WIDTH
from minigames.spec.interfaces import Interface
from minigames.spec.maps import Map

_READ = ("selected", "unit_hit_points_ratio", "unit_density", "active", "build_progress")
_MOST_POINTS = 4  # Of the lattice, in one disc.


def _diameter(kind: int, side: int) -> int:
    return max(1, math.floor(2 * u.UNIT_TYPES[kind].radius * side / CAMERA_WIDTH + 0.5))


def _spacing(diameter: int) -> int:
    """The side of the largest square of pixels that is centred in the disc."""
    return max(s for s in range(diameter, 0, -2) if 2 * (s - 1) ** 2 <= diameter**2)


def _priorities(kind: int, side: int) -> np.ndarray:
    """[pixel]: 0 off the lattice. If tokens run out, marines and SCVs are left out at random."""
    on_lattice = np.arange(side) % _spacing(_diameter(kind, side)) == 0
    shuffled = np.random.default_rng(0).uniform(1, 2, (side, side))
    ranks = shuffled + 2 * (kind not in (u.MARINE, u.SCV))
    return (ranks * on_lattice * on_lattice[:, None]).astype(np.float32).ravel()


def _centred(
    spec: Map, side: int, types: tf.Tensor, pixels: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """For points [B, N]: the offsets to their discs' centres, and whether each is the nearest."""
    own = tf.gather(types, pixels, batch_dims=1)
    diameters = {u.UNIT_TYPES[kind].type_id: _diameter(kind, side) for kind in spec.kinds}
    diameter = sum(flag(own == type_id) * d for type_id, d in diameters.items())
    spacing = sum(flag(own == type_id) * _spacing(d) for type_id, d in diameters.items())
    offsets, is_nearest = [], True
    for place, stride in ((pixels % side, 1), (pixels // side, side)):
        offset = 0.0  # Any chord's middle is in line with the centre.
        for step in (-1, 1):
            in_disc = True
            for distance in range(1, max(diameters.values())):
                there = place + step * distance
                inside = tf.clip_by_value(there, 0, side - 1)
                other = tf.gather(types, pixels + (inside - place) * stride, batch_dims=1)
                in_disc &= (other == own) & (inside == there) & (distance < diameter)
                offset += step * flag(in_disc) / 2
        offsets.append(offset)
        is_nearest &= (-spacing <= 2 * offset) & (2 * offset < spacing)
    return offsets[0], offsets[1], is_nearest


def find_units(
    spec: Map, interface: Interface, observation: Tensors, count: int
) -> SimpleNamespace:
    """`present`, `x`, `y`, `unit_type` and the other layers' values, as floats [count, B]."""
    side = interface.screen
    layers = {
        name: tf.reshape(screen_layer(interface, observation, name), [-1, side * side])
        for name in ("unit_type", *_READ)
    }
    types = layers["unit_type"]
    priority = (1 + tf.cast(layers["selected"], tf.float32) / 2) * sum(
        flag(types == u.UNIT_TYPES[kind].type_id) * _priorities(kind, side) for kind in spec.kinds
    )
    if all(_diameter(kind, side) == 1 for kind in spec.kinds):
        (priority, pixels), across, down = tf.math.top_k(priority, count), 0.0, 0.0
    else:
        priority, pixels = tf.math.top_k(priority, min(_MOST_POINTS * count, side * side))
        across, down, is_nearest = _centred(spec, side, types, pixels)
        priority, kept = tf.math.top_k(priority * flag(is_nearest), count)
        pixels, across, down = (tf.gather(p, kept, batch_dims=1) for p in (pixels, across, down))
    present = flag(priority > 0)
    parts = {name: tf.gather(layer, pixels, batch_dims=1) for name, layer in layers.items()}
    parts["x"] = (tf.cast(pixels % side, tf.float32) + across + 0.5) * (SIZE / side)
    parts["y"] = (tf.cast(pixels // side, tf.float32) + down + 0.5) * (SIZE / side)
    return SimpleNamespace(
        present=tf.transpose(present),
        **{name: tf.transpose(tf.cast(part, tf.float32) * present) for name, part in parts.items()},
    )
