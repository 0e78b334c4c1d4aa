"""A unit's queue of orders. The first entry is the one in force, and is IDLE if there is none."""

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim.ledger import refund
from minigames.sim.state import BUILD, HOLD, IDLE, QUEUE_LENGTH


@helper
def _begin(unit: Record) -> None:
    if unit.order_count == 0:
        unit.orders[0].verb = IDLE
    unit.post_x, unit.post_y = unit.x, unit.y
    unit.away = unit.ghost = unit.stuck = unit.detour = unit.hidden = False
    unit.stage = unit.backswing = unit.planned_x = 0


@helper
def finish_order(unit: Record) -> None:
    unit.order_count -= 1
    for i in range(unit.order_count):
        unit.orders[i] = unit.orders[i + 1]
    _begin(unit)


@helper
def drop_orders(game: Record, unit: Record) -> None:
    """A building is paid for when ordered, so one not yet begun is refunded."""
    for i in range(unit.order_count):
        if unit.orders[i].verb == BUILD:
            refund(game, unit.orders[i].target)
    unit.order_count = 0
    _begin(unit)


@helper
def add_order(unit: Record, verb: int, target: int, x: float, y: float) -> bool:
    if unit.order_count == 1 and unit.orders[0].verb == HOLD:
        finish_order(unit)
    if unit.order_count == QUEUE_LENGTH:
        return False
    order = unit.orders[unit.order_count]
    order.verb, order.target, order.x, order.y = verb, target, x, y
    unit.order_count += 1
    if unit.order_count == 1:
        _begin(unit)
    return True
