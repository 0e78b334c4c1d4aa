"""The attention network's features on every map but shards: a few tokens for each kind of unit.

Where a kind has more units than tokens, neighbours in the list share one, so none is dropped.
Features are [N, B] for N tokens, and context is [B].
"""

from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np

from a2c.framework import Tensors, tf
from a2c.networks.features.names import Features
from a2c.networks.features.sectors import army_token, sector_tokens
from a2c.networks.features.sites import site_tokens
from a2c.networks.features.tokens import (
    Tokens,
    action_context,
    columns,
    flag,
    last_target,
    least,
    near,
    pack,
)
from a2c.networks.features.vectors import CENTRE, UPRIGHT, Axes, Vector, axes_toward
from minigames import units as u
from minigames.records import BUILDING, GATHERING, LAST_ORDER, PLAYER, SEEN, names_of
from minigames.spec.maps import Map

_BASE_SLOTS = {u.COMMAND_CENTER: 2, u.BARRACKS: 1, u.FIELD: 8, u.DEPOT: 1, u.SCV: 1, u.MARINE: 1}
_SLOTS = {  # The player's own mobile units come last.
    "MoveToBeacon": {u.BEACON: 1, u.MARINE: 1},
    "FindAndDefeatZerglings": {u.ZERGLING: 3, u.MARINE: 3},
    "DefeatRoaches": {u.ROACH: 4, u.MARINE: 16},
    "DefeatZerglingsAndBanelings": {u.BANELING: 4, u.ZERGLING: 6, u.MARINE: 14},
    "CollectMineralsAndGas": {u.REFINERY: 4, u.GEYSER: 4} | _BASE_SLOTS | {u.FIELD: 16},
    "BuildMarines": _BASE_SLOTS,
}
_USUAL_SLOTS = 8
_FAR = 20.0  # Pixels.


def unit_slots(spec: Map) -> dict[int, int]:
    """The number of tokens for each kind, in order."""
    return _SLOTS.get(spec.name) or dict.fromkeys(sorted(spec.kinds), _USUAL_SLOTS)


def _kinds(spec: Map) -> np.ndarray:
    """The kind of each token [N, 1]."""
    slots = unit_slots(spec)
    return np.repeat(list(slots), list(slots.values()))[:, None]


def _merge(spec: Map, table: tf.Tensor) -> SimpleNamespace:
    """Each token's `count` of units, the place of its first, and the means of the rest."""
    listed = tf.unstack(tf.cast(table, tf.float32), axis=2)
    unit = SimpleNamespace(**dict(zip(names_of(SEEN), listed, strict=True)))
    if spec.variation:
        unit.kind = tf.gather(np.array(spec.seen_as, np.float32), tf.cast(unit.kind, tf.int32))
    index = np.arange(table.shape[1], dtype=np.float32)
    slot, first_slot = -tf.ones_like(unit.kind), 0
    for kind, slots in unit_slots(spec).items():
        mine = flag(unit.kind == kind)
        count = tf.reduce_sum(mine, 1, keepdims=True)
        before = tf.reduce_sum(flag((unit.kind > 0) & (unit.kind < kind)), 1, keepdims=True)
        rank = (index - before + 0.01) * (slots / tf.maximum(count, slots))  # The list is sorted.
        slot += mine * (first_slot + tf.floor(rank) + 1)
        first_slot += slots
    first = flag(slot != tf.pad(slot[:, :-1], [[0, 0], [1, 0]], constant_values=-1))
    parts = {
        "count": tf.ones_like(first),
        "x": (unit.x + 0.5) * first,
        "y": (unit.y + 0.5) * first,
        "health": unit.health,
        "selected": unit.selected,
        "cooldown": unit.cooldown,
        "idle": flag(unit.orders == 0),
        "busy": flag(unit.orders > 0),
    }
    if u.SCV in spec.kinds:
        parts |= {name: getattr(unit, name) for name in ("orders", "progress", "harvesters")}
        parts |= {"unfinished": flag(unit.progress < 100)}
        parts |= {
            "gathering": flag(unit.task == GATHERING),
            "building": flag(unit.task == BUILDING),
        }
    members = flag(slot[:, None] == np.arange(first_slot, dtype=np.float32)[:, None])
    totals = tf.matmul(members, tf.stack(list(parts.values()), 1), transpose_b=True)
    count, x, y, *rest = tf.unstack(tf.transpose(totals))
    means = [total / tf.maximum(count, 1) for total in rest]
    return SimpleNamespace(**dict(zip(parts, (count, x, y, *means), strict=True)))


