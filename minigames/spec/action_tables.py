"""Base-action tables: what each value of an action's `base` means on each map."""

from typing import NamedTuple

import numpy as np

from minigames.records import record
from minigames.spec import functions as fn

# Who carries an action out. If they are not the selection, the step selects them instead.
ANYONE, MARINE_0, MARINE_1, ARMY, WORKER, IDLE_WORKERS, BASES, ALL_BARRACKS = range(8)

# Which of the action's targets it reads, as bits.
XY0, XY1 = 1, 2


class BaseAction(NamedTuple):
    name: str
    who: int
    function: int
    targets: int = 0
    mode: int = fn.NOW


_BASE_ACTION = record(who="i4", function="i4", targets="i4", mode="i4")


def as_records(table: tuple[BaseAction, ...]) -> np.ndarray:
    """The table for compiled code."""
    return np.array([action[1:] for action in table], _BASE_ACTION)


def index_of(table: tuple[BaseAction, ...], who: int, function: int, mode: int = fn.NOW) -> int:
    """The value of `base` by which `who` calls `function`."""
    return [(a.who, a.function, a.mode) for a in table].index((who, function, mode))


_NO_OP = BaseAction("no-op", ANYONE, fn.NO_OP)

BEACON_ACTIONS = (BaseAction("marine moves to xy0", ARMY, fn.MOVE_SCREEN, XY0), _NO_OP)

# A marine's two kinds of move read different targets, so each has a distribution of its own.
SHARD_ACTIONS = (
    BaseAction("marine 0 moves to xy0", MARINE_0, fn.MOVE_SCREEN, XY0),
    BaseAction("marine 1 moves to xy1", MARINE_1, fn.MOVE_SCREEN, XY1),
    _NO_OP,
    BaseAction("marine 0 goes on to xy1", MARINE_0, fn.MOVE_SCREEN, XY1, fn.QUEUED),
    BaseAction("marine 1 goes on to xy0", MARINE_1, fn.MOVE_SCREEN, XY0, fn.QUEUED),
)
# The same actions, with the marines and the targets exchanged.
SHARD_ACTIONS_SWAPPED = (1, 0, 2, 4, 3)

FIGHT_ACTIONS = (
    BaseAction("army attacks xy0", ARMY, fn.ATTACK_SCREEN, XY0),
    _NO_OP,
    BaseAction("army moves to xy1", ARMY, fn.MOVE_SCREEN, XY1),
    BaseAction("select the unit at xy0", ANYONE, fn.SELECT_POINT, XY0),
    BaseAction("select the box xy0 to xy1", ANYONE, fn.SELECT_RECT, XY0 | XY1),
    BaseAction("selection moves to xy1", ANYONE, fn.MOVE_SCREEN, XY1),
    BaseAction("selection attacks xy0", ANYONE, fn.ATTACK_SCREEN, XY0),
)

# Here xy0 is on the screen and xy1 on the minimap.
SEARCH_ACTIONS = (
    BaseAction("army attacks toward map xy1", ARMY, fn.ATTACK_MINIMAP, XY1),
    _NO_OP,
    BaseAction("army moves to map xy1", ARMY, fn.MOVE_MINIMAP, XY1),
    BaseAction("army attacks xy0", ARMY, fn.ATTACK_SCREEN, XY0),
    BaseAction("camera moves to map xy1", ANYONE, fn.MOVE_CAMERA, XY1),
    BaseAction("select the unit at xy0", ANYONE, fn.SELECT_POINT, XY0),
    BaseAction("selection attacks toward map xy1", ANYONE, fn.ATTACK_MINIMAP, XY1),
)

ECONOMY_ACTIONS = (
    _NO_OP,
    BaseAction("idle SCVs gather at xy0", IDLE_WORKERS, fn.GATHER, XY0),
    BaseAction("a base trains an SCV", BASES, fn.TRAIN_SCV),
    BaseAction("bases rally to xy0", BASES, fn.RALLY_SCREEN, XY0),
    BaseAction("an SCV builds a depot at xy1", WORKER, fn.BUILD_DEPOT, XY1),
)
MINING_ACTIONS = (
    *ECONOMY_ACTIONS,
    BaseAction("an SCV builds a base at xy1", WORKER, fn.BUILD_COMMAND_CENTER, XY1),
    BaseAction("an SCV builds a refinery at xy0", WORKER, fn.BUILD_REFINERY, XY0),
    BaseAction("an SCV gathers at xy0", WORKER, fn.GATHER, XY0),
)
BARRACKS_ACTIONS = (
    *ECONOMY_ACTIONS,
    BaseAction("an SCV builds a barracks at xy1", WORKER, fn.BUILD_BARRACKS, XY1),
    BaseAction("a barracks trains a marine", ALL_BARRACKS, fn.TRAIN_MARINE),
    BaseAction("army attacks xy0", ARMY, fn.ATTACK_SCREEN, XY0),
)
