"""MoveToBeacon: walk at the beacon's inner side."""

from minigames.compiled import helper
from minigames.records import Record
from minigames.spec import functions as fn
from minigames.spec.action_tables import ARMY, BEACON_ACTIONS, index_of
from minigames.spec.geometry import length, target_at
from scripted.player import GameObservation

_MOVE = index_of(BEACON_ACTIONS, ARMY, fn.MOVE_SCREEN)
_CENTRE_X, _CENTRE_Y = 15.5, 11.5
# Pixels. The marine walks on until the next step, and is then better placed for the next beacon.
# Any more, and it could stop short of this one.
_INWARD = 0.6


@helper
def act(observation: GameObservation, memory: Record) -> tuple[int, int, int]:
    beacon = observation.units[0]
    across, down = _CENTRE_X - beacon.x, _CENTRE_Y - beacon.y
    share = _INWARD / length(across, down)
    return _MOVE, target_at(beacon.x + 0.5 + share * across, beacon.y + 0.5 + share * down), 0