def _name(kind: int) -> str:
    return u.UNIT_TYPES[kind].name.lower()


def _per_kind(spec: Map, values: tf.Tensor) -> list[tf.Tensor]:
    return tf.split(values, list(unit_slots(spec).values()))


def _toward_foes(
    spec: Map, units: SimpleNamespace, at: Vector, axes: Axes
) -> tuple[Features, Features]:
    """The tokens' features, and the context, for how the two sides stand. Enemies come first."""
    present, foes = flag(units.count > 0), int((_kinds(spec) != u.MARINE).sum())
    apart = Vector(at.x[:foes, None] - at.x[foes:], at.y[:foes, None] - at.y[foes:])
    squared = tf.square(apart.x) + tf.square(apart.y)  # [foe, marine, B]
    squared = tf.where(present[:foes, None] * present[foes:] > 0, squared, _FAR**2)
    theirs, ours = tf.reduce_min(squared, 1), tf.reduce_min(squared, 0)
    gap = tf.sqrt(tf.concat([theirs, ours], 0))
    # A unit is likely to be aimed at by those of the other side that have nobody nearer.
    closeness = near(tf.sqrt(squared), 7)
    by_marines = tf.reduce_sum(flag(squared < ours + 0.5) * closeness, 1)
    by_foes = tf.reduce_sum(flag(squared < theirs[:, None] + 0.5) * closeness, 0)

    def is_least(values: tf.Tensor, scale: float) -> tf.Tensor:
        """How near each token comes to the lowest value among its kind."""
        pairs = zip(_per_kind(spec, values), _per_kind(spec, present), strict=True)
        return near(tf.concat([part - least(part, among, 1e4) for part, among in pairs], 0), scale)

    features = {
        "foe_distance": [gap / 10, near(gap, 3), near(gap, 7), near(gap, 0.7)],
        "aimed_at": [tf.math.log1p(tf.concat([by_marines, by_foes], 0))],
        "cooldown": [units.cooldown / 14],
        "nearly_dead": [near(units.health, 12), near(units.health, 30)],
        "foremost": [is_least(gap, 1)],
        "weakest": [is_least(units.health, 8)],
        "on_flank": [is_least(at.y, 1), is_least(-at.y, 1)],
    }
    context, centres = {}, []
    for kind, gaps in zip(unit_slots(spec), _per_kind(spec, gap), strict=True):
        centres.append(at.mean(units.count * (_kinds(spec) == kind)))
        name, offset, nearest = _name(kind), centres[-1].minus(at), tf.reduce_min(gaps, 0)
        features[f"to_{name}"] = [*axes.of(offset, 10), offset.length() / 10]
        context[f"{name}_gap"] = [nearest / 5 - 2, near(nearest, 4), near(nearest, 8)]
    features["facing"] = [axes.along.y, axes.across.y]
    between, place = centres[0].minus(centres[-1]), centres[-1].minus(CENTRE)
    context["sides_apart"] = [tf.abs(between.x) / 8, between.y / 4]
    context["army_place"] = [tf.abs(place.x) / 8, place.y / 4]
    return features, context


def _unit_tokens(spec: Map, units: SimpleNamespace, ordered: Vector) -> tuple[Tokens, Features]:
    kinds, present, at = _kinds(spec), flag(units.count > 0), Vector(units.x, units.y)
    own = u.STATS["alliance"][kinds] == u.OWN
    has_foes = (u.STATS["alliance"][kinds] == u.ENEMY).any()
    others = at.mean(units.count * own).unless(own, at.mean(units.count * ~own))
    axes = axes_toward(at.minus(others), CENTRE.minus(at)) if has_foes else UPRIGHT
    # With nothing selected, the small weight makes this point at all of the player's units.
    selection = at.mean(units.count * (units.selected + 1e-3 * own)).minus(at)
    features = {
        "kind": [present * (kinds == kind) for kind in unit_slots(spec)],
        "selected": [units.selected],
        "idle": [units.idle],
        "health": [units.health / u.STATS["health"][kinds].astype(np.float32)],
        "shared_by": [tf.math.log(tf.maximum(units.count, 1))],
        "selection_distance": [selection.length() / 10, near(selection.length(), 4)],
        "to_selection": axes.of(selection, 10),
        "last_target": [near(at.minus(ordered).length(), 1.5), *axes.of(ordered.minus(at), 10)],
        "to_centre": axes.of(CENTRE.minus(at), 10),
    }
    fighting, context = _toward_foes(spec, units, at, axes) if has_foes else ({}, {})
    features |= fighting
    if u.SCV in spec.kinds:
        features["progress"] = [units.unfinished, units.progress / 100]
        features["harvesters"] = [units.harvesters / 8, near(units.harvesters, 2.5)]
        features["orders"] = [units.orders / 2]
        features["off_centre"] = [tf.abs(at.y - CENTRE.y) / 6]
    features = tf.nest.map_structure(lambda column: column * present, features)
    aims_xy1 = not (spec.fog or u.SCV in spec.kinds)
    return Tokens(features, (present, present * aims_xy1), at, axes), context


