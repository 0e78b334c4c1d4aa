"""The relational network's features. They have the same columns on every map.

Tokens are the units on the screen and then, where a map has a use for them, squares of ground or of
the minimap. Features are [N, B] for N tokens, and context is [B]. Lengths are pixels at 32 px.
"""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import NamedTuple

from a2c.framework import Tensors, tf
from a2c.networks.features import history
from a2c.networks.features.layers import camera_of, to_screen
from a2c.networks.features.names import Features
from a2c.networks.features.regions import ground_squares, map_squares
from a2c.networks.features.stamps import find_units
from a2c.networks.features.tokens import Tokens, flag, least, near, pack
from a2c.networks.features.vectors import CENTRE, UPRIGHT, Axes, Vector, axes_toward
from minigames import units as u
from minigames.spec import functions as fn
from minigames.spec.interfaces import PYSC2_PLAYER, Interface
from minigames.spec.maps import Map

_UNIT_COUNTS = {  # The most units that get a token. Other maps have one for every unit.
    "MoveToBeacon": 3,
    "FindAndDefeatZerglings": 8,
    "DefeatRoaches": 20,
    "DefeatZerglingsAndBanelings": 26,
    "CollectMineralsAndGas": 44,
    "BuildMarines": 40,
}
_KINDS = range(1, len(u.UNIT_TYPES))
_FAR = 20.0
# Each token has these columns, with zeros in those that mean nothing for it.
# fmt: off
_COLUMNS = dict(
    kind=len(_KINDS), selected=1, active=1, health=3, stacked=1, unfinished=1, foe_distance=3,
    foremost=1, weakest=1, on_flank=2, crowd=4, to_others=2,
    buildable=4, enemies=2, unexplored=2, unseen=3, army_distance=3, rest_distance=1,
    row_and_column=11,
)
# fmt: on


class Party(NamedTuple):
    """Some of the player's units, and the last orders that they are thought to have had."""

    exists: tf.Tensor
    at: Vector
    turn: Vector  # They go here first,
    target: Vector  # and then here.
    end: Vector  # Where they will come to rest, if they are only walking.
    is_ordered: tf.Tensor


def unit_count(spec: Map) -> int:
    return _UNIT_COUNTS.get(spec.name, spec.listed)


