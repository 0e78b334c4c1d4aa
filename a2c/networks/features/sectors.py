"""Features for a search under fog: a token for each square of the minimap."""

import numpy as np

from a2c.framework import Tensors, tf
from a2c.networks.features.names import Features
from a2c.networks.features.tokens import Tokens, columns, flag, near
from a2c.networks.features.vectors import Vector, axes_toward
from minigames.control.leads import RELATIVE, SIGHTED, TOP, UNSEARCHED
from minigames.records import PLAYER, SIZE
from minigames.spec.geometry import MAP_SIZE
from minigames.units import OWN

_SIDE, _LEFT, _ACROSS, _DOWN = 4, 4, 6, 4  # These squares cover the playable area.
_CENTRE = Vector(16.0, 18.0)


def _cut(images: tf.Tensor) -> tf.Tensor:
    """[B, y, x] to [pixel, sector, B]."""
    inside = images[:, TOP : TOP + _DOWN * _SIDE, _LEFT : _LEFT + _ACROSS * _SIDE]
    squares = tf.reshape(inside, [-1, _DOWN, _SIDE, _ACROSS, _SIDE])
    return tf.reshape(tf.transpose(squares, [2, 4, 1, 3, 0]), [_SIDE**2, _DOWN * _ACROSS, -1])


def _pixels() -> Vector:
    y, x = (_cut(grid[None].astype(np.float32) + 0.5) for grid in np.mgrid[:SIZE, :SIZE])
    return Vector(x, y)


def _army(observation: Tensors) -> Vector:
    """The marines' mean place on the minimap."""
    own = flag(_cut(tf.cast(observation["minimap"][:, RELATIVE], tf.float32)) == OWN)
    marines = tf.reduce_sum(own, [0, 1]) + 1e-6
    return Vector(*(tf.reduce_sum(part * own, [0, 1]) / marines for part in _pixels()))


def army_token(observation: Tensors, ordered: Vector) -> tuple[Tokens, Features]:
    """A token on the marines, facing their last order, and the context that goes with it."""
    player, army = columns(observation["player"], PLAYER), _army(observation)
    lag = army.minus(Vector(player.camera_x, player.camera_y).times(SIZE / MAP_SIZE))
    ahead = ordered.minus(army)
    axes = axes_toward(ahead, army.minus(_CENTRE))
    furthest = tf.maximum(tf.abs(lag.x), tf.abs(lag.y))
    one = tf.ones_like(furthest)[None]
    features = {
        "is_army": [one],
        "arrived": [near(ahead.length(), 3)],
        "from_camera": axes.of(lag, 5),
    }
    context = {"camera_lag": [furthest / 3 - 1, near(furthest, 4)]}
    return Tokens(features, (tf.zeros_like(one), one), army, axes), context


def sector_tokens(observation: Tensors, ordered: Vector) -> tuple[Tokens, Features]:
    """A token for each square, and the context that goes with them.

    Each is anchored on its nearest zerglings, or else on the nearest of what is unsearched.
    """
    pixels, leads = _pixels(), _cut(tf.cast(observation["leads"], tf.float32))
    hostile, unsearched = flag(leads == SIGHTED), flag(leads == UNSEARCHED)
    army = _army(observation)
    pull = tf.exp(-1.5 * pixels.minus(army).length()) * (hostile * 1e4 + unsearched + 1e-6)
    anchor = pixels.mean(pull / tf.reduce_max(pull, 0))
    enemies, dark = (tf.reduce_sum(part, 0) for part in (hostile, unsearched))
    offset, outward = anchor.minus(army), anchor.minus(_CENTRE)
    distance, axes = offset.length(), axes_toward(offset, outward)
    to_rest = anchor.mean(dark + enemies).minus(anchor)
    features = {
        "sighted": [flag(enemies > 0), enemies / 2],
        "unsearched": [dark / 16, flag(dark > 0)],
        "worth_a_visit": [flag(dark + enemies > 0)],
        "army_distance": [distance / 4 - 2, near(distance, 3)],
        "rest_distance": [to_rest.length() / 4 - 2],
        "at_edge": [tf.maximum(tf.abs(outward.x) / 11, tf.abs(outward.y) / 8)],
        "sector_ordered": [near(anchor.minus(ordered).length(), scale) for scale in (1, 4)],
        "from_centre": axes.of(outward, 10),
        "to_rest": axes.of(to_rest, 10),
    }
    context = {
        "all_unsearched": [tf.reduce_mean(dark, 0) / 8],
        "any_sighted": [flag(tf.reduce_sum(enemies, 0) > 0)],
    }
    return Tokens(features, (tf.zeros_like(dark), tf.ones_like(dark)), anchor, axes), context
