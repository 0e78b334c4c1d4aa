"""The simulator's units as the protocol describes them: raw units, and the selection's panels."""

from typing import Any, NamedTuple

import numpy as np
from s2clientprotocol import raw_pb2

from minigames.compiled import allocating_compiled
from minigames.records import record
from minigames.sc2.server.abilities import ABILITIES, MAKING
from minigames.sc2.server.game.coordinates import TAG_BASE
from minigames.sc2.server.game.match import Match
from minigames.sim import reports, state
from minigames.sim.combat import fights_on_its_own
from minigames.sim.stamps import is_on_screen
from minigames.spec import functions as fn
from minigames.units import BARRACKS, COMMAND_CENTER, FIELD, MARINE, OWN, SCV, UNIT_TYPES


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
    ideal_harvesters: int
    buff: int
    victim: int
    has_orders: bool
    fights_on_its_own: bool


_REPORT = record(**_Report.__annotations__)
# A printed marine of a real minigame (issue 142 of google-deepmind/pysc2) has this height and these
# fields. They are sent even when they are zero, and some clients refuse a unit that lacks one.
_HEIGHT = 7.99609375
_UNUSED = ("shield", "shield_max", "energy", "energy_max", "is_blip", "is_flying", "is_burrowed")
_TEMPLATES = [
    raw_pb2.Unit(
        display_type=raw_pb2.Visible,
        alliance=kind.alliance or OWN,
        unit_type=kind.type_id,
        owner=int(reports.PLAYER_ID[kind.alliance]),
        radius=kind.radius,
        cloak=raw_pb2.NotCloaked,
        health_max=kind.health,
        pos={"z": _HEIGHT},
        **dict.fromkeys(_UNUSED, 0),
    )
    for kind in UNIT_TYPES
]


@allocating_compiled
def _report(games: np.ndarray, units: np.ndarray, listed: np.ndarray, orders: np.ndarray) -> int:
    """Also fills `orders` [slot, place] with the function that each order stands for."""
    game, slots = games[0], np.zeros(units.shape[1], np.int64)
    count = reports.list_visible(game, units[0], slots)
    for i, slot in enumerate(slots[:count]):
        unit, report = units[0, slot], listed[i]
        report.slot, report.kind, report.tag = slot, unit.kind, unit.tag
        report.x, report.y, report.facing = unit.x, unit.y, reports.facing(unit)
        report.health, report.progress = unit.health, reports.build_progress(unit)
        report.selected, report.on_screen = unit.selected, is_on_screen(game.camera, unit)
        report.stock, report.harvesters = unit.stock, unit.harvesters
        report.ideal_harvesters = reports.ideal_harvesters(game, units[0], unit)
        report.cooldown, report.victim = max(unit.cooldown, 0), unit.victim
        report.buff = reports.carried_buff(unit)
        report.has_orders = unit.order_count + unit.queued > 0
        report.fights_on_its_own = fights_on_its_own(unit)
        for place in range(unit.order_count):
            orders[slot, place] = reports.order_function(units[0], unit, place)
    return count


def _training(unit: Any) -> list[tuple[int, float]]:
    """The kind and the progress of each unit in a building's queue."""
    kind = MARINE if unit["kind"] == BARRACKS else SCV
    progress = 1 - unit["timer"] / UNIT_TYPES[kind].build_time if unit["timer"] else 0
    return [(kind, 0 if place else progress) for place in range(unit["queued"])]


def _write_orders(match: Match, unit: Any, functions: np.ndarray, message: Any) -> None:
    for kind, progress in _training(unit) if unit["queued"] else ():
        message.orders.add(ability_id=MAKING[kind], progress=progress)
    for place, (verb, target, x, y) in enumerate(unit["orders"][: unit["order_count"]].tolist()):
        order = message.orders.add(ability_id=ABILITIES[functions[place]].ids[-1])
        if functions[place] == fn.RETURN_CARGO:
            target = int(unit["base"])
        if verb in (state.FOLLOW, state.ATTACK, state.GATHER):
            order.target_unit_tag = target + TAG_BASE
        elif verb != state.HOLD:
            match.coordinates.write_point(order.target_world_space_pos, x, y)


def _write_own(match: Match, report: _Report, orders: np.ndarray, message: Any) -> None:
    """What the game tells only of the player's own units."""
    message.weapon_cooldown, message.assigned_harvesters = report.cooldown, report.harvesters
    message.ideal_harvesters = report.ideal_harvesters
    if report.kind == COMMAND_CENTER:
        message.cargo_space_taken, message.cargo_space_max = 0, reports.COMMAND_CENTER_CARGO
        verb, target, x, y = match.units[report.slot]["orders"][0].item()
        if verb != state.IDLE:
            rally = message.rally_targets.add(point={"z": _HEIGHT})
            match.coordinates.write_point(rally.point, x, y)
            if verb == state.GATHER:
                rally.tag = target + TAG_BASE
    if report.buff:
        message.buff_ids.append(report.buff)
    if report.victim:
        message.engaged_target_tag = report.victim + TAG_BASE
    if report.fights_on_its_own:
        attack = ABILITIES[fn.ATTACK_SCREEN].ids[-1]
        message.orders.add(ability_id=attack, target_unit_tag=report.victim + TAG_BASE)
    if report.has_orders:
        _write_orders(match, match.units[report.slot], orders[report.slot], message)
    message.is_active = report.has_orders or report.fights_on_its_own


def write_raw_units(match: Match, raw: Any) -> list[int]:
    """Returns their tags, as the simulator has them."""
    listed = np.empty(len(match.units), _REPORT)
    orders = np.empty((len(listed), state.QUEUE_LENGTH), np.int64)
    listed = listed[: _report(match.sim.games, match.sim.units, listed, orders)]
    for report in map(_Report._make, listed.tolist()):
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
            _write_own(match, report, orders, message)
    return listed["tag"].tolist()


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