def _census(spec: Map, units: SimpleNamespace) -> Features:
    """Context: how many units each kind has, and what they are doing."""

    def totals(values: tf.Tensor) -> dict[int, tf.Tensor]:
        parts = zip(unit_slots(spec), _per_kind(spec, values * units.count), strict=True)
        return {kind: tf.reduce_sum(part, 0) for kind, part in parts}

    context, counts = {}, totals(1.0)
    for kind, health in totals(units.health).items():
        name, n = _name(kind), counts[kind]
        context[f"{name}_count"] = [tf.math.log1p(n) / 2, near(n, 1), tf.minimum(n, 16) / 8]
        context[f"{name}_health"] = [health / (u.UNIT_TYPES[kind].health * n + 1e-6)]
    economy = ["unfinished", "orders", "harvesters"] if u.SCV in spec.kinds else []
    for column in ["selected", "idle", "busy", *economy]:
        for kind, total in totals(getattr(units, column)).items():
            if u.UNIT_TYPES[kind].alliance == u.OWN:
                mean = tf.math.log1p(total / (counts[kind] + 1e-6))
                context[f"{_name(kind)}_{column}"] = [mean, near(total, 1), near(total, 3)]
    if not economy:
        cooldown = tf.reduce_sum(units.cooldown * units.count, 0)
        return context | {"mean_cooldown": [cooldown / (7 * counts[u.MARINE] + 1e-6)]}
    builders = tf.reduce_sum(units.building * units.count, 0)
    unfinished = tf.reduce_sum(units.unfinished * units.count, 0)
    bases = np.flatnonzero(_kinds(spec) == u.COMMAND_CENTER)[:2]
    return context | {
        "builders": [builders / 2, near(builders - unfinished, 0.5)],
        "base_harvesters": [units.harvesters[base] / 8 - 2 for base in bases],
        "base_progress": [units.progress[base] / 100 for base in bases],
    }


def _situation(spec: Map, observation: Tensors, step_mul: int) -> Features:
    """Context: the clock, the last order, the base actions on offer and the player's numbers."""
    player = columns(observation["player"], PLAYER)
    last = columns(observation["last_order"], LAST_ORDER)
    remaining = spec.loops - player.loop
    context = {
        "time_left": [2 * remaining / spec.loops - 1],
        "ending": [tf.exp(-remaining / (share * spec.loops)) for share in (0.04, 0.15)],
        "order_age": [near(last.age * step_mul, loops) for loops in (8, 32, 96)],
        **action_context(spec, observation),
        "army": [player.army / 30],
    }
    if u.SCV in spec.kinds:
        spare = player.supply_cap - player.supply_used
        context["few_minerals"] = [near(player.minerals, scale) for scale in (50, 150, 400)]
        context["minerals"] = [tf.minimum(player.minerals / 200, 3)]
        context["spare_supply"] = [tf.minimum(spare / 4, 4), near(spare, 1)]
        context["workers"] = [player.workers / 5 - 4, near(player.workers - 12, 3)]
        context["low_supply"] = [near(spare, 4)]
        context["idle_workers"] = [player.idle_workers / 4]
        context["supply_cap"] = [player.supply_cap / 50]
    return context


def entity_features(
    spec: Map, observation: Tensors, step_mul: int, without: Sequence[str] = ()
) -> Tensors:
    units, ordered = _merge(spec, observation["units"]), last_target(observation)
    tokens, context = _unit_tokens(spec, units, ordered)
    groups = [tokens]
    context |= _census(spec, units) | _situation(spec, observation, step_mul)
    if spec.fog:
        for on_minimap in (army_token, sector_tokens):
            group, more = on_minimap(observation, ordered)
            groups.append(group)
            context |= more
    elif u.SCV in spec.kinds:
        groups.append(site_tokens(columns(observation["units"], SEEN), one_hot=True))
    return pack(groups, context, without)
