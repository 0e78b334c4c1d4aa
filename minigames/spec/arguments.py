"""An action of the pysc2 interface: a function id, then a value for each of pysc2's arguments.

A point is one number, `size * y + x`. A function ignores the arguments that it does not read.
"""

from typing import TYPE_CHECKING

import numpy as np

from minigames.records import CALL
from minigames.spec import functions as fn

if TYPE_CHECKING:
    from minigames.spec.interfaces import Interface

POINTS = ("screen", "minimap", "screen2")
_MODES = dict(
    queued=2,
    control_group_act=5,
    select_point_act=4,
    select_add=2,
    select_unit_act=4,
    select_worker=4,
)
_INDICES = dict(control_group_id=10, select_unit_id=500, build_queue_id=10, unload_id=500)
# fmt: off
ARGUMENTS = (  # In pysc2's order.
    *POINTS, "queued", "control_group_act", "control_group_id", "select_point_act", "select_add",
    "select_unit_act", "select_unit_id", "select_worker", "build_queue_id", "unload_id",
)
# fmt: on

# Each function's arguments, in the order that pysc2 takes them.
SIGNATURES: dict[int, tuple[str, ...]] = {
    fn.NO_OP: (),
    fn.MOVE_CAMERA: ("minimap",),
    fn.SELECT_POINT: ("select_point_act", "screen"),
    fn.SELECT_RECT: ("select_add", "screen", "screen2"),
    fn.CONTROL_GROUP: ("control_group_act", "control_group_id"),
    fn.SELECT_UNIT: ("select_unit_act", "select_unit_id"),
    fn.SELECT_IDLE_WORKER: ("select_worker",),
    fn.SELECT_ARMY: ("select_add",),
    fn.CANCEL_QUEUED: ("build_queue_id",),
    **dict.fromkeys(fn.SCREEN_COMMANDS, ("queued", "screen")),
    **dict.fromkeys(fn.MINIMAP_COMMANDS, ("queued", "minimap")),
    **dict.fromkeys(fn.QUICK_COMMANDS, ("queued",)),
}

# bool [function id, argument]: whether the function reads it.
READS = np.array(
    [[name in SIGNATURES.get(f, ()) for name in ARGUMENTS] for f in range(len(fn.BIT))]
)
_IS_MODE, _IS_INDEX = (np.isin(ARGUMENTS, list(names)) for names in (_MODES, _INDICES))


def action_sizes(interface: Interface) -> list[int]:
    """How many values the function and each argument can take."""
    points = dict.fromkeys(POINTS, interface.screen**2) | {"minimap": interface.minimap**2}
    return [len(fn.BIT), *((points | _MODES | _INDICES)[name] for name in ARGUMENTS)]


def _point_sizes(functions: np.ndarray, interface: Interface) -> np.ndarray:
    return np.where(READS[functions, 1], interface.minimap, interface.screen)


def calls_of(actions: np.ndarray, interface: Interface) -> np.ndarray:
    """CALLs [B] for actions [B, 14]."""
    functions = actions[:, 0]
    read, calls = actions[:, 1:] * READS[functions], np.empty(len(actions), CALL)
    calls["function"], calls["mode"], calls["index"] = functions, read @ _IS_MODE, read @ _IS_INDEX
    calls["y"], calls["x"] = np.divmod(read[:, 0] + read[:, 1], _point_sizes(functions, interface))
    calls["y2"], calls["x2"] = np.divmod(read[:, 2], interface.screen)
    return calls


def actions_of(calls: np.ndarray, interface: Interface) -> np.ndarray:
    """The inverse of `calls_of`, with zeros for the arguments that are not read."""
    functions = calls["function"]
    values = calls["mode"][:, None] * _IS_MODE + calls["index"][:, None] * _IS_INDEX
    values[:, 0] = values[:, 1] = _point_sizes(functions, interface) * calls["y"] + calls["x"]
    values[:, 2] = interface.screen * calls["y2"] + calls["x2"]
    return np.column_stack([functions, values * READS[functions]]).astype(np.int32)


def to_pysc2(call: tuple[int, ...]) -> tuple[int, list[list[int]]]:
    """A function id and its arguments, for pysc2's FunctionCall, from a CALL's fields."""
    function, mode, index, x, y, x2, y2 = call
    points = {"screen": [x, y], "minimap": [x, y], "screen2": [x2, y2]}
    return function, [
        points.get(name, [mode if name in _MODES else index]) for name in SIGNATURES[function]
    ]
