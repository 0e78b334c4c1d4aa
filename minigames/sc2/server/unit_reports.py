"""The simulator's units as the protocol describes them: raw units, and the selection's panels."""

import math
from typing import Any, NamedTuple

import numpy as np
from s2clientprotocol import raw_pb2

from minigames.compiled import compiled
from minigames.records import record
from minigames.sc2.server.abilities import ABILITIES, MAKING
from minigames.sc2.server.coordinates import TAG_BASE
from minigames.sc2.server.match import Match
from minigames.sim import mining, state
from minigames.sim.combat import fights_on_its_own
from minigames.sim.frames import build_progress, facing
from minigames.sim.layers import PLAYER_ID
from minigames.sim.stamps import is_on_screen, is_visible
from minigames.spec import functions as fn
from minigames.units import BARRACKS, COMMAND_CENTER, FIELD, MARINE, OWN, REFINERY, SCV, UNIT_TYPES

_CARRYING_MINERALS, _CARRYING_GAS = 271, 273  # The game's buff ids.
_BASE_REACH = 8.5  # A base's ideal number of harvesters counts the fields this near.


class _Report(NamedTuple):
    """What Python needs of each visible unit. Reading it from the UNIT itself is far slower."""

    slot: int
    kind: int
    tag: int
    x: float
    y: float
    facing: float
    health: float
    progress: float
    selected: bool
    on_screen: bool
    stock: int
    cooldown: float
    harvesters: int
    buff: int
    victim: int
    has_orders: bool
    fights_on_its_own: bool


_REPORT = record(**_Report.__annotations__)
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
        cargo_space_max=5 if kind is UNIT_TYPES[COMMAND_CENTER] else None,
    )
    for kind in UNIT_TYPES
]


@compiled
def _report(games: np.ndarray, units: np.ndarray, reports: np.ndarray) -> int:
    count = 0
    for slot in range(games[0].used):
        unit, report = units[0, slot], reports[count]
        if is_visible(games[0], unit):
            report.slot, report.kind, report.tag = slot, unit.kind, unit.tag
            report.x, report.y, report.facing = unit.x, unit.y, facing(unit)
            report.health, report.progress = unit.health, build_progress(unit)
            report.selected, report.on_screen = unit.selected, is_on_screen(games[0].camera, unit)
            report.stock, report.harvesters = unit.stock, unit.harvesters
            report.cooldown, report.victim = max(unit.cooldown, 0), unit.victim
            report.buff = 0
            if unit.cargo > 0:
                report.buff = _CARRYING_GAS if unit.cargo_is_gas else _CARRYING_MINERALS
            report.has_orders = unit.order_count + unit.queued > 0
            report.fights_on_its_own = fights_on_its_own(unit)
            count += 1
    return count


def _training(unit: Any) -> list[tuple[int, float]]:
    """The kind and the progress of each unit in a building's queue."""
    kind = MARINE if unit["kind"] == BARRACKS else SCV
    progress = 1 - unit["timer"] / UNIT_TYPES[kind].build_time if unit["timer"] else 0
    return [(kind, 0 if place else progress) for place in range(unit["queued"])]


def _write_orders(match: Match, unit: Any, message: Any) -> None:
    for kind, progress in _training(unit) if unit["queued"] else ():
        message.orders.add(ability_id=MAKING[kind], progress=progress)
    for place, (verb, target, x, y) in enumerate(unit["orders"][: unit["order_count"]].tolist()):
        order = message.orders.add()
        if verb == state.GATHER and place == 0 and unit["stage"] == mining.RETURNING:
            order.ability_id, target = ABILITIES[fn.RETURN_CARGO].ids[-1], int(unit["base"])
        elif verb in _FUNCTION_OF_VERB:
            order.ability_id = ABILITIES[_FUNCTION_OF_VERB[verb]].ids[-1]
        else:
            kind = target if verb == state.BUILD else match.units["kind"][state.slot_of(target)]
            order.ability_id = MAKING.get(kind, MAKING[BARRACKS])
        if verb in (state.FOLLOW, state.ATTACK, state.GATHER):
            order.target_unit_tag = target + TAG_BASE
        elif verb != state.HOLD:
            match.coordinates.write_point(order.target_world_space_pos, x, y)


def _write_own(match: Match, report: _Report, message: Any) -> None:
    """What the game tells only of the player's own units."""
    message.weapon_cooldown, message.assigned_harvesters = report.cooldown, report.harvesters
    if report.kind == REFINERY and report.progress == 1:
        message.ideal_harvesters = 3
    elif report.kind == COMMAND_CENTER and report.progress == 1:
        fields = match.units[["x", "y"]][match.units["kind"] == FIELD].tolist()
        near = [field for field in fields if math.dist(field, (report.x, report.y)) < _BASE_REACH]
        message.ideal_harvesters = 2 * len(near)
    if report.buff:
        message.buff_ids.append(report.buff)
    if report.victim:
        message.engaged_target_tag = report.victim + TAG_BASE
    if report.fights_on_its_own:
        attack = ABILITIES[fn.ATTACK_SCREEN].ids[-1]
        message.orders.add(ability_id=attack, target_unit_tag=report.victim + TAG_BASE)
    if report.has_orders:
        _write_orders(match, match.units[report.slot], message)
    message.is_active = report.has_orders or report.fights_on_its_own


def write_raw_units(match: Match, raw: Any) -> list[int]:
    """Returns their tags, as the simulator has them.

    They come in a new order each time, as in the game: agents that take "the first SCV" need it.
    """
    reports = np.empty(len(match.units), _REPORT)
    reports = reports[match.rng.permutation(_report(match.sim.games, match.sim.units, reports))]
    for report in map(_Report._make, reports.tolist()):
        message = raw.units.add()
        message.CopyFrom(_TEMPLATES[report.kind])
        message.tag, message.facing = report.tag + TAG_BASE, report.facing
        message.health, message.build_progress = report.health, report.progress
        message.is_selected, message.is_on_screen = report.selected, report.on_screen
        match.coordinates.write_point(message.pos, report.x, report.y)
        if report.kind == FIELD:
            message.mineral_contents = report.stock
        elif report.stock:
            message.vespene_contents = report.stock
        if UNIT_TYPES[report.kind].alliance == OWN:
            _write_own(match, report, message)
    return reports["tag"].tolist()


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
