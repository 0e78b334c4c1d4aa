"""Variations of a map: checking their parameters, and reading their files. See docs/variations.md.

A parameter is a number, a range [low, high] to draw from for each episode, an area, or a list of
places.
"""

import dataclasses
import difflib
import math
import os
import re
import zlib
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from minigames.errors import UserError
from minigames.spec import physics
from minigames.spec.effects import check_effects
from minigames.spec.maps import MAPS, Map, find_map
from minigames.spec.physics import Range
from minigames.spec.setups import AREAS, ENEMIES, LIMITS, PLACES, SETUPS
from minigames.spec.toml_files import read_toml
from minigames.units import LOOPS_PER_SECOND

FORMAT_VERSION = 2  # Version 1 had no places, and allowed parameters that changed nothing.
PARAMETER_LIMITS = {"seconds": Range(1, 3600), **LIMITS, **physics.RANGES}
_BEACON_DIAGONAL = 10  # Twice the distance that a new beacon keeps from the marine.
_NUMBER = r"[-+]?\d[\d_]*(?:\.\d+)?"
_SPAN = re.compile(rf"({_NUMBER})\s*(?:-|\u2013|\.\.|to|,\s)\s*({_NUMBER})")
_AMBIGUOUS = re.compile(r"\d,\d")  # The comma may mark thousands, decimals or a range.
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.000")


def _number(name: str, value: Any, limits: Range) -> float:
    low, high, is_integer = limits
    if isinstance(value, str) and (_AMBIGUOUS.search(value) or _THOUSANDS.fullmatch(value.strip())):
        raise UserError(
            f"{name} cannot be {value!r}, which can be read in several ways. Write a number as"
            " 1500 or 2.5, and a range as [2, 5]."
        )
    is_number = isinstance(value, Real | str) and (not isinstance(value, bool) or high == 1)
    try:
        number = float(value) if is_number else math.nan
    except ValueError, OverflowError:
        number = math.nan
    if not low <= number <= high or (is_integer and not number.is_integer()):
        kind = "a whole number" if is_integer else "a number"
        raise UserError(f"{name} must be {kind} from {low:g} to {high:g}, not {value!r}.")
    return int(number) if number.is_integer() else number


def _number_or_range(name: str, value: Any) -> Any:
    if isinstance(value, str) and (span := _SPAN.fullmatch(value.strip())):
        value = span.groups()
    if not isinstance(value, list | tuple):
        return _number(name, value, PARAMETER_LIMITS[name])
    ends = [_number(name, end, PARAMETER_LIMITS[name]) for end in value[:3]]
    if len(ends) != 2 or ends[0] > ends[1]:
        raise UserError(f"A range for {name} is [low, high], not {list(value)!r}.")
    return ends if ends[0] < ends[1] else ends[0]


def _area(name: str, value: Any, spec: Map) -> list[float]:
    left, bottom, right, top = spec.playable
    if not isinstance(value, list | tuple) or len(value) != 4:
        raise UserError(f"{name} must be [left, bottom, right, top], not {value!r}.")
    sides = zip(value, [Range(left, right), Range(bottom, top)] * 2, strict=True)
    area = [_number(f"Each side of {name} lies in the playable area, so it", *s) for s in sides]
    if area[0] > area[2] or area[1] > area[3]:
        raise UserError(f"{name} must be [left, bottom, right, top], and y points up.")
    return area


def _places(name: str, value: Any, spec: Map) -> list[list[float]]:
    value = value.tolist() if isinstance(value, np.ndarray) else value
    is_list = isinstance(value, list | tuple)
    if not is_list or not all(isinstance(xy, list | tuple) and len(xy) == 2 for xy in value):
        raise UserError(f"{name} must be a list of places, such as [[30, 25], [35, 25]].")
    fewest, most, _ = LIMITS.get(PLACES[name], Range(1, 1))
    if not max(fewest, 1) <= len(value) <= most:
        raise UserError(f"{name} has {len(value)} places. It needs one, and takes at most {most}.")
    left, bottom, right, top = spec.playable
    label = f"Each place in {name} lies in the playable area, so its"
    return [
        [_number(f"{label} x", x, Range(left, right)), _number(f"{label} y", y, Range(bottom, top))]
        for x, y in value
    ]


def _counts_of_places(checked: Mapping[str, Any]) -> dict[str, int]:
    counts = {}
    for name, count in PLACES.items():
        if name in checked and count in LIMITS:
            counts[count] = len(checked[name])
            if checked.get(count, counts[count]) != counts[count]:
                raise UserError(f"{name} has {counts[count]} places, but {count} says otherwise.")
    return counts


def is_range(name: str, value: Any) -> bool:
    return name in PARAMETER_LIMITS and isinstance(value, list)


def ends(value: Any) -> tuple[Any, Any]:
    """The least and the most that a parameter can be."""
    return (value[0], value[1]) if isinstance(value, list | tuple) else (value, value)


def drawn_values(variation: Mapping[str, Any], seed: int) -> dict[str, float]:
    """What an episode draws from each range. Each has its own RNG, so none disturbs another."""
    drawn: dict[str, float] = {}
    for name, value in variation.items():
        if is_range(name, value):
            (low, high), rng = value, np.random.default_rng([seed, zlib.crc32(name.encode())])
            is_integer = PARAMETER_LIMITS[name].whole
            drawn[name] = int(rng.integers(low, high + 1)) if is_integer else rng.uniform(low, high)
    return drawn


