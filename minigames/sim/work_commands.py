"""The economy's commands: which the selection offers, and gathering, building and training."""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim import ledger, mining, refusals, state
from minigames.sim.economy import site_for, site_refusal, trainee_of
from minigames.sim.queue import add_order, drop_orders
from minigames.sim.state import alive, slot_of
from minigames.sim.stats import cost_of
from minigames.spec import functions as fn
from minigames.units import (
    BARRACKS,
    COMMAND_CENTER,
    DEPOT,
    FIELD,
    OWN,
    REFINERY,
    SCV,
    STATS,
)

_LONGEST_QUEUE = 5
_RALLYING = fn.function_set(fn.RALLY_SCREEN, fn.RALLY_MINIMAP, fn.SMART_SCREEN, fn.SMART_MINIMAP)


@helper
def _if_affordable(game: Record, function: int, minerals: int) -> int:
    return fn.BIT[function] if minerals >= cost_of(game, fn.PRODUCT[function]) else 0


@helper
def work_available(game: Record, units: np.ndarray, minerals: int) -> int:
    """What the selection would offer with that many minerals in hand."""
    offered, has_depot, selected, training = 0, False, 0, False
    for unit in units[: game.used]:
        has_depot |= unit.kind == DEPOT and unit.unbuilt == 0
        selected += unit.selected
        training |= unit.selected and unit.queued > 0
        if not unit.selected or unit.unbuilt > 0:
            continue
        if unit.kind == SCV:
            offered |= fn.BIT[fn.GATHER] | (fn.BIT[fn.RETURN_CARGO] if unit.cargo else 0)
        elif unit.kind == COMMAND_CENTER:
            offered |= _RALLYING | _if_affordable(game, fn.TRAIN_SCV, minerals)
        elif unit.kind == BARRACKS:
            offered |= _if_affordable(game, fn.TRAIN_MARINE, minerals)
    if selected > 1:
        offered |= fn.BIT[fn.SELECT_UNIT]
    elif training:
        offered |= fn.BIT[fn.CANCEL_QUEUED]
    if offered & fn.BIT[fn.GATHER]:
        offered |= _if_affordable(game, fn.BUILD_DEPOT, minerals)
        if has_depot:
            offered |= _if_affordable(game, fn.BUILD_BARRACKS, minerals)
        if game.workers_obey:
            offered |= _if_affordable(game, fn.BUILD_REFINERY, minerals)
            offered |= _if_affordable(game, fn.BUILD_COMMAND_CENTER, minerals)
    return offered


@helper
def why_unavailable(game: Record, units: np.ndarray, function: int) -> int:
    if not game.has_economy:
        return refusals.NOT_AVAILABLE
    if_rich = work_available(game, units, cost_of(game, fn.PRODUCT[function]))
    if if_rich & fn.BIT[function]:
        return refusals.NOT_ENOUGH_MINERALS
    if function == fn.BUILD_BARRACKS and if_rich & fn.BIT[fn.GATHER]:
        return refusals.NEEDS_DEPOT
    return refusals.NOT_AVAILABLE


@helper
def _train(game: Record, units: np.ndarray, kind: int) -> None:
    """The selected building with the shortest queue takes it."""
    maker, shortest, chosen = COMMAND_CENTER if kind == SCV else BARRACKS, _LONGEST_QUEUE, -1
    for slot in range(game.used):
        unit = units[slot]
        if unit.selected and unit.kind == maker and unit.unbuilt == 0 and unit.queued < shortest:
            shortest, chosen = unit.queued, slot
    if chosen >= 0:
        units[chosen].queued += 1
        ledger.pay(game, kind)
    else:
        game.refusal = refusals.QUEUE_FULL


@helper
def cancel_queued(game: Record, units: np.ndarray, place: int) -> None:
    """BuildMarines has no cancel button, and its panel is taken to have none either."""
    for unit in units[: game.used]:
        if unit.selected and place < unit.queued and game.workers_obey:
            unit.queued -= 1
            unit.timer *= place > 0
            ledger.refund(game, trainee_of(unit.kind))


@helper
def _build(game: Record, units: np.ndarray, kind: int, queued: bool, x: float, y: float) -> None:
    """The nearest selected SCV goes, and one that is not building yet if there is one."""
    x, y = site_for(game, units, kind, x, y)
    game.refusal = site_refusal(game, units, kind, x, y)
    if game.refusal:
        return
    lowest, worker = np.inf, units[0]
    for unit in units[: game.used]:
        effort = abs(unit.x - x) + abs(unit.y - y) + 1000 * (unit.orders[0].verb >= state.BUILD)
        if unit.selected and unit.kind == SCV and effort < lowest:
            lowest, worker = effort, unit
    if not queued:
        drop_orders(game, worker)
    if add_order(worker, state.BUILD, kind, x, y):
        ledger.pay(game, kind)
    else:
        game.refusal = refusals.QUEUE_FULL


@helper
def _work_on(units: np.ndarray, target: int) -> int:
    """What an SCV does when sent to a unit: GATHER, CONSTRUCT, or IDLE if it is no workplace."""
    if alive(units, target):
        unit = units[slot_of(target)]
        if unit.unbuilt > 0 and STATS[unit.kind].alliance == OWN:
            return state.CONSTRUCT
        if unit.kind in (FIELD, REFINERY):
            return state.GATHER
    return state.IDLE


@helper
def _return_cargo(game: Record, units: np.ndarray, worker: Record, queued: bool) -> None:
    source = worker.orders[0].target if worker.orders[0].verb == state.GATHER else 0
    if not queued:
        drop_orders(game, worker)
        add_order(worker, state.GATHER, source, 0.0, 0.0)
        worker.stage, worker.base = mining.RETURNING, mining.nearest_base(game, units, worker)


@helper
def work_command(
    game: Record, units: np.ndarray, function: int, queued: bool, x: float, y: float, target: int
) -> bool:
    """Carries out the economy's part of a command. Says whether that was all of it."""
    product = int(fn.PRODUCT[function])
    if product and STATS[product].speed > 0:
        _train(game, units, product)
    elif product:
        _build(game, units, product, queued, x, y)
    verb = _work_on(units, target)
    smart = function == fn.SMART_SCREEN
    sent_to_work = (verb != state.IDLE and smart) or (
        function == fn.GATHER and verb == state.GATHER
    )
    if function == fn.GATHER and not sent_to_work:
        game.refusal = refusals.BAD_TARGET
    for unit in units[: game.used]:
        if not unit.selected:
            continue
        if unit.kind == COMMAND_CENTER and (smart or function == fn.RALLY_SCREEN):
            rally = unit.orders[0]
            rally.verb = state.GATHER if verb == state.GATHER else state.MOVE
            rally.target, rally.x, rally.y = target, x, y
        elif unit.kind == SCV and function == fn.RETURN_CARGO and unit.cargo > 0:
            _return_cargo(game, units, unit, queued)
        elif unit.kind == SCV and sent_to_work:
            if not queued:
                drop_orders(game, unit)
            add_order(unit, verb, target, x, y)
    return sent_to_work or product > 0 or function in (fn.GATHER, fn.RETURN_CARGO, fn.RALLY_SCREEN)
