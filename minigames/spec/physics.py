"""The simulator's numbers that are open or differ between versions, and files that hold them.

Lengths are world units. Speeds are in game seconds, as the game's data gives them.
"""

import difflib
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tomli_w

from minigames import units as u
from minigames.errors import UserError
from minigames.spec.toml_files import read_toml

FORMAT_VERSION = 2
DEFAULT_VERSION = "4.10"

log = logging.getLogger("sc2-a2c")


def _speed(kind: int) -> float:
    return u.UNIT_TYPES[kind].speed * u.LOOPS_PER_SECOND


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
    enemy_scan_range: float = u.UNIT_TYPES[u.ROACH].scan_range  # Edge to edge, for idle Zerg.
    help_delay: float = 0  # Loops from a hit to the answer of the unit and its allies.
    near_tie: float = 0.4  # Zerg may take a foe that is this much further than the nearest.
    switch_margin: float = 0.25  # A chasing unit turns to a foe that is this much nearer.
    slide: float = 3.5  # How sharply a walker turns aside round a unit in its way.
    extra_sight: float = 1.5  # How far past its sight a marine clears the fog.
    base_rallied: float = 1  # BuildMarines' Command Center starts rallied to a field.
    command_center_supply: float = u.UNIT_TYPES[u.COMMAND_CENTER].supply
    command_center_cost: float = u.UNIT_TYPES[u.COMMAND_CENTER].cost
    mining_loops: float = 45  # At the field, for one load.
    select_type_takes_unfinished: float = 1  # "All of a type" mixes in unfinished buildings.
    missed_click_keeps_selection: float = 1


class Range(NamedTuple):
    low: float
    high: float
    whole: bool = False


_SWITCH, _SPEED = Range(0, 1, whole=True), Range(0.5, 8)
RANGES = {
    "shard_reach": Range(0.25, 10),
    "shard_delay": Range(0, 7, whole=True),
    "beacon_reach": Range(0.25, 4),
    **{name: _SPEED for name in Physics._fields if name.endswith("_speed")},
    "formation_limit": Range(0, 64),
    "enemy_scan_range": Range(0.25, 12),
    "help_delay": Range(0, 64, whole=True),
    "near_tie": Range(0, 12),
    "switch_margin": Range(0, 12),
    "slide": Range(0, 12),
    "extra_sight": Range(0, 12),
    "base_rallied": _SWITCH,
    "command_center_supply": Range(0, u.MAX_SUPPLY, whole=True),
    "command_center_cost": Range(0, 10_000, whole=True),
    "mining_loops": Range(1, 500, whole=True),
    "select_type_takes_unfinished": _SWITCH,
    "missed_click_keeps_selection": _SWITCH,
}

# The fights' open numbers, and the values that the evidence allows (docs/simulator.md).
PLAUSIBLE: dict[str, list[float]] = {
    "enemy_scan_range": [4.25, 5.25],
    "help_delay": [0, 2],
    "near_tie": [0, 0.8],
    "switch_margin": [0, 0.5],
    "slide": [2, 5],
    "extra_sight": [1, 2],
}

# Numbers that earlier releases had, with the values at which the simulator now has them fixed.
RETIRED = {
    "target_slack": 0,
    "splash_radius": u.SPLASH_RADIUS,
    "depot_supply": u.UNIT_TYPES[u.DEPOT].supply,
    **{
        f"{unit.name.lower()}_period": unit.period / u.LOOPS_PER_SECOND
        for unit in (u.UNIT_TYPES[kind] for kind in (u.MARINE, u.SCV, u.ZERGLING, u.ROACH))
    },
}

VERSIONS = {
    DEFAULT_VERSION: Physics(),
    "5.0.16": Physics(command_center_supply=13, command_center_cost=300),
}

# A game version, the path of a physics file, numbers by name, or None for the defaults.
type PhysicsLike = str | float | os.PathLike[str] | Mapping[str, Any] | Physics | None


