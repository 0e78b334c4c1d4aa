"""The simulator's units as the protocol describes them: raw units, and the selection's panels."""

import math
from typing import Any

import numpy as np
from s2clientprotocol import raw_pb2

from minigames.compiled import compiled
from minigames.records import record
from minigames.sc2.server.abilities import ABILITIES, MAKING
from minigames.sc2.server.actions import TAG_BASE
from minigames.sim import mining, state
from minigames.sim.frames import build_progress, facing
from minigames.sim.layers import PLAYER_ID
from minigames.sim.stamps import is_on_screen, is_visible
from minigames.spec import functions as fn
from minigames.units import BARRACKS, COMMAND_CENTER, FIELD, MARINE, OWN, REFINERY, SCV, UNIT_TYPES

_REPORT = record(
    **dict.fromkeys(["slot", "kind", "tag", "stock", "orders"], "i4"),
    **dict.fromkeys(["x", "y", "facing", "health", "progress"], "f4"),
    **dict.fromkeys(["selected", "on_screen"], "?"),
)
_FUNCTION_OF_VERB = {
    state.MOVE: fn.MOVE_SCREEN,
    state.FOLLOW: fn.MOVE_SCREEN,
    state.ATTACK: fn.ATTACK_SCREEN,
    state.ATTACK_MOVE: fn.ATTACK_SCREEN,
    state.PATROL: fn.PATROL_SCREEN,
    state.HOLD: fn.HOLD,
    state.GATHER: fn.GATHER,
}
_TEMPLATES = [
    raw_pb2.Unit(
        display_type=raw_pb2.Visible,
        alliance=kind.alliance or OWN,
        unit_type=kind.type_id,
        owner=int(PLAYER_ID[kind.alliance]),
        radius=kind.radius,
        cloak=raw_pb2.NotCloaked,
        health_max=kind.health,
    )
    for kind in UNIT_TYPES
]


@compiled
def _report(games: np.ndarray, units: np.ndarray, reports: np.ndarray) -> int:
    count = 0
    for slot in range(games[0].used):
        unit, report = units[0, slot], reports[count]
        if is_visible(games[0], unit):
            report.slot, report.kind, report.tag, report.stock = (
                slot,
                unit.kind,
                unit.tag,
                unit.stock,
            )
            report.orders = unit.order_count + unit.queued
            report.x, report.y, report.facing, report.health = (
                unit.x,
                unit.y,
                facing(unit),
                unit.health,
            )
            report.progress, report.selected = build_progress(unit), unit.selected
            report.on_screen = is_on_screen(games[0].camera, unit)
            count += 1
    return count


def _training(unit: Any) -> list[tuple[int, float]]:
    """The kind and the progress of each unit in a building's queue."""
    kind = MARINE if unit["kind"] == BARRACKS else SCV
    progress = 1 - unit["timer"] / UNIT_TYPES[kind].build_time if unit["timer"] else 0
    return [(kind, 0 if place else progress) for place in range(unit["queued"])]


def _write_orders(units: np.ndarray, unit: Any, message: Any) -> None:
    for kind, progress in _training(unit) if unit["queued"] else ():
        message.orders.add(ability_id=MAKING[kind], progress=progress)
    for place, (verb, target, x, y) in enumerate(unit["orders"][: unit["order_count"]].tolist()):
        order = message.orders.add()
        if verb == state.GATHER and place == 0 and unit["stage"] == mining.RETURNING:
            order.ability_id, target = ABILITIES[fn.RETURN_CARGO][-1], int(unit["base"])
        elif verb in _FUNCTION_OF_VERB:
            order.ability_id = ABILITIES[_FUNCTION_OF_VERB[verb]][-1]
        else:
            kind = target if verb == state.BUILD else units["kind"][target % state.SLOTS]
            order.ability_id = MAKING.get(kind, MAKING[BARRACKS])
        if verb in (state.FOLLOW, state.ATTACK, state.GATHER):
            order.target_unit_tag = target + TAG_BASE
        elif verb != state.HOLD:
            order.target_world_space_pos.x, order.target_world_space_pos.y = x, y


def _write_own(units: np.ndarray, unit: Any, message: Any) -> None:
    message.weapon_cooldown, message.assigned_harvesters = (
        max(unit["cooldown"], 0),
        unit["harvesters"],
    )
    if unit["kind"] == REFINERY and not unit["unbuilt"]:
        message.ideal_harvesters = 3
    elif unit["kind"] == COMMAND_CENTER and not unit["unbuilt"]:
        fields = units[["x", "y"]][units["kind"] == FIELD].tolist()
        message.ideal_harvesters = 2 * sum(
            math.dist(f, (unit["x"], unit["y"])) < 8.5 for f in fields
        )


def write_raw_units(sim: Any, raw: Any, rng: np.random.Generator) -> None:
    """In a new order each time, as in the game: agents that take "the first SCV" depend on it."""
    reports, units = np.empty(sim.units.shape[1], _REPORT), sim.units[0]
    count = _report(sim.games, sim.units, reports)
    for slot, kind, tag, stock, orders, x, y, angle, health, progress, selected, seen in reports[
        rng.permutation(count)
    ].tolist():
        message = raw.units.add()
        message.CopyFrom(_TEMPLATES[kind])
        message.tag, message.facing, message.health = tag + TAG_BASE, angle, health
        message.build_progress, message.is_selected, message.is_on_screen = progress, selected, seen
        position = message.pos
        position.x, position.y = x, y
        if stock:
            setattr(message, "mineral_contents" if kind == FIELD else "vespene_contents", stock)
        if UNIT_TYPES[kind].alliance == OWN:
            _write_own(units, units[slot], message)
        if orders:
            message.is_active = True
            _write_orders(units, units[slot], message)


def _describe(info: Any, kind: int, health: float, progress: float) -> None:
    unit_type = UNIT_TYPES[kind]
    info.unit_type, info.player_relative = unit_type.type_id, unit_type.alliance
    info.health, info.max_health, info.build_progress = int(health), int(unit_type.health), progress


def write_panels(units: np.ndarray, ui: Any) -> None:
    kinds, groups = units["kind"], units["groups"]
    for index in range(10) if groups.any() else ():
        members = kinds[(groups >> index & 1 == 1) & (kinds > 0)]
        if len(members):
            leader = UNIT_TYPES[members[0]].type_id
            ui.groups.add(control_group_index=index, leader_unit_type=leader, count=len(members))
    slots = units["selected"].nonzero()[0]
    for slot in slots:
        unit = units[slot]
        if len(slots) > 1:
            info = ui.multi.units.add()
        elif unit["queued"]:
            info = ui.production.unit
            for kind, progress in _training(unit):
                _describe(ui.production.build_queue.add(), kind, UNIT_TYPES[kind].health, progress)
                ui.production.production_queue.add(ability_id=MAKING[kind], build_progress=progress)
        else:
            info = ui.single.unit
        unbuilt = unit["unbuilt"] and 1 - unit["unbuilt"] / UNIT_TYPES[unit["kind"]].build_time
        _describe(info, unit["kind"], unit["health"], unbuilt)
