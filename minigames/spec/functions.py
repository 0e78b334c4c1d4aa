"""The pysc2 functions that the minigames use, by pysc2's ids."""

from typing import Any

import numpy as np

from minigames import units

NO_OP = 0
MOVE_CAMERA = 1
SELECT_POINT = 2
SELECT_RECT = 3
CONTROL_GROUP = 4
SELECT_UNIT = 5
SELECT_IDLE_WORKER = 6
SELECT_ARMY = 7
CANCEL_QUEUED = 11  # pysc2's build_queue.
ATTACK_SCREEN, ATTACK_MINIMAP = 12, 13
BUILD_BARRACKS = 42
BUILD_COMMAND_CENTER = 44
BUILD_REFINERY = 79
BUILD_DEPOT = 91
GATHER = 264
RETURN_CARGO = 269
HOLD = 274
MOVE_SCREEN, MOVE_MINIMAP = 331, 332
PATROL_SCREEN, PATROL_MINIMAP = 333, 334
RALLY_SCREEN, RALLY_MINIMAP = 343, 344
SMART_SCREEN, SMART_MINIMAP = 451, 452
STOP = 453
TRAIN_MARINE = 477
TRAIN_SCV = 490

# Each of these is one more than its screen function.
MINIMAP_COMMANDS = (ATTACK_MINIMAP, MOVE_MINIMAP, PATROL_MINIMAP, RALLY_MINIMAP, SMART_MINIMAP)
SCREEN_COMMANDS = (
    *(function - 1 for function in MINIMAP_COMMANDS),
    BUILD_BARRACKS,
    BUILD_COMMAND_CENTER,
    BUILD_REFINERY,
    BUILD_DEPOT,
    GATHER,
)
QUICK_COMMANDS = (RETURN_CARGO, HOLD, STOP, TRAIN_MARINE, TRAIN_SCV)
ALL = (*range(SELECT_ARMY + 1), CANCEL_QUEUED, *SCREEN_COMMANDS, *MINIMAP_COMMANDS, *QUICK_COMMANDS)

# A set of functions is one integer, with BIT[id] set for each member.
BIT = np.zeros(573, np.int64)
BIT[list(ALL)] = 1 << np.arange(len(ALL))

# The kind of unit that a function pays for.
PRODUCT = np.zeros(573, np.int8)
PRODUCT[[BUILD_BARRACKS, BUILD_COMMAND_CENTER]] = units.BARRACKS, units.COMMAND_CENTER
PRODUCT[[BUILD_REFINERY, BUILD_DEPOT]] = units.REFINERY, units.DEPOT
PRODUCT[[TRAIN_MARINE, TRAIN_SCV]] = units.MARINE, units.SCV

# The id by which `feature_units` names an order that a function gave: that of a raw function.
RAW_ID = np.zeros(573, np.int16)
RAW_ID[[ATTACK_SCREEN, MOVE_SCREEN, PATROL_SCREEN, HOLD]] = 4, 547, 551, 543
RAW_ID[[GATHER, RETURN_CARGO, TRAIN_MARINE, TRAIN_SCV]] = 359, 362, 511, 520
RAW_ID[[BUILD_BARRACKS, BUILD_COMMAND_CENTER, BUILD_REFINERY, BUILD_DEPOT]] = 185, 187, 214, 222


def function_set(*functions: int) -> int:
    return int(BIT[list(functions)].sum())


def is_selection(function: Any) -> Any:
    """Whether a function id, or each of an array of them, selects units."""
    return (function >= SELECT_POINT) & (function <= SELECT_ARMY)


# Values of a call's `mode`.
NOW, QUEUED = 0, 1
REPLACE, ADD = 0, 1  # select_rect, select_army
POINT_ONE, POINT_TOGGLE, POINT_TYPE, POINT_ADD_TYPE = range(4)
GROUP_RECALL, GROUP_SET, GROUP_APPEND, GROUP_SET_STEAL, GROUP_APPEND_STEAL = range(5)
PANEL_ONLY, PANEL_DROP, PANEL_KEEP_TYPE, PANEL_DROP_TYPE = range(4)
IDLE_ONE, IDLE_ADD_ONE, IDLE_ALL, IDLE_ADD_ALL = range(4)

# pysc2's name for each function.
# fmt: off
NAMES = {
    NO_OP: "no_op", MOVE_CAMERA: "move_camera", SELECT_POINT: "select_point",
    SELECT_RECT: "select_rect", CONTROL_GROUP: "select_control_group", SELECT_UNIT: "select_unit",
    SELECT_IDLE_WORKER: "select_idle_worker", SELECT_ARMY: "select_army",
    CANCEL_QUEUED: "build_queue", ATTACK_SCREEN: "Attack_screen", ATTACK_MINIMAP: "Attack_minimap",
    BUILD_BARRACKS: "Build_Barracks_screen", BUILD_COMMAND_CENTER: "Build_CommandCenter_screen",
    BUILD_REFINERY: "Build_Refinery_screen", BUILD_DEPOT: "Build_SupplyDepot_screen",
    GATHER: "Harvest_Gather_screen", RETURN_CARGO: "Harvest_Return_quick",
    HOLD: "HoldPosition_quick", MOVE_SCREEN: "Move_screen", MOVE_MINIMAP: "Move_minimap",
    PATROL_SCREEN: "Patrol_screen", PATROL_MINIMAP: "Patrol_minimap",
    RALLY_SCREEN: "Rally_Workers_screen", RALLY_MINIMAP: "Rally_Workers_minimap",
    SMART_SCREEN: "Smart_screen", SMART_MINIMAP: "Smart_minimap", STOP: "Stop_quick",
    TRAIN_MARINE: "Train_Marine_quick", TRAIN_SCV: "Train_SCV_quick",
}
# fmt: on
