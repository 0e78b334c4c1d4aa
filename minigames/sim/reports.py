"""What the game tells of one unit. The frames, the layers and the server all report these."""

import math

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim import state
from minigames.sim.combat import fights_on_its_own
from minigames.sim.economy import trainee_of
from minigames.sim.mining import RETURNING
from minigames.sim.stamps import is_visible
from minigames.spec import functions as fn
from minigames.spec import rng
from minigames.units import COMMAND_CENTER, ENEMY, FIELD, NEUTRAL, OWN, REFINERY, STATS

PLAYER_ID = np.zeros(5, np.int64)  # By alliance.
PLAYER_ID[[OWN, ENEMY, NEUTRAL]] = 1, 2, 16
COMMAND_CENTER_CARGO = 5

_CARRYING_MINERALS, _CARRYING_GAS = 271, 273  # The game's buff ids.
_BASE_REACH = 8.5  # A base's ideal number of harvesters counts the fields this near.

_FUNCTION_OF_VERB = np.zeros(state.CONSTRUCT + 1, np.int64)
_FUNCTION_OF_VERB[[state.MOVE, state.FOLLOW]] = fn.MOVE_SCREEN
_FUNCTION_OF_VERB[[state.ATTACK, state.ATTACK_MOVE]] = fn.ATTACK_SCREEN
_FUNCTION_OF_VERB[[state.PATROL, state.HOLD, state.GATHER]] = fn.PATROL_SCREEN, fn.HOLD, fn.GATHER
_MAKING = np.full(len(STATS), fn.BUILD_BARRACKS)  # By kind. The filler is for a site that is gone.
_MAKING[fn.PRODUCT[fn.PRODUCT > 0]] = np.flatnonzero(fn.PRODUCT)


@helper
def build_progress(unit: Record) -> float:
    """Rounded to float32, as the protocol would."""
    return (
        float(np.float32(1 - unit.unbuilt / STATS[unit.kind].build_time)) if unit.unbuilt else 1.0
    )


@helper
def training_progress(unit: Record) -> float:
    """Of the first in a building's queue."""
    if not (unit.queued and unit.timer):
        return 0.0
    return float(np.float32(1 - unit.timer / STATS[trainee_of(unit.kind)].build_time))


@helper
def facing(unit: Record) -> float:
    return math.atan2(unit.facing_y, unit.facing_x) % (2 * math.pi)


@helper
def carried_buff(unit: Record) -> int:
    return (_CARRYING_GAS if unit.cargo_is_gas else _CARRYING_MINERALS) if unit.cargo > 0 else 0


@helper
def ideal_harvesters(game: Record, units: np.ndarray, unit: Record) -> int:
    count = 3 * (unit.kind == REFINERY)
    if unit.kind == COMMAND_CENTER:
        for field in units[: game.used]:
            count += 2 * (field.kind == FIELD and state.distance(field, unit) < _BASE_REACH)
    return 0 if unit.unbuilt else count


@helper
def order_total(unit: Record) -> int:
    return unit.order_count + unit.queued + fights_on_its_own(unit)


@helper
def order_function(units: np.ndarray, unit: Record, place: int) -> int:
    """The pysc2 function that stands for one of a unit's orders. Past the last, a no-op."""
    if place >= order_total(unit):
        return fn.NO_OP
    if fights_on_its_own(unit):
        return fn.ATTACK_SCREEN
    if unit.queued:
        return _MAKING[trainee_of(unit.kind)]
    order = unit.orders[place]
    if order.verb == state.GATHER and place == 0 and unit.stage == RETURNING:
        return fn.RETURN_CARGO
    if order.verb == state.CONSTRUCT:
        return _MAKING[units[state.slot_of(order.target)].kind]
    return _MAKING[order.target] if order.verb == state.BUILD else _FUNCTION_OF_VERB[order.verb]


@helper
def list_visible(game: Record, units: np.ndarray, slots: np.ndarray) -> int:
    """Writes the slots of the visible units, and returns how many.

    They come in a new order at each loop, as in the game: agents that take "the first SCV" need
    that. It follows from the game's RNG but draws nothing from it, so looking changes no game.
    """
    count = 0
    for slot in range(game.used):
        if is_visible(game, units[slot]):
            place = int(rng.peek(game, slot) * (count + 1))
            slots[count] = slots[place]
            slots[place] = slot
            count += 1
    return count
