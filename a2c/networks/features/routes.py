"""Features for two tracked marines: a token a shard, seen from the selected one's next turn.

They describe distances and crowding. Nothing here orders the shards or plans a route.
"""

from typing import NamedTuple

from a2c.framework import Tensors, tf
from a2c.networks.features.tokens import (
    CENTRE,
    Axes,
    Tokens,
    Vector,
    axes_toward,
    columns,
    flag,
    near,
    pack,
    sum_over_tokens,
)
from minigames.records import MARINE_ESTIMATE, PLAYER, SEEN
from minigames.spec.maps import Map
from minigames.units import SHARD

_REACH = 2.2  # Pixels: a marine that passes this near a shard very likely picks it up.
_CROWDING_SCALES = (1, 0.5, 0.5, 0.5, 0.125, 0.125, 1, 0.3, 0.3, 0.3, 0.3)


class _Marine(NamedTuple):
    at: Vector
    heading: Vector
    end: Vector  # Of its orders, unless they are stale.
    busy: tf.Tensor  # The way to `end`.
    passes: tf.Tensor  # How near each shard its last step and its fresh orders take it.
    drifts: tf.Tensor  # The same for its first order, stale or not.
    context: list[tf.Tensor]


def _marine(estimate: tf.Tensor, shards: Vector) -> _Marine:
    marine = columns(estimate, MARINE_ESTIMATE)
    at, stale = Vector(marine.x, marine.y), marine.stale > 0
    first = Vector(marine.x0, marine.y0).unless(marine.orders < 1, at)
    second = Vector(marine.x1, marine.y1).unless(marine.orders < 2, first)
    leg = first.minus(at).length()
    busy = tf.where(stale, 0.0, leg + second.minus(first).length())
    behind = shards.distance_to_segment(Vector(marine.last_x, marine.last_y), at)
    drifts = shards.distance_to_segment(at, first)
    ahead = tf.minimum(drifts, shards.distance_to_segment(first, second))
    passes = tf.where(stale, behind + 0.5, tf.minimum(behind, ahead))
    end = second.unless(stale, at)
    context = [
        *(marine.selected, marine.stale, flag(marine.orders > 0), flag(marine.orders > 1)),
        *(busy / 10, near(busy, 2), near(busy, 5), near(leg, 2), near(leg, 5)),
        *(tf.abs(part) / 8 for part in end.minus(CENTRE)),
    ]
    return _Marine(at, first.minus(at).times(1 / leg), end, busy, passes, drifts, context)


def _crowding(offsets: Vector, axes: Axes, waiting: tf.Tensor, mine: tf.Tensor) -> list[tf.Tensor]:
    """For each shard, sums over the others in its own axes."""
    distance = offsets.length()

    def terms(x: tf.Tensor, y: tf.Tensor, waiting: tf.Tensor, mine: tf.Tensor) -> list[tf.Tensor]:
        apart = Vector(x, y).minus(offsets)
        along, across, squared = apart.dot(axes.along), apart.dot(axes.across), apart.dot(apart)
        close, around = (
            waiting * tf.square(tf.nn.relu(1 - squared * radius**-2)) for radius in (6, 13)
        )
        # Whole pixels often tie, so no threshold sits where rounding would decide.
        before = flag(along < -0.01) * flag(along + distance > 0.01)
        return [
            *(close, close * along, close * across, around, around * along, around * across),
            waiting * before * tf.clip_by_value(_REACH + 0.5 - tf.abs(across), 0, 1),
            mine * before,
            mine * flag(across > _REACH + 0.01),
            mine * flag(across < -_REACH - 0.01),
            mine * flag(along > 0.01),
        ]

    sums = sum_over_tokens(terms, *offsets, waiting, waiting * mine)
    return [total * scale for total, scale in zip(sums, _CROWDING_SCALES, strict=True)]


def route_features(spec: Map, observation: Tensors) -> Tensors:
    """The marines are `swapped` where that puts the selected one first."""
    units, player = (
        columns(observation["units"][:, :-2], SEEN),
        columns(observation["player"], PLAYER),
    )
    present, shards = flag(units.kind == SHARD), Vector(units.x + 0.5, units.y + 0.5)
    first, second = tf.unstack(observation["marines"], axis=1)
    swapped = columns(second, MARINE_ESTIMATE).selected > columns(first, MARINE_ESTIMATE).selected
    me = _marine(tf.where(swapped[:, None], second, first), shards)
    other = _marine(tf.where(swapped[:, None], first, second), shards)

    offsets = shards.minus(me.end)
    distance, other_distance = offsets.length(), shards.minus(other.end).length()
    covered = [tf.sigmoid(4 * (_REACH - marine.passes)) for marine in (me, other)]
    waiting = present * (1 - covered[0]) * (1 - covered[1])
    mine = tf.sigmoid((other_distance + other.busy - distance - me.busy) / 3)
    middle, my_middle = shards.mean(waiting), shards.mean(waiting * mine)
    axes = axes_toward(offsets, middle.minus(me.end).minus(me.end.minus(CENTRE).times(0.05)))
    tokens = [
        *(distance / 10, near(distance, 4), other_distance / 10, near(other_distance, 4)),
        *(*covered, waiting, mine, near(me.passes, 3), near(other.passes, 3)),
        *(near(me.drifts, 3), near(other.drifts, 3)),
        *axes.of(shards.minus(me.at), 10),
        *axes.of(me.heading, 1),
        *axes.of(other.end.minus(shards), 10),
        *axes.of(CENTRE.minus(shards), 10),
        *axes.of(middle.minus(shards), 10),
        *axes.of(my_middle.minus(shards), 10),
        *_crowding(offsets, axes, waiting, mine),
    ]
    remaining = spec.loops - player.loop
    totals = [
        tf.reduce_sum(part, 0) for part in (present, waiting, waiting * mine, waiting * (1 - mine))
    ]
    context = [
        *(*me.context, *other.context, me.end.minus(other.end).length() / 10),
        *(total / 10 for total in totals),
        *(near(total, 1) for total in totals),
        *(tf.exp(-remaining / 300), tf.exp(-remaining / 80)),
    ]
    return pack([Tokens(tokens, (present, present), shards, axes)], context) | {"swapped": swapped}
