"""What the relational network keeps from step to step: its own calls, and what it has had in sight.

It has no weights, and is all zeros when an episode starts. Each part is [n, B].
"""

from typing import NamedTuple

import numpy as np

from a2c.framework import Tensors, tf
from a2c.networks.features.layers import camera_of, to_minimap
from a2c.networks.features.regions import MAP_CELLS, in_sight
from a2c.networks.features.tokens import flag
from a2c.networks.features.vectors import Vector
from minigames.records import SIZE
from minigames.spec import functions as fn
from minigames.spec.arguments import ARGUMENTS
from minigames.spec.interfaces import Interface
from minigames.spec.maps import Map

_CALL_LOOPS, _SIGHT_LOOPS = 64, 1000  # A trace falls to 1/e in so many game loops.
_WALKS = (fn.MOVE_SCREEN, fn.MOVE_MINIMAP, fn.SMART_SCREEN, fn.SMART_MINIMAP)


class Orders(NamedTuple):
    """The last command to a selection, and the one that it was queued behind, on the minimap."""

    given: tf.Tensor
    is_walk: tf.Tensor
    was_queued: tf.Tensor
    x: tf.Tensor
    y: tf.Tensor
    earlier_x: tf.Tensor
    earlier_y: tf.Tensor


class History(NamedTuple):
    calls: tf.Tensor  # For each function: 1 just after it was called, and then ever less.
    commanded: tf.Tensor  # 1 if a command has followed the last selection.
    orders: tf.Tensor  # The `Orders` of the present selection,
    other_orders: tf.Tensor  # and of the one before it. A new selection exchanges the two.
    seen: tf.Tensor  # Under fog, for each cell of the map: 1 while it is in sight, and then less.


def _sizes(spec: Map) -> list[int]:
    return [len(fn.ALL), 1, len(Orders._fields), len(Orders._fields), MAP_CELLS * spec.fog]


def size_on(spec: Map) -> int:
    return sum(_sizes(spec))


def read(spec: Map, interface: Interface, observation: Tensors) -> History:
    history = History(*tf.split(tf.transpose(observation["history"]), _sizes(spec)))
    if not spec.fog:
        return history
    return history._replace(seen=tf.maximum(history.seen, in_sight(spec, interface, observation)))


def _is_among(function: tf.Tensor, functions: tuple[int, ...]) -> tf.Tensor:
    return tf.gather(np.isin(np.arange(len(fn.BIT)), functions), function)


def _point(pixel: tf.Tensor, side: int) -> Vector:
    parts = pixel % side, pixel // side
    return Vector(*((tf.cast(part, tf.float32) + 0.5) * SIZE / side for part in parts))


def after(
    spec: Map, interface: Interface, observation: Tensors, actions: tf.Tensor, step_mul: int
) -> tf.Tensor:
    """The next step's history [B, size], once these actions [B, 14] have been taken."""
    before = read(spec, interface, observation)
    function, *values = tf.unstack(actions, axis=1)
    arguments = dict(zip(ARGUMENTS, values, strict=True))
    on_minimap = _is_among(function, fn.MINIMAP_COMMANDS)
    commands = on_minimap | _is_among(function, fn.SCREEN_COMMANDS)
    clicked = _point(arguments["screen"], interface.screen)
    target = to_minimap(clicked, camera_of(interface, observation)).unless(
        on_minimap, _point(arguments["minimap"], interface.minimap)
    )
    last = Orders(*tf.unstack(before.orders))
    queued = last.given * flag(arguments["queued"] == fn.QUEUED)
    latest = [flag(commands), flag(_is_among(function, _WALKS)), queued, *target, last.x, last.y]
    selects = fn.is_selection(function)
    exchanges = selects & (before.commanded[0] > 0)
    called = flag(function == np.array(fn.ALL, np.int32)[:, None])
    history = History(
        calls=tf.maximum(before.calls * np.exp(-step_mul / _CALL_LOOPS), called),
        commanded=tf.maximum(before.commanded * flag(~selects), flag(commands)),
        orders=tf.where(commands, latest, tf.where(exchanges, before.other_orders, before.orders)),
        other_orders=tf.where(exchanges, before.orders, before.other_orders),
        seen=before.seen * np.exp(-step_mul / _SIGHT_LOOPS),
    )
    return tf.transpose(tf.concat(history, 0))
