"""Which pysc2 functions a game offers, and what a call does."""

import numpy as np

from minigames.compiled import compiled, helper
from minigames.records import Record
from minigames.sim.commands import command, takes_walking_orders
from minigames.sim.economy import site_for, site_refusal
from minigames.sim.refusals import ACCEPTED
from minigames.sim.selection import is_idle_worker, select, unit_under
from minigames.sim.work_commands import cancel_queued, why_unavailable, work_available, work_command
from minigames.spec import functions as fn
from minigames.spec.geometry import clamp, from_minimap, from_screen
from minigames.units import MARINE

_ALWAYS = fn.function_set(*range(fn.CONTROL_GROUP + 1))
_WALKING = fn.function_set(
    fn.ATTACK_SCREEN,
    fn.ATTACK_MINIMAP,
    fn.MOVE_SCREEN,
    fn.MOVE_MINIMAP,
    fn.HOLD,
    fn.STOP,
    fn.PATROL_SCREEN,
    fn.PATROL_MINIMAP,
    fn.SMART_SCREEN,
    fn.SMART_MINIMAP,
)
_ON_SCREEN = fn.function_set(*fn.SCREEN_COMMANDS)
_ON_MINIMAP = fn.function_set(*fn.MINIMAP_COMMANDS)
_FOR_RESOURCES = (fn.GATHER, fn.RALLY_SCREEN)

# How near the camera's centre comes to the playable area's edge, in a recorded game.
_CAMERA_MARGIN_X, _CAMERA_MARGIN_Y = 7, 4


@helper
def available(game: Record, units: np.ndarray) -> int:
    offered, selected = _ALWAYS, 0
    for i in range(game.mobile_count):
        unit = units[game.mobile[i]]
        selected += unit.selected
        if takes_walking_orders(game, unit):
            offered |= _WALKING
        if is_idle_worker(unit):
            offered |= fn.BIT[fn.SELECT_IDLE_WORKER]
    if selected > 1:
        offered |= fn.BIT[fn.SELECT_UNIT]
    if game.living[MARINE] > 0:
        offered |= fn.BIT[fn.SELECT_ARMY]
    return offered | work_available(game, units, game.minerals + 0) if game.has_economy else offered


@helper
def _admit(game: Record, units: np.ndarray, function: int) -> bool:
    """Whether the function is on offer. If it is not, `game.refusal` says why."""
    offered = fn.BIT[function] & _ALWAYS or fn.BIT[function] & available(game, units)
    game.refusal = ACCEPTED if offered else why_unavailable(game, units, function)
    return offered != 0


@helper
def move_camera(game: Record, x: float, y: float) -> None:
    if game.fog:
        game.camera.x = clamp(x, game.left + _CAMERA_MARGIN_X, game.right - _CAMERA_MARGIN_X)
        game.camera.y = clamp(y, game.bottom + _CAMERA_MARGIN_Y, game.top - _CAMERA_MARGIN_Y)


@helper
def _command(
    game: Record, units: np.ndarray, function: int, queued: bool, x: float, y: float, target: int
) -> None:
    x, y = clamp(x, game.left, game.right), clamp(y, game.bottom, game.top)
    if not (game.has_economy and work_command(game, units, function, queued, x, y, target)):
        command(game, units, function, queued, x, y, target)


@helper
def _apply(game: Record, units: np.ndarray, call: Record) -> None:
    function = int(call.function)
    if not _admit(game, units, function) or function == fn.NO_OP:
        return
    x, y = from_minimap(game.camera, call.x, call.y)
    target = 0
    if function == fn.MOVE_CAMERA:
        move_camera(game, x, y)
    elif function <= fn.SELECT_ARMY:
        select(game, units, call)
    elif function == fn.CANCEL_QUEUED:
        cancel_queued(game, units, call.index)
    else:
        if fn.BIT[function] & _ON_MINIMAP:
            function -= 1
        elif fn.BIT[function] & _ON_SCREEN:
            x, y = from_screen(game.camera, call.x, call.y)
            slot = unit_under(game, units, call.x, call.y, function in _FOR_RESOURCES)
            target = units[slot].tag if slot >= 0 else 0
        _command(game, units, function, call.mode == fn.QUEUED, x, y, target)


@compiled
def apply_calls(games: np.ndarray, units: np.ndarray, calls: np.ndarray) -> None:
    """Makes one call in each game, and leaves the answer in its `refusal`."""
    for g in range(len(games)):
        _apply(games[g], units[g], calls[g])
        games[g].last_function = calls[g].function if games[g].refusal == ACCEPTED else fn.NO_OP


@compiled
def command_in_world(
    games: np.ndarray,
    units: np.ndarray,
    function: int,
    queued: bool,
    x: float,
    y: float,
    target: int,
) -> bool:
    """A raw action, with world points and tags, in a batch of one. False if it was refused."""
    if not _admit(games[0], units[0], function):
        return False
    if function == fn.MOVE_CAMERA:
        move_camera(games[0], x, y)
    else:
        _command(games[0], units[0], function, queued, x, y, target)
    return games[0].refusal == ACCEPTED


@compiled
def placement_refusal(games: np.ndarray, units: np.ndarray, kind: int, x: float, y: float) -> int:
    """Why a building aimed at (x, y) could not stand there, or ACCEPTED. In a batch of one."""
    x, y = site_for(games[0], units[0], kind, x, y)
    return site_refusal(games[0], units[0], kind, x, y)


@compiled
def offered_functions(games: np.ndarray, units: np.ndarray) -> int:
    """In a batch of one."""
    return available(games[0], units[0])
