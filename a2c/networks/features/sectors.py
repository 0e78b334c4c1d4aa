"""Features for a search under fog: a token for each square of the minimap."""

import numpy as np

from a2c.framework import Tensors, tf
from a2c.networks.features.tokens import Tokens, Vector, axes_toward, flag, near
from minigames.control.leads import RELATIVE, SIGHTED, TOP, UNSEARCHED
from minigames.records import SIZE
from minigames.units import OWN

_SIDE, _LEFT, _ACROSS, _DOWN = 4, 4, 6, 4  # These squares cover the playable area.
_CENTRE = Vector(16.0, 18.0)


def _cut(images: tf.Tensor) -> tf.Tensor:
    """[B, y, x] to [pixel, sector, B]."""
    inside = images[:, TOP : TOP + _DOWN * _SIDE, _LEFT : _LEFT + _ACROSS * _SIDE]
    squares = tf.reshape(inside, [-1, _DOWN, _SIDE, _ACROSS, _SIDE])
    return tf.reshape(tf.transpose(squares, [2, 4, 1, 3, 0]), [_SIDE**2, _DOWN * _ACROSS, -1])


def sector_tokens(observation: Tensors, ordered: Vector) -> tuple[Tokens, list[tf.Tensor]]:
    """Each is anchored on its nearest zerglings, or else on the nearest of what is unsearched.

    The second result is context.
    """
    y, x = (_cut(grid[None].astype(np.float32) + 0.5) for grid in np.mgrid[:SIZE, :SIZE])
    pixels, leads = Vector(x, y), _cut(tf.cast(observation["leads"], tf.float32))
    own = flag(_cut(tf.cast(observation["minimap"][:, RELATIVE], tf.float32)) == OWN)
    hostile, unsearched = flag(leads == SIGHTED), flag(leads == UNSEARCHED)
    marines = tf.reduce_sum(own, [0, 1]) + 1e-6
    army = Vector(*(tf.reduce_sum(part * own, [0, 1]) / marines for part in pixels))
    pull = tf.exp(-1.5 * pixels.minus(army).length()) * (hostile * 1e4 + unsearched + 1e-6)
    anchor = pixels.mean(pull / tf.reduce_max(pull, 0))
    enemies, dark = (tf.reduce_sum(part, 0) for part in (hostile, unsearched))
    offset, outward = anchor.minus(army), anchor.minus(_CENTRE)
    distance, axes = offset.length(), axes_toward(offset, outward)
    to_rest = anchor.mean(dark + enemies).minus(anchor)
    features = [
        *(flag(enemies > 0), enemies / 2, dark / 16, flag(dark > 0), flag(dark + enemies > 0)),
        *(distance / 4 - 2, near(distance, 3), to_rest.length() / 4 - 2),
        tf.maximum(tf.abs(outward.x) / 11, tf.abs(outward.y) / 8),
        *(near(anchor.minus(ordered).length(), scale) for scale in (1, 4)),
        *axes.of(outward, 10),
        *axes.of(to_rest, 10),
    ]
    context = [tf.reduce_mean(dark, 0) / 8, flag(tf.reduce_sum(enemies, 0) > 0)]
    return Tokens(features, (tf.zeros_like(dark), tf.ones_like(dark)), anchor, axes), context