def _check_spawns(setup: Mapping[str, Any]) -> None:
    if "shard_area" in setup:
        left, bottom, right, top = setup["shard_area"]
        room, shards = int(right - left + 1) * int(top - bottom + 1), ends(setup["shards"])[1]
        if shards > room:
            raise UserError(f"shard_area has room for {room} shards, a cell apart, not {shards}.")
    if "beacon_area" in setup:
        left, bottom, right, top = setup["beacon_area"]
        if math.hypot(right - left, top - bottom) < _BEACON_DIAGONAL:
            raise UserError(
                f"beacon_area needs a diagonal of {_BEACON_DIAGONAL} cells, or the next beacon"
                " cannot keep clear of the marine."
            )
    if "roaches" in setup and not sum(ends(setup[name])[0] for name in ENEMIES):
        raise UserError("Every wave needs an enemy: roaches, banelings or zerglings.")


def _flat(table: Mapping[str, Any]) -> dict[str, Any]:
    """Names in any case, under any [headings]."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        name = re.sub(r"[- ]", "_", str(key).strip().lower())
        for inner, part in (_flat(value) if isinstance(value, Mapping) else {name: value}).items():
            if inner in flat:
                raise UserError(f"{inner} is given twice.")
            flat[inner] = part
    return flat


def _checked(spec: Map, parameters: Mapping[str, Any]) -> dict[str, Any]:
    setup, checked = SETUPS.get(spec.name, {}), dict[str, Any]()
    counts = {*setup, "beacons"} if "beacon_area" in setup else setup
    known = ["seconds", *setup, *(name for name, count in PLACES.items() if count in counts)]
    for name, value in _flat(parameters).items():
        if name not in known and name not in physics.RANGES:
            close = difflib.get_close_matches(name, [*known, *physics.RANGES], n=1, cutoff=0.75)
            hint = f"Did you mean {close[0]}?" if close else f"It has {', '.join(known)}."
            raise UserError(f"{spec.name} has no parameter {name!r}. {hint}")
        if name in PARAMETER_LIMITS:
            checked[name] = _number_or_range(name, value)
        else:
            checked[name] = (_area if name in AREAS else _places)(name, value, spec)
    checked |= _counts_of_places(checked)
    _check_spawns(setup | checked)
    return dict(sorted(checked.items()))


def _units(setup: Mapping[str, Any]) -> int:
    """The most that a map begins with. The shards' table always tracks two marines."""
    most = {name: ends(setup.get(name, 0))[1] for name in ("marines", "shards", *ENEMIES)}
    return sum(most.values()) + (most["marines"] == 1 and most["shards"] > 0)


def vary(base: Map, parameters: Mapping[str, Any]) -> Map:
    """The map with these parameters on top of any that it has. With none, the map itself.

    They may be a stored run's, so this passes over numbers that the simulator has retired.
    """
    parameters = physics.without_retired(_flat(parameters))
    if not parameters:
        return base
    usual = MAPS[base.name]
    variation = _checked(usual, dict(base.variation) | parameters)
    setup = SETUPS.get(usual.name, {})
    more = _units(setup | variation) - _units(setup)
    more = more if usual.tracks_marines else max(more, 0)
    seconds = ends(variation.get("seconds", usual.loops / LOOPS_PER_SECOND))[1]
    return dataclasses.replace(
        usual,
        variation=variation,
        published=None,
        capacity=min(usual.capacity + more, 256),
        listed=usual.listed + more,
        loops=round(seconds * LOOPS_PER_SECOND),
    )


def from_table(table: Mapping[str, Any], default_base: Map | None = None) -> Map:
    parameters = _flat(table)
    version = parameters.pop("format_version", FORMAT_VERSION)
    version = _number("format_version", version, Range(1, 10**6, whole=True))
    if version > FORMAT_VERSION:
        raise UserError(f"It is in variation format {version}. Upgrade sc2-a2c.")
    if "base" not in parameters and not default_base:
        raise UserError('It needs a line such as base = "CollectMineralShards".')
    base = find_map(str(parameters.pop("base"))) if "base" in parameters else default_base
    assert base
    if default_base and base.name != default_base.name:
        raise UserError(f"It is a variation of {base.name}, not of {default_base.name}.")
    spec = vary(base, parameters)
    if version > 1:
        check_effects(spec, parameters)
    return spec


def read_variation(path: Path, default_base: Map | None = None) -> Map:
    table = read_toml(path.expanduser(), "variation")
    try:
        table = _flat(table)
        if "format_version" not in table:  # It may be older than a number's retirement.
            table = physics.without_retired(table)
        return from_table(table, default_base)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def is_file_name(name: str) -> bool:
    name = name.strip()
    return name.lower().endswith((".toml", ".txt")) or ("." in name and os.path.isfile(name))


def open_map(name: str | os.PathLike[str] | Map) -> Map:
    """A map by name, or the variation in a file."""
    if isinstance(name, Map):
        return name
    text = str(name).strip()
    in_file = is_file_name(text) and not text.lower().endswith(".sc2map")
    return read_variation(Path(text)) if in_file else find_map(text)


def find_maps(names: str) -> list[str]:
    """The maps and variations' files in a list such as "MoveToBeacon, mine.toml", or in "all"."""
    if names.strip().lower() == "all":
        return list(MAPS)
    listed = [name.strip() for name in names.split(",") if name.strip()]
    if not listed or (is_file_name(names) and os.path.isfile(names.strip())):
        listed = [names.strip()]
    found = [(name, open_map(name)) for name in listed]
    return list(dict.fromkeys(name if spec.variation else spec.name for name, spec in found))
