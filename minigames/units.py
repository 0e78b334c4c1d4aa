"""Unit types and their numbers, from the game's data (version 4.10).

Lengths are world units and times are game loops, 16 to a game second.
"""

from typing import NamedTuple

import numpy as np

from minigames.records import record

LOOPS_PER_SECOND = 16

# pysc2's `alliance` and `player_relative` values.
OWN, NEUTRAL, ENEMY = 1, 3, 4


class UnitType(NamedTuple):
    name: str
    type_id: int
    alliance: int
    radius: float  # As drawn and as reported by the game.
    health: float
    armour: float = 0
    regeneration: float = 0
    light: bool = False
    speed: float = 0
    sight: float = 0
    damage: float = 0
    light_bonus: float = 0
    range: float = 0
    period: float = 0
    windup: int = 0  # From the start of an attack to the blow.
    backswing: int = 0
    scan_range: float = 0
    cost: int = 0
    build_time: int = 0
    supply: int = 0  # Provided; every trained unit takes one.
    width: int = 0  # The footprint, in cells.
    height: int = 0


_S = LOOPS_PER_SECOND
_ZERG_REGENERATION = 0.2734 / _S

# A type's place in this table is its `kind`, and its place in an observation's unit list.
# fmt: off
UNIT_TYPES = (
    UnitType("None", 0, 0, 0, 0),
    UnitType("CommandCenter", 18, OWN, 2.75, 1500, armour=1, sight=11,
             cost=400, build_time=100 * _S, supply=15, width=5, height=5),
    UnitType("Barracks", 21, OWN, 1.8125, 1000, armour=1, sight=9,
             cost=150, build_time=65 * _S, width=3, height=3),
    UnitType("Refinery", 20, OWN, 1.6875, 500, armour=1, sight=9,
             cost=75, build_time=30 * _S, width=3, height=3),
    UnitType("MineralField", 341, NEUTRAL, 1.125, 10000, width=2, height=1),
    UnitType("VespeneGeyser", 342, NEUTRAL, 1.5, 10000, width=3, height=3),
    UnitType("SupplyDepot", 19, OWN, 1.25, 400, armour=1, sight=9,
             cost=100, build_time=30 * _S, supply=8, width=2, height=2),
    UnitType("Beacon", 317, NEUTRAL, 1.875, 25),
    UnitType("NaturalMinerals", 1680, NEUTRAL, 0.5, 10),
    UnitType("Roach", 110, ENEMY, 0.5, 145, armour=1, regeneration=_ZERG_REGENERATION,
             speed=2.25 / _S, sight=9, damage=16, range=4, period=2 * _S,
             windup=3, backswing=8, scan_range=5),
    UnitType("Baneling", 9, ENEMY, 0.375, 30, regeneration=_ZERG_REGENERATION,
             speed=2.5 / _S, sight=8, damage=20, light_bonus=15, range=0.25, period=_S,
             windup=1, scan_range=5),
    UnitType("Zergling", 105, ENEMY, 0.375, 35, regeneration=_ZERG_REGENERATION, light=True,
             speed=2.9531 / _S, sight=8, damage=5, range=0.1, period=0.696 * _S,
             windup=3, backswing=8, scan_range=5),
    # The game's SCVs pick no fights, so they have no scan range. Theirs and the Marines' build
    # times are the intervals of a full queue in recorded games.
    UnitType("SCV", 45, OWN, 0.375, 45, light=True, speed=2.8125 / _S, sight=8, damage=5,
             range=0.1, period=1.5 * _S, windup=3, backswing=8, cost=50, build_time=271),
    UnitType("Marine", 48, OWN, 0.375, 45, light=True, speed=2.25 / _S, sight=9, damage=6,
             range=5, period=0.8608 * _S, windup=1, backswing=12, scan_range=5.5,
             cost=50, build_time=399),
)
(NONE, COMMAND_CENTER, BARRACKS, REFINERY, FIELD, GEYSER, DEPOT, BEACON, SHARD,
 ROACH, BANELING, ZERGLING, SCV, MARINE) = range(len(UNIT_TYPES))
# fmt: on

# The same table for compiled code.
_NUMBERS = {name: kind for name, kind in UnitType.__annotations__.items() if name != "name"}
STATS = np.array([unit_type[1:] for unit_type in UNIT_TYPES], record(**_NUMBERS))

KIND_OF_TYPE_ID = np.zeros(STATS["type_id"].max() + 1, np.int8)
KIND_OF_TYPE_ID[STATS["type_id"]] = range(len(STATS))

SHARD_REACH = 1.875  # Centre to centre: the ability's range of 1 and both radii.
SPLASH_RADIUS = 2.2  # From a baneling's centre to a victim's edge.
MAX_SUPPLY = 200
