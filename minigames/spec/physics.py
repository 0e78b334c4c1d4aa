"""The simulator's numbers that are guesses or differ between versions, and files that hold them.

Lengths are world units. Speeds and periods are in game seconds, as the game's data gives them.
"""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

from minigames import units as u
from minigames.errors import UserError
from minigames.spec.toml_files import read_toml

FORMAT_VERSION = 1
DEFAULT_VERSION = "4.10"


def _speed(kind: int) -> float:
    return u.UNIT_TYPES[kind].speed * u.LOOPS_PER_SECOND


def _period(kind: int) -> float:
    return u.UNIT_TYPES[kind].period / u.LOOPS_PER_SECOND


class Physics(NamedTuple):
    """The defaults are version 4.10's. A yes-or-no rule is 1 or 0."""

    shard_reach: float = u.SHARD_REACH  # Centre to centre.
    shard_delay: float = 2  # Loops from a shard's finding a marine to its vanishing.
    beacon_reach: float = 1.25  # Centre to centre.
    marine_speed: float = _speed(u.MARINE)
    scv_speed: float = _speed(u.SCV)
    zergling_speed: float = _speed(u.ZERGLING)
    baneling_speed: float = _speed(u.BANELING)
    roach_speed: float = _speed(u.ROACH)
    formation_limit: float = 6  # A group that fits a square this wide keeps its shape.
    marine_period: float = _period(u.MARINE)  # Each shot adds a random -1 to 2 loops.
    scv_period: float = _period(u.SCV)
    zergling_period: float = _period(u.ZERGLING)
    roach_period: float = _period(u.ROACH)
    enemy_scan_range: float = u.UNIT_TYPES[u.ROACH].scan_range  # Edge to edge, for idle Zerg.
    target_slack: float = 1  # A unit keeps a victim that is this far out of range.
    splash_radius: float = 2.2  # From a baneling's centre to a victim's edge.
    base_rallied: float = 1  # BuildMarines' Command Center starts rallied to a field.
    command_center_supply: float = u.UNIT_TYPES[u.COMMAND_CENTER].supply
    command_center_cost: float = u.UNIT_TYPES[u.COMMAND_CENTER].cost
    depot_supply: float = u.UNIT_TYPES[u.DEPOT].supply
    mining_loops: float = 45  # At the field, for one load.
    select_type_takes_unfinished: float = 1  # "All of a type" mixes in unfinished buildings.
    missed_click_keeps_selection: float = 1


class Range(NamedTuple):
    low: float
    high: float
    whole: bool = False


_SWITCH, _SPEED, _PERIOD = Range(0, 1, whole=True), Range(0.5, 8), Range(0.25, 8)
RANGES = {
    "shard_reach": Range(0.25, 10),
    "shard_delay": Range(0, 7, whole=True),
    "beacon_reach": Range(0.25, 4),
    **{name: _SPEED for name in Physics._fields if name.endswith("_speed")},
    "formation_limit": Range(0, 64),
    **{name: _PERIOD for name in Physics._fields if name.endswith("_period")},
    "enemy_scan_range": Range(0.25, 12),
    "target_slack": Range(0, 12),
    "splash_radius": Range(0, 6),
    "base_rallied": _SWITCH,
    "command_center_supply": Range(0, u.MAX_SUPPLY, whole=True),
    "command_center_cost": Range(0, 10_000, whole=True),
    "depot_supply": Range(0, u.MAX_SUPPLY, whole=True),
    "mining_loops": Range(1, 500, whole=True),
    "select_type_takes_unfinished": _SWITCH,
    "missed_click_keeps_selection": _SWITCH,
}

VERSIONS = {
    DEFAULT_VERSION: Physics(),
    "5.0.16": Physics(command_center_supply=13, command_center_cost=300),
}


def physics_from(numbers: Mapping[str, Any]) -> Physics:
    """Checks each number. Those left out keep their defaults."""
    for name, value in numbers.items():
        if name not in RANGES:
            close = difflib.get_close_matches(str(name), RANGES, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"It has {', '.join(RANGES)}."
            raise UserError(f"The simulator has no number called {name!r}. {hint}")
        low, high, whole = RANGES[name]
        is_number = isinstance(value, int | float)
        if not (is_number and low <= value <= high) or (whole and value != int(value)):
            kind = "a whole number" if whole else "a number"
            raise UserError(f"{name} must be {kind} from {low:g} to {high:g}, not {value!r}.")
    return Physics(**{name: float(value) for name, value in numbers.items()})


def changed_numbers(physics: Physics) -> dict[str, float]:
    usual = Physics()._asdict()
    return {name: number for name, number in physics._asdict().items() if number != usual[name]}


def load_physics(name_or_path: str) -> Physics:
    """The numbers of a version of the game, or those in a file that `save_physics` wrote."""
    if name_or_path in VERSIONS:
        return VERSIONS[name_or_path]
    path = Path(name_or_path).expanduser()
    if not path.exists():
        raise UserError(f"{path} is neither a game version ({', '.join(VERSIONS)}) nor a file.")
    table = read_toml(path, "physics")
    version = table.pop("format_version", None)
    if type(version) is not int or version < 1:
        raise UserError(f"{path} is not a physics file: it needs format_version = 1.")
    if version > FORMAT_VERSION:
        raise UserError(
            f"{path} is in physics format {version}, and this release reads up to"
            f" {FORMAT_VERSION}. Upgrade sc2-a2c."
        )
    try:
        return physics_from(table)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def save_physics(path: Path | str, physics: Physics) -> None:
    """Replaces the file whole, or not at all."""
    path = Path(path)
    checked = physics_from({name: float(value) for name, value in physics._asdict().items()})
    table = {n: int(value) if RANGES[n].whole else value for n, value in checked._asdict().items()}
    partial = path.parent / f".partial-{path.name}"
    try:
        partial.write_bytes(tomli_w.dumps({"format_version": FORMAT_VERSION} | table).encode())
        partial.replace(path)
    except OSError as error:
        if partial.is_file():
            partial.unlink()
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from error
