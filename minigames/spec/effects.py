"""Refuses a variation's parameters that could change nothing in its games."""

from collections.abc import Iterable

import numpy as np

from minigames import units as u
from minigames.errors import UserError
from minigames.spec.maps import Map
from minigames.spec.physics import RETIRED, Physics
from minigames.spec.setups import ENEMIES, KIND_COUNTED, SETUPS

_ZERG = (u.ROACH, u.BANELING, u.ZERGLING)
# A parameter matters only on a map with one of these kinds. Those not listed matter on any map.
_NEEDS = {
    **dict.fromkeys(("shard_reach", "shard_delay"), (u.SHARD,)),
    "beacon_reach": (u.BEACON,),
    **dict.fromkeys(("roach_speed", "roach_reward"), (u.ROACH,)),
    **dict.fromkeys(("baneling_speed", "baneling_reward"), (u.BANELING,)),
    **dict.fromkeys(("zergling_speed", "zergling_reward"), (u.ZERGLING,)),
    **dict.fromkeys(("enemy_scan_range", "help_delay", "near_tie", "switch_margin"), _ZERG),
    **dict.fromkeys(("scv_speed", "mining_loops", "command_center_supply"), (u.SCV,)),
    "select_type_takes_unfinished": (u.SCV,),
}
_ONLY_ON = {
    "extra_sight": "FindAndDefeatZerglings",
    "command_center_cost": "CollectMineralsAndGas",
    "base_rallied": "BuildMarines",
}


def check_effects(spec: Map, names: Iterable[str]) -> None:
    """`names` are parameters of the map's variation. One that keeps its usual value is harmless."""
    usual = Physics()._asdict() | SETUPS.get(spec.name, {})
    values = usual | spec.variation
    kinds = set(spec.kinds) - set(_ZERG)
    kinds |= {KIND_COUNTED[name] for name in ENEMIES if np.max(values.get(name, 0))}
    for name in names:
        if name in RETIRED:
            raise UserError(f"The simulator now has {name} fixed. Leave it out.")
        if np.array_equal(values.get(name, ()), usual.get(name, ())):
            continue
        if _ONLY_ON.get(name, spec.name) != spec.name:
            reason = f"it is for {_ONLY_ON[name]}"
        elif not kinds.intersection(_NEEDS.get(name, kinds)):
            reason = f"there is no {' or '.join(u.UNIT_TYPES[kind].name for kind in _NEEDS[name])}"
        elif name == "marine_area" and "marine_places" in values:
            reason = "marine_places overrules it"
        else:
            continue
        raise UserError(f"{name} would change nothing here, since {reason}. Leave it out.")
