"""The unit statistics that a game's `Physics` overrides."""

from minigames.compiled import helper
from minigames.records import Record
from minigames.units import (
    BANELING,
    COMMAND_CENTER,
    DEPOT,
    ENEMY,
    LOOPS_PER_SECOND,
    MARINE,
    SCV,
    STATS,
    ZERGLING,
)


@helper
def speed_of(game: Record, kind: int) -> float:
    """Of a unit that can walk, in world units a loop."""
    if kind == MARINE:
        speed = game.physics.marine_speed
    elif kind == SCV:
        speed = game.physics.scv_speed
    elif kind == ZERGLING:
        speed = game.physics.zergling_speed
    elif kind == BANELING:
        speed = game.physics.baneling_speed
    else:
        speed = game.physics.roach_speed
    return speed / LOOPS_PER_SECOND


@helper
def scan_range_of(game: Record, kind: int) -> float:
    if STATS[kind].alliance == ENEMY:
        return game.physics.enemy_scan_range
    return STATS[kind].scan_range


@helper
def cost_of(game: Record, kind: int) -> int:
    return int(game.physics.command_center_cost) if kind == COMMAND_CENTER else STATS[kind].cost


@helper
def supply_of(game: Record, kind: int) -> int:
    """What a finished building provides."""
    if kind == COMMAND_CENTER:
        return int(game.physics.command_center_supply)
    return STATS[DEPOT].supply if kind == DEPOT else 0