def _total(values: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(values, 0)


def _party(units: SimpleNamespace, members: tf.Tensor, packed: tf.Tensor, camera: Vector) -> Party:
    orders = history.Orders(*tf.unstack(packed))
    # With no members, the small weight puts the party among the player's units.
    at = Vector(units.x, units.y).mean(members + 1e-3 * units.own)
    is_ordered = orders.given * flag(_total(members * units.active) > 0)
    target = at.unless(is_ordered > 0, to_screen(Vector(orders.x, orders.y), camera))
    earlier = to_screen(Vector(orders.earlier_x, orders.earlier_y), camera)
    # Nearer to the target than the earlier one is, they have probably passed it.
    is_before = at.minus(target).length() > earlier.minus(target).length()
    turn = at.unless((is_ordered * orders.was_queued > 0) & is_before, earlier)
    end = at.unless(orders.is_walk > 0, target)
    return Party(flag(_total(members) > 0), at, turn, target, end, is_ordered)


def _passes(party: Party, places: Vector) -> tf.Tensor:
    """How near the party's way takes it to each place."""
    legs = (party.at, party.turn), (party.turn, party.target)
    return tf.minimum(*(places.distance_to_segment(*leg) for leg in legs))


def _unit_features(spec: Map, units: SimpleNamespace, axes: Axes, free: tf.Tensor) -> Features:
    """`free` marks the units of others that none of the player's is about to reach."""
    at, health = Vector(units.x, units.y), units.unit_hit_points_ratio / 255
    apart = Vector(at.x[:, None] - at.x, at.y[:, None] - at.y)  # [from, to, B]
    squared = apart.dot(apart)
    crowd = []
    for radius in (6, 13):
        weights = free[:, None] * tf.square(tf.nn.relu(1 - squared / radius**2))
        crowd += [_total(weights) / 2, _total(weights * apart.dot(axes.along)) / radius]
    features = {
        "kind": [
            flag(units.unit_type == u.UNIT_TYPES[kind].type_id) * (kind in spec.kinds)
            for kind in _KINDS
        ],
        "selected": [units.selected],
        "active": [units.active],
        "health": [health, near(health, 0.15), near(health, 0.4)],
        "stacked": [(units.unit_density - 1) / 2],
        "unfinished": [flag(units.build_progress > 0) * (2 - units.build_progress / 255) / 2],
        "crowd": crowd,
        "to_others": axes.of(at.mean(free + 1e-3 * units.other).minus(at), 10),
    }
    if not any(u.UNIT_TYPES[kind].alliance == u.ENEMY for kind in spec.kinds):
        return features

    def is_least(values: tf.Tensor, scale: float) -> tf.Tensor:
        """How near each unit comes to the lowest value on its side."""
        sides = units.own, units.other
        return near(values - sum(side * least(values, side, 1e4) for side in sides), scale)

    opposed = units.own[:, None] * units.other + units.other[:, None] * units.own
    gap = tf.sqrt(least(squared, opposed, _FAR**2))
    return features | {
        "foe_distance": [gap / 10, near(gap, 3), near(gap, 7)],
        "foremost": [is_least(gap, 1)],
        "weakest": [is_least(health, 0.1)],
        "on_flank": [is_least(at.y, 1), is_least(-at.y, 1)],
    }


def _place_features(places: Vector, axes: Axes, mine: Party, other: Party) -> Features:
    """Where any token lies from the selection, from the other units and from their orders."""

    def squashed(offset: Vector) -> list[tf.Tensor]:
        """The minimap's squares can lie far beyond the screen."""
        return [2 * tf.tanh(part) for part in axes.of(offset, 20)]

    from_mine, from_other = (places.minus(party.end).length() for party in (mine, other))
    aimed, passes = places.minus(mine.target).length(), _passes(mine, places)
    is_nearer = tf.sigmoid((from_other - from_mine) / 3)
    return {
        "distance": [2 * tf.tanh(from_mine / 20), near(from_mine, 2), near(from_mine, 5)],
        "to_selection": squashed(mine.at.minus(places)),
        "last_target": [near(aimed, 1.5), near(aimed, 6), mine.is_ordered * near(passes, 2.5)],
        "other_distance": [other.exists * near(from_other, 5), other.exists * is_nearer],
        "to_other": [other.exists * part for part in squashed(other.end.minus(places))],
        "other_passes": [other.is_ordered * near(_passes(other, places), 2.5)],
        "to_centre": squashed(CENTRE.minus(places)),
        "facing": [axes.along.y, axes.across.y],
    }


def _census(spec: Map, units: SimpleNamespace) -> Features:
    """Context: how many units of each kind are on the screen, and what they are doing."""
    context: Features = {"counts": [], "selected_counts": [], "idle_counts": [], "building": []}
    for kind in _KINDS:
        stats = u.UNIT_TYPES[kind]
        members = flag(units.unit_type == stats.type_id) * (kind in spec.kinds)
        count, finished = _total(members), flag(units.build_progress == 0)
        context["counts"] += [tf.math.log1p(count) / 2, near(count, 1)]
        if stats.alliance == u.OWN:
            selected = _total(members * units.selected)
            context["selected_counts"] += [tf.math.log1p(selected), selected / (count + 1e-6)]
            context["idle_counts"] += [near(_total(members * finished * (1 - units.active)), 1)]
        if stats.alliance == u.OWN and stats.width:
            context["building"] += [_total(members * (1 - finished))]
    return context


def _situation(spec: Map, observation: Tensors, past: history.History) -> Features:
    """Context: the clock, the player's numbers, the functions on offer and the latest calls."""
    numbers = tf.unstack(tf.cast(observation["player"], tf.float32), axis=1)
    player = SimpleNamespace(**dict(zip(PYSC2_PLAYER, numbers, strict=True)))
    left = 1 - tf.cast(observation["game_loop"][:, 0], tf.float32) / spec.loops
    available = flag(tf.gather(observation["available_actions"], fn.ALL, axis=1))
    spare = player.food_cap - player.food_used
    return {
        "clock": [2 * left - 1, tf.exp(-left / 0.04), tf.exp(-left / 0.15)],
        "minerals": [near(player.minerals, scale) for scale in (50, 150, 400)],
        "supply": [near(spare, 1), near(spare, 4), near(spare, 12), player.food_cap / 50],
        "workers": [player.food_workers / 8, near(player.idle_worker_count, 1)],
        "army": [tf.math.log1p(player.army_count), tf.minimum(player.army_count, 24) / 8],
        "available": tf.unstack(available, axis=1),
        "last_calls": tf.unstack(tf.pow(past.calls, 8)),
        "earlier_calls": tf.unstack(past.calls),
        "call_taken": [flag(observation["last_actions"][:, 0] > 0), past.commanded[0]],
    }


def _party_context(party: Party) -> list[tf.Tensor]:
    first_leg = party.turn.minus(party.at).length()
    way = first_leg + party.target.minus(party.turn).length()
    return [party.is_ordered, tf.tanh(way / 10), near(way, 1.5), near(way, 4), tf.tanh(first_leg)]


def features_of(
    spec: Map, interface: Interface, observation: Tensors, without: Sequence[str] = ()
) -> Tensors:
    units = find_units(spec, interface, observation, unit_count(spec))
    own_types = [u.UNIT_TYPES[k].type_id for k in spec.kinds if u.UNIT_TYPES[k].alliance == u.OWN]
    units.own = sum(flag(units.unit_type == type_id) for type_id in own_types)
    units.other, at = units.present - units.own, Vector(units.x, units.y)
    camera, past = camera_of(interface, observation), history.read(spec, interface, observation)
    mine = _party(units, units.selected, past.orders, camera)
    other = _party(units, units.own * (1 - units.selected), past.other_orders, camera)

    # A token's axes point away from the other side, so turned or mirrored games look alike.
    origin = mine.end.unless(units.own > 0, at.mean(units.other))
    axes = axes_toward(at.minus(origin), CENTRE.minus(at))
    reached = sum(party.is_ordered * near(_passes(party, at), 2.5) for party in (mine, other))
    free = units.other * tf.nn.relu(1 - reached)
    features = _unit_features(spec, units, axes, free) | _place_features(at, axes, mine, other)
    features = tf.nest.map_structure(lambda column: column * units.present, features)
    groups = [Tokens(features, (units.present, units.present), at, axes)]
    context = _census(spec, units) | _situation(spec, observation, past)
    context |= {"orders": _party_context(mine), "other_orders": _party_context(other)}
    context["free"] = [_total(free) / 10, near(_total(free), 1)]
    zero = tf.zeros_like(camera.x)
    context["army_place"] = [
        (part - middle) / 16 for part, middle in zip(mine.at, CENTRE, strict=True)
    ]
    if spec.fog:
        places, features, army = map_squares(spec, interface, observation, camera, past.seen)
        mine = mine._replace(at=army, turn=army, end=army)
        context["army_place"] = [tf.tanh((part - 16) / 16) for part in army]
    elif u.SCV in spec.kinds:
        places, features = ground_squares(interface, observation)
    if spec.fog or u.SCV in spec.kinds:
        places = Vector(places.x + zero, places.y + zero)
        features |= _place_features(places, UPRIGHT, mine, other)
        everywhere = tf.ones_like(places.x)
        groups.append(Tokens(features, (everywhere * (not spec.fog), everywhere), places, UPRIGHT))
    return pack([_joined(groups)], context, without) | {"camera": tf.stack(camera, 1)}


def _joined(groups: list[Tokens]) -> Tokens:
    """One group, with all the columns that any map has."""

    def padded(group: Tokens) -> Tokens:
        blank = {name: [0.0] * count for name, count in _COLUMNS.items()}
        zero = tf.zeros_like(group.aims[0])
        filled = group._replace(features=blank | group.features)
        return tf.nest.map_structure(lambda part: part + zero, filled)

    return tf.nest.map_structure(lambda *parts: tf.concat(parts, 0), *map(padded, groups))
