"""Features for two tracked marines: a token a shard, seen from the selected one's next turn.

They describe distances and crowding. Nothing here orders the shards or plans a route.
"""

from collections.abc import Sequence
from typing import NamedTuple

from a2c.framework import Tensors, tf
from a2c.networks.features.names import Features
from a2c.networks.features.tokens import Tokens, columns, flag, near, pack, sum_over_tokens
from a2c.networks.features.vectors import CENTRE, Axes, Vector, axes_toward
from minigames.records import MARINE_ESTIMATE, PLAYER, SEEN
from minigames.spec.maps import Map
from minigames.units import SHARD

_REACH = 2.2  # Pixels: a marine that passes this near a shard very likely picks it up.


class _Marine(NamedTuple):
    at: Vector
    heading: Vector
    end: Vector  # Where its orders end, or where it is if they are stale.
    busy: tf.Tensor  # The length of the way to `end`.
    passes: tf.Tensor  # How near each shard its last step and its fresh orders take it.
    drifts: tf.Tensor  # The same for its first order, stale or not.
    context: Features


def _marine(whose: str, estimate: tf.Tensor, shards: Vector) -> _Marine:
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
    context = {
        f"{whose}_selection": [marine.selected],
        f"{whose}_orders": [marine.stale, flag(marine.orders > 0), flag(marine.orders > 1)],
        f"{whose}_way_left": [busy / 10, near(busy, 2), near(busy, 5)],
        f"{whose}_first_leg": [near(leg, 2), near(leg, 5)],
        f"{whose}_end": [tf.abs(part) / 8 for part in end.minus(CENTRE)],
    }
    return _Marine(at, first.minus(at).times(1 / leg), end, busy, passes, drifts, context)


def _crowding(offsets: Vector, axes: Axes, waiting: tf.Tensor, mine: tf.Tensor) -> Features:
    """For each shard, sums over the others in its own axes."""
    distance = offsets.length()

    def terms(x: tf.Tensor, y: tf.Tensor, waiting: tf.Tensor, mine: tf.Tensor) -> Tensors:
        apart = Vector(x, y).minus(offsets)
        along, across, squared = apart.dot(axes.along), apart.dot(axes.across), apart.dot(apart)
        close, around = (
            waiting * tf.square(tf.nn.relu(1 - squared * radius**-2)) for radius in (6, 13)
        )
        # Whole pixels often tie, so no threshold sits where rounding would decide.
        before = flag(along < -0.01) * flag(along + distance > 0.01)
        return {
            "close": close,
            "close_along": close * along,
            "close_across": close * across,
            "around": around,
            "around_along": around * along,
            "around_across": around * across,
            "on_the_way": waiting * before * tf.clip_by_value(_REACH + 0.5 - tf.abs(across), 0, 1),
            "before": mine * before,
            "inward": mine * flag(across > _REACH + 0.01),
            "outward": mine * flag(across < -_REACH - 0.01),
            "beyond": mine * flag(along > 0.01),
        }

    total = sum_over_tokens(terms, offsets.x, offsets.y, waiting, waiting * mine)
    return {
        "close_crowd": [total["close"], total["close_along"] / 2, total["close_across"] / 2],
        "wide_crowd": [total["around"] / 2, total["around_along"] / 8, total["around_across"] / 8],
        "on_the_way": [total["on_the_way"]],
        "mine_around": [0.3 * total[side] for side in ("before", "inward", "outward", "beyond")],
    }


def route_features(spec: Map, observation: Tensors, without: Sequence[str] = ()) -> Tensors:
    """The marines are `swapped` where that puts the selected one first."""
    units = columns(observation["units"][:, :-2], SEEN)  # The last two places are the marines'.
    present, shards = flag(units.kind == SHARD), Vector(units.x + 0.5, units.y + 0.5)
    first, second = tf.unstack(observation["marines"], axis=1)
    swapped = columns(second, MARINE_ESTIMATE).selected > columns(first, MARINE_ESTIMATE).selected
    me = _marine("my", tf.where(swapped[:, None], second, first), shards)
    other = _marine("other", tf.where(swapped[:, None], first, second), shards)

    offsets = shards.minus(me.end)
    distance, other_distance = offsets.length(), shards.minus(other.end).length()
    covered = [tf.sigmoid(4 * (_REACH - marine.passes)) for marine in (me, other)]
    waiting = present * (1 - covered[0]) * (1 - covered[1])
    mine = tf.sigmoid((other_distance + other.busy - distance - me.busy) / 3)
    middle, my_middle = shards.mean(waiting), shards.mean(waiting * mine)
    axes = axes_toward(offsets, middle.minus(me.end).minus(me.end.minus(CENTRE).times(0.05)))
    features = {
        "distance": [distance / 10, near(distance, 4)],
        "other_distance": [other_distance / 10, near(other_distance, 4)],
        "covered": covered,
        "waiting": [waiting],
        "mine": [mine],
        "passed": [near(me.passes, 3), near(other.passes, 3)],
        "drifted_past": [near(me.drifts, 3), near(other.drifts, 3)],
        "from_me": axes.of(shards.minus(me.at), 10),
        "heading": axes.of(me.heading, 1),
        "to_other": axes.of(other.end.minus(shards), 10),
        "to_centre": axes.of(CENTRE.minus(shards), 10),
        "to_waiting": axes.of(middle.minus(shards), 10),
        "to_mine": axes.of(my_middle.minus(shards), 10),
    } | _crowding(offsets, axes, waiting, mine)
    remaining = spec.loops - columns(observation["player"], PLAYER).loop
    counted = (present, waiting, waiting * mine, waiting * (1 - mine))
    counts = [tf.reduce_sum(which, 0) for which in counted]
    shared = {
        "marines_apart": [me.end.minus(other.end).length() / 10],
        "shard_counts": [count / 10 for count in counts] + [near(count, 1) for count in counts],
        "ending": [tf.exp(-remaining / 300), tf.exp(-remaining / 80)],
    }
    tokens = Tokens(features, (present, present), shards, axes)
    return pack([tokens], me.context | other.context | shared, without) | {"swapped": swapped}
