"""pysc2's `feature_units`, whole, as it would compute them from the server's observation."""

import math

import numpy as np

from minigames.compiled import allocating_compiled, helper
from minigames.records import Record
from minigames.sim import reports
from minigames.sim.reports import order_function
from minigames.sim.stamps import is_on_screen
from minigames.spec import functions as fn
from minigames.spec.geometry import to_screen
from minigames.units import COMMAND_CENTER, FIELD, OWN, STATS

_VISIBLE, _NOT_CLOAKED = 1, 3


@helper
def _describe_own(game: Record, units: np.ndarray, unit: Record, row: Record) -> None:
    row.assigned_harvesters = unit.harvesters
    row.ideal_harvesters = reports.ideal_harvesters(game, units, unit)
    row.weapon_cooldown, row.buff_id_0 = int(max(unit.cooldown, 0)), reports.carried_buff(unit)
    row.order_length = reports.order_total(unit)
    row.active = row.order_length > 0
    row.order_progress_0 = int(reports.training_progress(unit) * 100)
    row.order_id_0 = fn.RAW_ID[order_function(units, unit, 0)]
    row.order_id_1 = fn.RAW_ID[order_function(units, unit, 1)]
    row.order_id_2 = fn.RAW_ID[order_function(units, unit, 2)]
    row.order_id_3 = fn.RAW_ID[order_function(units, unit, 3)]


@helper
def _describe(game: Record, unit: Record, row: Record) -> None:
    stats, view = STATS[unit.kind], game.camera
    x, y = to_screen(view, unit.x, unit.y)
    row.unit_type, row.alliance = stats.type_id, stats.alliance
    row.owner, row.display_type, row.cloak = (
        reports.PLAYER_ID[stats.alliance],
        _VISIBLE,
        _NOT_CLOAKED,
    )
    row.x, row.y, row.facing = math.floor(x), math.floor(y), int(np.float32(reports.facing(unit)))
    row.radius = math.floor(stats.radius * (view.columns / (view.width + 0.0)))
    row.health, row.health_ratio = int(unit.health), int(unit.health / stats.health * 255)
    row.build_progress = int(reports.build_progress(unit) * 100)
    row.is_selected, row.is_on_screen = unit.selected, True
    row.mineral_contents = unit.stock if unit.kind == FIELD else 0
    row.vespene_contents = unit.stock - row.mineral_contents
    row.cargo_space_max = reports.COMMAND_CENTER_CARGO * (unit.kind == COMMAND_CENTER)


@allocating_compiled
def write_feature_units(
    games: np.ndarray, units: np.ndarray, which: np.ndarray, tables: np.ndarray
) -> None:
    """Into FEATURE_UNIT records [B, capacity] that are all zeros."""
    slots = np.zeros(units.shape[1], np.int64)
    for g in range(len(games)):
        if not which[g]:
            continue
        count = 0
        for slot in slots[: reports.list_visible(games[g], units[g], slots)]:
            unit = units[g, slot]
            if is_on_screen(games[g].camera, unit):
                _describe(games[g], unit, tables[g, count])
                if STATS[unit.kind].alliance == OWN:
                    _describe_own(games[g], units[g], unit, tables[g, count])
                count += 1
