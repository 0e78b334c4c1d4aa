"""Settings as a TOML file that people can edit."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from common.config.options import Option, Sweep, values_of
from common.config.settings import OPTIONS, Settings, parse_stored_settings
from common.config.user_code import Stored, is_code
from common.storage import Format, write_text
from minigames.errors import UserError
from minigames.spec.toml_files import read_toml

FORMAT = Format("settings file", 2)
_VERSION = Option("", int, 1, 10**6)


def write_settings(path: Path, settings: Settings) -> None:
    lines = [tomli_w.dumps({"format_version": FORMAT.version})]
    # A table takes in every line after it, so it comes last.
    for name, value in sorted(vars(settings).items(), key=lambda item: isinstance(item[1], dict)):
        if value not in (None, {}, "", ()):
            lines.append(f"# {OPTIONS[name].help}\n{tomli_w.dumps({name: value})}")
    write_text(path, "\n".join(lines))


def _read_table(path: Path) -> dict[str, Any]:
    values = read_toml(path, "settings")
    version = _VERSION.parse(f"{path}: format_version", values.pop("format_version", 1))
    FORMAT.check(FORMAT.stamp() | {"format_version": version}, path)
    return values


def read_settings(path: Path) -> dict[str, Any]:
    """The settings that one run's file names, checked."""
    values = _read_table(path)
    try:
        return parse_stored_settings(values)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def read_config(path: Path) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """The settings and the arms of a file for --config, in which a list makes a sweep."""
    values = _read_table(path)
    try:
        if not values:
            raise UserError("it has no settings in it.")
        arms = parse_arms(values.pop("arms", {}))
        if isinstance(maps := values.get("map"), list) and maps:
            values.pop("map")
            return parse_with_lists(values) | {"map": ",".join(map(str, maps))}, arms
        return parse_with_lists(values), arms
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def parse_with_lists(values: Mapping[str, Any]) -> dict[str, Any]:
    """Like `parse_stored_settings`, but a list becomes a `Sweep`."""
    lists = {
        name: OPTIONS[name].parse_each(name, value)
        for name, value in values.items()
        if name in OPTIONS and OPTIONS[name].can_sweep and isinstance(value, list)
    }
    parsed = parse_stored_settings({n: value for n, value in values.items() if n not in lists})
    for name, value in lists.items():
        marked = Sweep(Stored(item) if is_code(item) else item for item in values_of(value))
        parsed[name] = marked if marked[1:] else marked[0]
    return {name: parsed[name] for name in values} | parsed


def parse_arms(tables: Any) -> dict[str, dict[str, Any]]:
    """An arm is a named set of settings. Its name begins its runs' folders' names."""
    if not isinstance(tables, dict) or not all(isinstance(arm, dict) for arm in tables.values()):
        raise UserError("each arm needs a table of its own, which begins with [arms.NAME].")
    arms = {}
    for name, table in tables.items():
        if not re.fullmatch(r"\w[\w .=+-]{0,59}(?<![ .])", name):
            raise UserError(
                f"{name!r} cannot name an arm's folder. Use up to 60 letters, digits and dashes."
            )
        try:
            arms[name] = parse_with_lists(table)
        except UserError as error:
            raise UserError(f"arm {name}: {error}") from error
    return arms
