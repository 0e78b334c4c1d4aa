"""The `units` network's features on every map but shards: tokens for units and ground."""

from types import SimpleNamespace

from a2c.framework import Tensors, tf
from a2c.networks.features.sectors import sector_tokens
from a2c.networks.features.sites import site_tokens
from a2c.networks.features.tokens import (
    CENTRE,
    UPRIGHT,
    Axes,
    Tokens,
    Vector,
    axes_toward,
    columns,
    flag,
    least,
    near,
    pack,
    stat,
)
from minigames.records import LAST_ORDER, PLAYER, SEEN
from minigames.spec.maps import Map
from minigames.units import ENEMY, MARINE, OWN, SCV, STATS

_MOST_UNITS = 24  # The list puts buildings, resources and enemies first, and those matter most.
_MOST_IN_FOG = 4


def _fighting(units: SimpleNamespace, at: Vector, axes: Axes) -> list[tf.Tensor]:
    """How each unit stands toward the other side, and among its own."""
    alliance, present = stat(units, "alliance"), flag(units.kind > 0)
    own, hostile = flag(alliance == OWN), flag(alliance == ENEMY)
    apart = Vector(at.x[:, None], at.y[:, None]).minus(at)
    opposed = own[:, None] * hostile + hostile[:, None] * own
    squared = apart.dot(apart)
    closest = least(squared, opposed, 400)
    gap = tf.sqrt(closest)
    # The foes in range that have nobody nearer, and so are likely to aim at this unit.
    facing = tf.reduce_sum(opposed * flag(squared < tf.minimum(closest[:, None], 44) + 0.5), 0)
    kin = flag(units.kind[:, None] == units.kind) * present[:, None]
    features = [
        gap / 10,
        near(gap, 4),
        tf.sigmoid(7.5 - gap),
        flag(units.health <= 16),
        flag(units.health <= 32),
        flag(facing > 0),
        facing / 3,
        flag(facing > 0) * near(units.health, 24),
        near(gap, 0.7),
        units.cooldown / 14,
    ]
    for quantity, scale in ((gap, 1), (units.health, 8), (at.y, 1), (-at.y, 1)):
        features.append(near(quantity - least(quantity[:, None] + 0 * kin, kin, 1e4), scale))
    for side in (own, hostile):
        offset = at.mean(side).minus(at)
        features += [*axes.of(offset, 10), offset.length() / 10]
    return features


def _battle(units: SimpleNamespace) -> list[tf.Tensor]:
    """Each side's strength, and what the marines are doing."""
    own, hostile = (flag(stat(units, "alliance") == side) for side in (OWN, ENEMY))
    at, marines = Vector(units.x, units.y), tf.reduce_sum(own, 0) + 1e-6
    apart = at.mean(own).minus(at.mean(hostile)).length()
    shares = (units.selected, flag(units.orders == 0), flag(units.cooldown > 0))
    return [
        *(tf.reduce_sum(side * units.health, 0) / 300 - 1 for side in (own, hostile)),
        *(2 * tf.reduce_sum(own * share, 0) / marines for share in shares),
        *(near(least(units.health, hostile, 200), 30), apart / 8 - 1, near(apart, 8)),
        *(tf.sigmoid(marines - size) for size in (6.5, 9.5, 12.5, 15.5)),
        tf.reduce_sum(hostile, 0) / 2 - 2,
    ]


def _has_enemies(spec: Map) -> bool:
    return any(STATS["alliance"][list(spec.kinds)] == ENEMY)


def _unit_tokens(spec: Map, units: SimpleNamespace, ordered: Vector) -> Tokens:
    present, at = flag(units.kind > 0), Vector(units.x + 0.5, units.y + 0.5)
    from_selection = at.minus(at.mean(units.selected + 1e-3 * flag(units.kind == MARINE)))
    own = stat(units, "alliance") == OWN
    others = at.mean(flag(own)).unless(own, at.mean(present * flag(~own)))
    axes = axes_toward(at.minus(others), CENTRE.minus(at)) if _has_enemies(spec) else UPRIGHT
    features = [
        *(flag(units.kind == kind) for kind in spec.kinds),
        *(units.selected, flag(units.orders > 0), units.health / (stat(units, "health") + 1e-6)),
        *(from_selection.length() / 10, near(from_selection.length(), 4)),
        *axes.of(CENTRE.minus(at), 10),
    ]
    if SCV in spec.kinds:
        features += [flag(units.progress < 100), units.harvesters / 16, flag(units.harvesters < 3)]
    elif _has_enemies(spec):
        features += _fighting(units, at, axes)
        features.append(near(at.minus(ordered).length(), 1))
    aims_xy1 = not (spec.fog or SCV in spec.kinds)
    return Tokens(features, (present, present * aims_xy1), at, axes)


def _context(spec: Map, observation: Tensors, units: SimpleNamespace) -> list[tf.Tensor]:
    player, last = (
        columns(observation["player"], PLAYER),
        columns(observation["last_order"], LAST_ORDER),
    )
    remaining = spec.loops - player.loop
    context = [
        *(
            tf.exp(-remaining / 300),
            remaining / spec.loops,
            player.army / 30,
            near(player.army, 10),
        ),
        *(near(last.age, scale) for scale in (1, 4, 12)),
        *(flag(last.base == row) for row in range(len(spec.rows))),
        *(
            flag(part)
            for name in ("available", "selects")
            for part in tf.unstack(observation[name], axis=1)
        ),
        near(tf.reduce_sum(units.selected, 0), 2),
    ]
    for kind in spec.kinds:
        of_kind = flag(units.kind == kind)
        shares = (
            1,
            flag(units.progress < 100),
            flag(units.orders == 0) * flag(units.progress == 100),
        )
        totals = [
            tf.reduce_sum(of_kind * share, 0) for share in shares[: 3 if SCV in spec.kinds else 1]
        ]
        context += [
            *(tf.math.log1p(total) / 2 for total in totals),
            *(flag(total > 0) for total in totals),
        ]
    if _has_enemies(spec) and not spec.fog:
        context += _battle(units)
    if SCV in spec.kinds:
        spare = player.supply_cap - player.supply_used
        context += [
            tf.math.log1p(player.minerals / 100),
            player.workers / 10 - 2,
            player.idle_workers / 4,
        ]
        context += [
            near(spare, 2),
            near(spare, 6),
            tf.math.log1p(tf.reduce_sum(flag(units.task == 2), 0)),
        ]
    return context


def unit_features(spec: Map, observation: Tensors) -> Tensors:
    listed = columns(observation["units"], SEEN)
    first = columns(observation["units"][:, : _MOST_IN_FOG if spec.fog else _MOST_UNITS], SEEN)
    context = _context(spec, observation, listed)
    last = columns(observation["last_order"], LAST_ORDER)
    ordered = Vector(last.x + 0.5, last.y + 0.5)  # Where the last command was aimed.
    groups = [_unit_tokens(spec, first, ordered)]
    if spec.fog:
        sectors, more = sector_tokens(observation, ordered)
        groups, context = [*groups, sectors], context + more
    elif SCV in spec.kinds:
        groups.append(site_tokens(listed))
    return pack(groups, context)
