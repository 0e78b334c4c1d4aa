"""Settings as a TOML file that people can edit."""

import json
import tomllib
from pathlib import Path
from typing import Any

from common.config.settings import OPTIONS, Option, Settings, parse_settings
from common.storage import Format, write_text
from minigames.errors import UserError

FORMAT = Format("settings file", 1, 2**20)
_VERSION = Option("", int, 1, 10**6)


def write_settings(path: Path, settings: Settings) -> None:
    lines = [f"format_version = {FORMAT.version}\n"]
    for name, value in vars(settings).items():
        if value is not None:
            lines.append(f"# {OPTIONS[name].help}\n{name} = {json.dumps(value)}\n")
    write_text(path, "\n".join(lines))


def read_settings(path: Path) -> dict[str, Any]:
    """The settings that the file names, checked."""
    with path.open("rb") as file:
        data = file.read(FORMAT.max_bytes + 1)
    if len(data) > FORMAT.max_bytes:
        raise UserError(f"{path} is over 1 MB, the limit for a settings file.")
    try:
        values = tomllib.loads(data.decode(json.detect_encoding(data), errors="replace"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not a TOML settings file: {error}.") from error
    version = _VERSION.parse(f"{path}: format_version", values.pop("format_version", 1))
    FORMAT.check(FORMAT.stamp() | {"format_version": version}, path)
    try:
        return parse_settings(values)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
