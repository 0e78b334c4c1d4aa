"""MoveToBeacon: walk straight at the beacon."""

from minigames.compiled import helper
from minigames.geometry import target_at
from minigames.records import Record, record
from scripted.player import Sight

MEMORY = record(rng="u8")

_MOVE = 0


@helper
def act(sight: Sight, memory: Record) -> tuple[int, int, int]:
    beacon = sight.units[0]
    return _MOVE, target_at(beacon.x, beacon.y), 0
