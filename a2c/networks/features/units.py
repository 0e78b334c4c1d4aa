"""The `units` network's features on every map but shards: tokens for units and ground."""

from collections.abc import Sequence
from types import SimpleNamespace

from a2c.framework import Tensors, tf
from a2c.networks.features.names import Features
from a2c.networks.features.sectors import sector_tokens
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
    stat,
)
from a2c.networks.features.vectors import CENTRE, UPRIGHT, Axes, Vector, axes_toward
from minigames.records import BUILDING, LAST_ORDER, PLAYER, SEEN
from minigames.spec.maps import Map
from minigames.units import ENEMY, MARINE, OWN, SCV, STATS, UNIT_TYPES

_MOST_UNITS = 24  # The list puts buildings, resources and enemies first, and those matter most.
_MOST_IN_FOG = 4


def _fighting(units: SimpleNamespace, at: Vector, axes: Axes) -> Features:
    """How each unit stands toward the other side, and among its own."""
    alliance, present = stat(units, "alliance"), flag(units.kind > 0)
    own, hostile = flag(alliance == OWN), flag(alliance == ENEMY)
    apart = Vector(at.x[:, None], at.y[:, None]).minus(at)
    opposed = own[:, None] * hostile + hostile[:, None] * own
    squared = apart.dot(apart)
    closest = least(squared, among=opposed, ceiling=400)
    gap = tf.sqrt(closest)
    # The foes in range that have nobody nearer, and so are likely to aim at this unit.
    facing = tf.reduce_sum(opposed * flag(squared < tf.minimum(closest[:, None], 44) + 0.5), 0)
    kin = flag(units.kind[:, None] == units.kind) * present[:, None]
    to_own, to_foes = at.mean(own).minus(at), at.mean(hostile).minus(at)

    def is_least(values: tf.Tensor, scale: float) -> tf.Tensor:
        return near(values - least(values[:, None], among=kin, ceiling=1e4), scale)

    return {
        "foe_distance": [gap / 10, near(gap, 4), tf.sigmoid(7.5 - gap)],
        "nearly_dead": [flag(units.health <= 16), flag(units.health <= 32)],
        "aimed_at": [flag(facing > 0), facing / 3],
        "in_danger": [flag(facing > 0) * near(units.health, 24)],
        "touching_foe": [near(gap, 0.7)],
        "cooldown": [units.cooldown / 14],
        "foremost": [is_least(gap, 1)],
        "weakest": [is_least(units.health, 8)],
        "on_flank": [is_least(at.y, 1), is_least(-at.y, 1)],
        "to_own": [*axes.of(to_own, 10), to_own.length() / 10],
        "to_foes": [*axes.of(to_foes, 10), to_foes.length() / 10],
    }


def _battle(units: SimpleNamespace) -> Features:
    """Each side's strength, and what the marines are doing."""
    own, hostile = (flag(stat(units, "alliance") == side) for side in (OWN, ENEMY))
    at, marines = Vector(units.x, units.y), tf.reduce_sum(own, 0) + 1e-6
    apart = at.mean(own).minus(at.mean(hostile)).length()
    doing = (units.selected, flag(units.orders == 0), flag(units.cooldown > 0))
    return {
        "side_health": [tf.reduce_sum(side * units.health, 0) / 300 - 1 for side in (own, hostile)],
        "army_activity": [2 * tf.reduce_sum(own * which, 0) / marines for which in doing],
        "weakest_foe": [near(least(units.health, among=hostile, ceiling=200), 30)],
        "sides_apart": [apart / 8 - 1, near(apart, 8)],
        "own_number": [tf.sigmoid(marines - size) for size in (6.5, 9.5, 12.5, 15.5)],
        "foe_number": [tf.reduce_sum(hostile, 0) / 2 - 2],
    }


def _has_enemies(spec: Map) -> bool:
    return any(STATS["alliance"][list(spec.kinds)] == ENEMY)


def _unit_tokens(spec: Map, units: SimpleNamespace, ordered: Vector) -> Tokens:
    present, at = flag(units.kind > 0), Vector(units.x + 0.5, units.y + 0.5)
    from_selection = at.minus(at.mean(units.selected + 1e-3 * flag(units.kind == MARINE)))
    own = stat(units, "alliance") == OWN
    others = at.mean(flag(own)).unless(own, at.mean(present * flag(~own)))
    axes = axes_toward(at.minus(others), CENTRE.minus(at)) if _has_enemies(spec) else UPRIGHT
    features = {
        "kind": [flag(units.kind == kind) for kind in spec.kinds],
        "selected": [units.selected],
        "busy": [flag(units.orders > 0)],
        "health": [units.health / (stat(units, "health") + 1e-6)],
        "selection_distance": [from_selection.length() / 10, near(from_selection.length(), 4)],
        "to_centre": axes.of(CENTRE.minus(at), 10),
    }
    if SCV in spec.kinds:
        features["progress"] = [flag(units.progress < 100)]
        features["harvesters"] = [units.harvesters / 16, flag(units.harvesters < 3)]
    elif _has_enemies(spec):
        features |= _fighting(units, at, axes)
        features["last_target"] = [near(at.minus(ordered).length(), 1)]
    aims_xy1 = not (spec.fog or SCV in spec.kinds)
    return Tokens(features, (present, present * aims_xy1), at, axes)


def _context(spec: Map, observation: Tensors, units: SimpleNamespace) -> Features:
    player = columns(observation["player"], PLAYER)
    last = columns(observation["last_order"], LAST_ORDER)
    remaining = spec.loops - player.loop
    context = {
        "time_left": [tf.exp(-remaining / 300), remaining / spec.loops],
        "army": [player.army / 30, near(player.army, 10)],
        "order_age": [near(last.age, steps) for steps in (1, 4, 12)],
        **action_context(spec, observation),
        "selection_size": [near(tf.reduce_sum(units.selected, 0), 2)],
    }
    counted = [1]  # Every unit of a kind, and on an economy map the unfinished and the idle too.
    if SCV in spec.kinds:
        counted += [flag(units.progress < 100), flag((units.orders == 0) & (units.progress == 100))]
    for kind in spec.kinds:
        totals = [tf.reduce_sum(flag(units.kind == kind) * which, 0) for which in counted]
        logs, any_at_all = [tf.math.log1p(n) / 2 for n in totals], [flag(n > 0) for n in totals]
        context[f"{UNIT_TYPES[kind].name.lower()}_count"] = logs + any_at_all
    if _has_enemies(spec) and not spec.fog:
        context |= _battle(units)
    if SCV in spec.kinds:
        spare = player.supply_cap - player.supply_used
        context["minerals"] = [tf.math.log1p(player.minerals / 100)]
        context["workers"] = [player.workers / 10 - 2]
        context["idle_workers"] = [player.idle_workers / 4]
        context["spare_supply"] = [near(spare, 2), near(spare, 6)]
        context["builders"] = [tf.math.log1p(tf.reduce_sum(flag(units.task == BUILDING), 0))]
    return context


def unit_features(spec: Map, observation: Tensors, without: Sequence[str] = ()) -> Tensors:
    listed, ordered = columns(observation["units"], SEEN), last_target(observation)
    first = columns(observation["units"][:, : _MOST_IN_FOG if spec.fog else _MOST_UNITS], SEEN)
    groups, context = [_unit_tokens(spec, first, ordered)], _context(spec, observation, listed)
    if spec.fog:
        sectors, more = sector_tokens(observation, ordered)
        groups, context = [*groups, sectors], context | more
    elif SCV in spec.kinds:
        groups.append(site_tokens(listed))
    return pack(groups, context, without)
