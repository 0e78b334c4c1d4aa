"""Features for the maps without tracked marines: one token a unit, seen from the selection."""

from a2c.framework import Tensors, tf
from a2c.networks.tokens import Vector, axes_toward, columns, flag, near, pack
from minigames.maps import Map
from minigames.records import PLAYER, SEEN
from minigames.units import MARINE


def unit_features(spec: Map, observation: Tensors) -> Tensors:
    units, player = columns(observation["units"], SEEN), columns(observation["player"], PLAYER)
    present, at = flag(units.kind > 0), Vector(units.x + 0.5, units.y + 0.5)
    marines = flag(units.kind == MARINE)
    centre = at.mean(marines)
    offsets = at.minus(centre)
    axes = axes_toward(offsets, Vector(16.0, 12.0).minus(centre))
    tokens = [
        marines,
        units.selected,
        offsets.length() / 10,
        near(offsets.length(), 4),
        *axes.of(Vector(16.0, 12.0).minus(at), 10),
    ]
    remaining = spec.loops - player.loop
    return pack(tokens, present, at, axes, [tf.exp(-remaining / 300), tf.exp(-remaining / 80)])
