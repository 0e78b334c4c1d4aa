"""The attention network's features on every map but shards: a few tokens for each kind of unit.

Where a kind has more units than tokens, neighbours in the list share one, so none is dropped.
Features are [N, B] for N tokens, and context is [B].
"""

from types import SimpleNamespace

import numpy as np

from a2c.framework import Tensors, tf
from a2c.networks.features.sectors import army_token, sector_tokens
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
)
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
    """[N, 1]: each token's."""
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


def _per_kind(spec: Map, values: tf.Tensor) -> list[tf.Tensor]:
    return tf.split(values, list(unit_slots(spec).values()))


def _above_least(spec: Map, values: tf.Tensor, present: tf.Tensor) -> tf.Tensor:
    """How far each token lies above the lowest of its kind."""
    pairs = zip(_per_kind(spec, values), _per_kind(spec, present), strict=True)
    return tf.concat([part - least(part, among, 1e4) for part, among in pairs], 0)


def _toward_foes(
    spec: Map, units: SimpleNamespace, at: Vector, axes: Axes
) -> tuple[list[tf.Tensor], list[tf.Tensor]]:
    """Features and context for how the two sides stand. Enemies come first."""
    present, split = flag(units.count > 0), int((_kinds(spec) != u.MARINE).sum())
    squared = tf.square(at.x[:split, None] - at.x[split:]) + tf.square(
        at.y[:split, None] - at.y[split:]
    )
    squared = tf.where(present[:split, None] * present[split:] > 0, squared, _FAR**2)
    theirs, ours = tf.reduce_min(squared, 1), tf.reduce_min(squared, 0)
    gap = tf.sqrt(tf.concat([theirs, ours], 0))
    # The foes that have nobody nearer, and so are likely to aim at this unit.
    closeness = near(tf.sqrt(squared), 7)
    aimed_at = tf.concat(
        [
            tf.reduce_sum(flag(squared < ours + 0.5) * closeness, 1),
            tf.reduce_sum(flag(squared < theirs[:, None] + 0.5) * closeness, 0),
        ],
        0,
    )
    features = [gap / 10, near(gap, 3), near(gap, 7), near(gap, 0.7), tf.math.log1p(aimed_at)]
    features += [units.cooldown / 14, near(units.health, 12), near(units.health, 30)]
    for quantity, scale in ((gap, 1), (units.health, 8), (at.y, 1), (-at.y, 1)):
        features.append(near(_above_least(spec, quantity, present), scale))
    centres = [at.mean(units.count * (_kinds(spec) == kind)) for kind in unit_slots(spec)]
    for centre in centres:
        features += [*axes.of(centre.minus(at), 10), centre.minus(at).length() / 10]
    context = []
    for part in _per_kind(spec, gap):
        nearest = tf.reduce_min(part, 0)
        context += [nearest / 5 - 2, near(nearest, 4), near(nearest, 8)]
    for centre in (centres[0].minus(centres[-1]), centres[-1].minus(CENTRE)):
        context += [tf.abs(centre.x) / 8, centre.y / 4]
    return features, context


def _unit_tokens(
    spec: Map, units: SimpleNamespace, ordered: Vector
) -> tuple[Tokens, list[tf.Tensor]]:
    kinds, present, at = _kinds(spec), flag(units.count > 0), Vector(units.x, units.y)
    own = u.STATS["alliance"][kinds] == u.OWN
    has_foes = (u.STATS["alliance"][kinds] == u.ENEMY).any()
    others = at.mean(units.count * own).unless(own, at.mean(units.count * ~own))
    axes = axes_toward(at.minus(others), CENTRE.minus(at)) if has_foes else UPRIGHT
    selection = at.mean(units.count * (units.selected + 1e-3 * own)).minus(at)
    health = units.health / u.STATS["health"][kinds].astype(np.float32)
    features = [
        *(present * (kinds == kind) for kind in unit_slots(spec)),
        *(units.selected, units.idle, health, tf.math.log(tf.maximum(units.count, 1))),
        *(selection.length() / 10, near(selection.length(), 4), *axes.of(selection, 10)),
        *(near(at.minus(ordered).length(), 1.5), *axes.of(ordered.minus(at), 10)),
        *axes.of(CENTRE.minus(at), 10),
    ]
    context: list[tf.Tensor] = []
    if has_foes:
        more, context = _toward_foes(spec, units, at, axes)
        features += [*more, axes.along.y, axes.across.y]
    if u.SCV in spec.kinds:
        features += [units.unfinished, units.progress / 100, units.harvesters / 8]
        features += [near(units.harvesters, 2.5), units.orders / 2, tf.abs(at.y - CENTRE.y) / 6]
    aims_xy1 = not (spec.fog or u.SCV in spec.kinds)
    return Tokens([f * present for f in features], (present, present * aims_xy1), at, axes), context


