"""What each map's script spawns and pays, as numbers that a variation can change.

An area is its left, bottom, right and top, in cells of the 64x64 map.
"""

from typing import Any

from minigames import units as u
from minigames.records import record
from minigames.spec.physics import Range

MOST_OF_A_KIND = 32

_WHOLE_FIELD = (22, 20, 44, 36)
_FIGHT: dict[str, Any] = dict(
    marines=9,
    roaches=0,
    banelings=0,
    zerglings=0,
    roach_reward=10,
    baneling_reward=5,
    zergling_reward=5,
    lost_marine_reward=-1,
    left_area=(23.975, 25.064, 27.979, 31.048),
    right_area=(38.021, 25.043, 42.035, 31.077),
)

SETUPS: dict[str, dict[str, Any]] = {
    "MoveToBeacon": dict(
        marines=1, beacon_reward=1, marine_area=_WHOLE_FIELD, beacon_area=(23.5, 21.5, 42.5, 34.5)
    ),
    "CollectMineralShards": dict(
        marines=2, shards=20, shard_reward=1, marine_area=_WHOLE_FIELD, shard_area=(23, 21, 43, 35)
    ),
    "FindAndDefeatZerglings": dict(
        marines=3,
        roaches=0,
        banelings=0,
        zerglings=25,
        roach_reward=1,
        baneling_reward=1,
        zergling_reward=1,
        lost_marine_reward=-1,
        enemy_area=(11, 13, 53, 43),
    ),
    "DefeatRoaches": _FIGHT | dict(roaches=4, recruits=5),
    "DefeatZerglingsAndBanelings": _FIGHT | dict(banelings=4, zerglings=6, recruits=4),
    "CollectMineralsAndGas": dict(scvs=12, minerals=50, mineral_reward=1, gas_reward=1),
    "BuildMarines": dict(scvs=12, minerals=50, marine_reward=1),
}

_NAMES = sorted({name for setup in SETUPS.values() for name in setup})
AREAS = tuple(name for name in _NAMES if name.endswith("_area"))
ENEMIES = ("roaches", "banelings", "zerglings")
KIND_COUNTED = dict(
    beacons=u.BEACON,  # There is always one.
    shards=u.SHARD,
    marines=u.MARINE,
    scvs=u.SCV,
    roaches=u.ROACH,
    banelings=u.BANELING,
    zerglings=u.ZERGLING,
)
# Each list of exact starting places, and the count that its length sets.
PLACES = {
    "beacon_places": "beacons",
    "shard_places": "shards",
    "marine_places": "marines",
    "scv_places": "scvs",
    "roach_places": "roaches",
    "baneling_places": "banelings",
    "zergling_places": "zerglings",
}
LIMITS = {
    **dict.fromkeys(("marines", "scvs"), Range(1, MOST_OF_A_KIND, whole=True)),
    **dict.fromkeys(("recruits", "roaches", "banelings"), Range(0, MOST_OF_A_KIND, whole=True)),
    "zerglings": Range(0, 2 * MOST_OF_A_KIND, whole=True),
    "shards": Range(1, 200, whole=True),
    "minerals": Range(0, 100_000, whole=True),
    **{name: Range(-100, 100, whole=True) for name in _NAMES if name.endswith("_reward")},
}

SETUP = record(**dict.fromkeys(AREAS, ("f8", (4,))), **dict.fromkeys(LIMITS, "i4"))