def without_retired(stored: Mapping[str, Any]) -> dict[str, Any]:
    """For numbers that an earlier release stored. Warns of each that would have changed a game."""
    for name, value in stored.items():
        if name in RETIRED and value != RETIRED[name]:
            log.warning(f"{_retirement(name)} The stored {value} no longer applies.")
    return {name: value for name, value in stored.items() if name not in RETIRED}


def _retirement(name: str) -> str:
    return f"The simulator now has {name} fixed at {RETIRED[name]:g}."


def _checked(numbers: Mapping[str, Any]) -> dict[str, float]:
    for name, value in numbers.items():
        if name in RETIRED:
            raise UserError(f"{_retirement(name)} Leave it out.")
        if name not in RANGES:
            close = difflib.get_close_matches(str(name), RANGES, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"It has {', '.join(RANGES)}."
            raise UserError(f"The simulator has no number called {name!r}. {hint}")
        low, high, whole = RANGES[name]
        is_number = isinstance(value, int | float | np.integer | np.floating)
        if not (is_number and low <= value <= high) or (whole and value != int(value)):
            kind = "a whole number" if whole else "a number"
            raise UserError(f"{name} must be {kind} from {low:g} to {high:g}, not {value!r}.")
    return {name: float(value) for name, value in numbers.items()}


def _read_file(path: Path) -> dict[str, float]:
    if not os.path.exists(path):
        raise UserError(f"{path} is neither a game version ({', '.join(VERSIONS)}) nor a file.")
    table = read_toml(path, "physics")
    version = table.pop("format_version", None)
    if type(version) is not int or version < 1:
        raise UserError(
            f"{path} is not a physics file: it needs format_version = {FORMAT_VERSION}."
        )
    if version > FORMAT_VERSION:
        raise UserError(
            f"{path} is in physics format {version}, and this release reads up to"
            f" {FORMAT_VERSION}. Upgrade sc2-a2c."
        )
    try:
        return _checked(without_retired(table) if version == 1 else table)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def _named_numbers(given: PhysicsLike) -> dict[str, float]:
    if isinstance(given, Physics):
        return _checked(changed_numbers(given))
    if given is None or isinstance(given, Mapping):
        return _checked(given or {})
    # TOML and Python both read an unquoted 4.10 as the number 4.1.
    text = DEFAULT_VERSION if given == float(DEFAULT_VERSION) else str(given).strip()
    if text in VERSIONS:
        return changed_numbers(VERSIONS[text])
    return _read_file(Path(os.path.expanduser(text)))


def given_numbers(given: PhysicsLike) -> dict[str, float]:
    """The numbers that differ from the defaults, and any open number that is fixed by name."""
    named, usual = _named_numbers(given), Physics()._asdict()
    return {n: value for n, value in named.items() if value != usual[n] or n in PLAUSIBLE}


def load_physics(given: PhysicsLike) -> Physics:
    """Checks each number. Those left out keep their defaults."""
    return Physics(**given_numbers(given))


def physics_from(stored: Mapping[str, Any]) -> Physics:
    """The numbers in a stored run or replay, which may name some that have since been retired."""
    return load_physics(without_retired(stored))


def changed_numbers(physics: Physics) -> dict[str, float]:
    usual = Physics()._asdict()
    return {name: number for name, number in physics._asdict().items() if number != usual[name]}


def save_physics(path: Path | str, physics: PhysicsLike) -> None:
    """Writes what `given_numbers` finds. It replaces the file whole, or not at all."""
    path, numbers = Path(path), given_numbers(physics)
    table = {name: int(value) if RANGES[name].whole else value for name, value in numbers.items()}
    partial = path.parent / f".partial-{path.name}"
    try:
        partial.write_bytes(tomli_w.dumps({"format_version": FORMAT_VERSION} | table).encode())
        partial.replace(path)
    except OSError as error:
        if partial.is_file():
            partial.unlink()
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from error