def _census(spec: Map, units: SimpleNamespace) -> list[tf.Tensor]:
    """Context: each kind's number, and the totals of its columns."""
    names = ["selected", "idle", "busy"]
    context: list[tf.Tensor] = []
    if u.SCV in spec.kinds:
        names += ["unfinished", "orders", "harvesters"]

    def totals(values: tf.Tensor) -> list[tf.Tensor]:
        return [tf.reduce_sum(part, 0) for part in _per_kind(spec, values * units.count)]

    counts = totals(1.0)
    for kind, count, health in zip(unit_slots(spec), counts, totals(units.health), strict=True):
        context += [tf.math.log1p(count) / 2, near(count, 1), tf.minimum(count, 16) / 8]
        context.append(health / (u.UNIT_TYPES[kind].health * count + 1e-6))
    for name in names:
        for kind, count, total in zip(
            unit_slots(spec), counts, totals(getattr(units, name)), strict=True
        ):
            if u.UNIT_TYPES[kind].alliance == u.OWN:
                context += [tf.math.log1p(total / (count + 1e-6)), near(total, 1), near(total, 3)]
    if u.SCV in spec.kinds:
        builders = tf.reduce_sum(units.building * units.count, 0)
        unfinished = tf.reduce_sum(units.unfinished * units.count, 0)
        context += [builders / 2, near(builders - unfinished, 0.5)]
        context += tf.unstack(units.harvesters[_first_base(spec) :][:2] / 8 - 2)
        context += tf.unstack(units.progress[_first_base(spec) :][:2] / 100)
    else:
        context.append(tf.reduce_sum(units.cooldown * units.count, 0) / (7 * counts[-1] + 1e-6))
    return context


def _first_base(spec: Map) -> int:
    return int(np.argmax(_kinds(spec) == u.COMMAND_CENTER))


def _situation(spec: Map, observation: Tensors, step_mul: int) -> list[tf.Tensor]:
    """Context: the clock, the last order, the base actions on offer and the player's numbers."""
    player = columns(observation["player"], PLAYER)
    last = columns(observation["last_order"], LAST_ORDER)
    remaining = spec.loops - player.loop
    context = [2 * remaining / spec.loops - 1]
    context += [tf.exp(-remaining / (share * spec.loops)) for share in (0.04, 0.15)]
    context += [near(last.age * step_mul, loops) for loops in (8, 32, 96)]
    context += [flag(last.base == row) for row in range(len(spec.rows))]
    for name in ("available", "selects"):
        context += tf.unstack(tf.cast(observation[name], tf.float32), axis=1)
    context.append(player.army / 30)
    if u.SCV in spec.kinds:
        spare = player.supply_cap - player.supply_used
        context += [near(player.minerals, scale) for scale in (50, 150, 400)]
        context += [tf.minimum(player.minerals / 200, 3), tf.minimum(spare / 4, 4), near(spare, 1)]
        context += [player.workers / 5 - 4, near(player.workers - 12, 3), near(spare, 4)]
        context += [player.idle_workers / 4, player.supply_cap / 50]
    return context


def entity_features(spec: Map, observation: Tensors, step_mul: int) -> Tensors:
    units = _merge(spec, observation["units"])
    last = columns(observation["last_order"], LAST_ORDER)
    ordered = Vector(last.x + 0.5, last.y + 0.5)  # Where the last command was aimed.
    tokens, context = _unit_tokens(spec, units, ordered)
    groups = [tokens]
    context += _census(spec, units) + _situation(spec, observation, step_mul)
    if spec.fog:
        for on_minimap in (army_token, sector_tokens):
            group, more = on_minimap(observation, ordered)
            groups.append(group)
            context += more
    elif u.SCV in spec.kinds:
        groups.append(site_tokens(columns(observation["units"], SEEN), named=True))
    return pack(groups, context)
