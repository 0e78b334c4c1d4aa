"""An SCV's round trip for minerals or gas. One works a field at a time, so fields saturate."""

import numpy as np

from minigames.compiled import helper, inlined_helper
from minigames.records import Record
from minigames.sim.ground import block_footprints, doorstep
from minigames.sim.ledger import earn
from minigames.sim.movement import walk
from minigames.sim.queue import finish_order
from minigames.sim.state import GATHER, alive, distance, remove, slot_of
from minigames.units import COMMAND_CENTER, FIELD, REFINERY

GOING, WAITING, MINING, PAUSING, RETURNING, TURNING = range(6)

_MINERAL_LOAD, _PAUSE_LOOPS = 5, 8
_GAS_LOAD, _GAS_LOOPS = 4, 32
_TURN_LOOPS = 2  # Lost in turning round, at either end.
_SEARCH_RADIUS = 10


@inlined_helper
def reach(game: Record, worker: Record, kind: int, x: float, y: float) -> bool:
    """Walks a loop toward a footprint, and says whether the worker is there."""
    spot_x, spot_y = doorstep(game, worker, kind, x + 0.0, y + 0.0)
    return walk(game, worker, spot_x, spot_y)


@helper
def nearest_base(game: Record, units: np.ndarray, unit: Record) -> int:
    """The tag of the nearest finished Command Center, or 0."""
    nearest, tag = np.inf, 0
    for base in units[: game.used]:
        if base.kind == COMMAND_CENTER and base.unbuilt == 0 and distance(base, unit) < nearest:
            nearest, tag = distance(base, unit), base.tag
    return tag


@helper
def count_harvesters(game: Record, units: np.ndarray) -> None:
    """For each field and refinery, and for each base those who bring it minerals."""
    for unit in units[: game.used]:
        unit.harvesters = 0
    for i in range(game.mobile_count):
        worker = units[game.mobile[i]]
        if worker.orders[0].verb == GATHER and alive(units, worker.orders[0].target):
            source = units[slot_of(worker.orders[0].target)]
            source.harvesters += 1
            if source.kind == FIELD and alive(units, worker.base):
                units[slot_of(worker.base)].harvesters += 1


@helper
def _is_taken(units: np.ndarray, source: Record) -> bool:
    user = units[slot_of(source.user)]
    return (
        alive(units, source.user) and user.stage == MINING and user.orders[0].target == source.tag
    )


@helper
def _quieter_field(game: Record, units: np.ndarray, worker: Record, crowd: int) -> int:
    """The tag of the best field nearby with fewer than `crowd` harvesters, or 0."""
    lowest, tag = np.inf, 0
    for field in units[: game.used]:
        if field.kind == FIELD and field.harvesters < crowd:
            apart = distance(field, worker)
            if apart <= _SEARCH_RADIUS and apart + 2 * field.harvesters < lowest:
                lowest, tag = apart + 2 * field.harvesters, field.tag
    return tag


@inlined_helper
def _queue_at(game: Record, units: np.ndarray, worker: Record, source: Record) -> None:
    if worker.cargo > 0:
        worker.stage, worker.base = RETURNING, nearest_base(game, units, worker)
    elif not _is_taken(units, source):
        if source.unbuilt == 0:
            source.user, worker.stage, worker.hidden = worker.tag, MINING, source.kind == REFINERY
            worker.timer = _GAS_LOOPS if worker.hidden else int(game.physics.mining_loops)
    elif worker.stage == GOING:
        worker.stage = WAITING
        if source.kind == FIELD:
            count_harvesters(game, units)
            other = _quieter_field(game, units, worker, source.harvesters - 1)
            if other:
                worker.orders[0].target, worker.stage = other, GOING


@helper
def _load(game: Record, units: np.ndarray, worker: Record, source: Record) -> None:
    gas = worker.cargo_is_gas = source.kind == REFINERY
    worker.cargo = min(source.stock, _GAS_LOAD if gas else _MINERAL_LOAD)
    source.stock -= worker.cargo
    worker.hidden, worker.base = False, nearest_base(game, units, worker)
    worker.stage, worker.timer = PAUSING, _TURN_LOOPS + (0 if gas else _PAUSE_LOOPS)
    if source.stock == 0 and not gas:
        remove(game, units, slot_of(source.tag))
        block_footprints(game, units)


@helper
def _deliver(game: Record, worker: Record) -> None:
    earn(game, worker.cargo, worker.cargo_is_gas)
    worker.cargo, worker.stage, worker.timer = 0, TURNING, _TURN_LOOPS
    if worker.order_count > 1:
        finish_order(worker)


@inlined_helper
def gather(game: Record, units: np.ndarray, worker: Record) -> None:
    order = worker.orders[0]
    source, base = units[slot_of(order.target)], units[slot_of(worker.base)]
    worker.ghost = True
    worker.timer -= 1
    if worker.stage in (PAUSING, TURNING):
        if worker.timer <= 0:
            worker.stage = RETURNING if worker.stage == PAUSING else GOING
    elif worker.stage == RETURNING:
        if not alive(units, worker.base):
            finish_order(worker)
        elif reach(game, worker, COMMAND_CENTER, base.x, base.y):
            _deliver(game, worker)
    elif not alive(units, order.target) or source.stock == 0:
        count_harvesters(game, units)
        order.target, worker.stage = _quieter_field(game, units, worker, len(units)), GOING
        worker.hidden = False
        if not order.target:
            finish_order(worker)
    elif worker.stage == MINING:
        if worker.timer <= 0:
            _load(game, units, worker, source)
    elif worker.stage == WAITING or reach(game, worker, source.kind, source.x, source.y):
        _queue_at(game, units, worker, source)
