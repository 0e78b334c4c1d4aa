"""Settings as a TOML file that people can edit."""

from pathlib import Path
from typing import Any

import tomli_w

from common.config.options import Option
from common.config.settings import OPTIONS, Settings, parse_stored_settings
from common.storage import Format, write_text
from minigames.errors import UserError
from minigames.spec.toml_files import read_toml

FORMAT = Format("settings file", 2)
_VERSION = Option("", int, 1, 10**6)


def write_settings(path: Path, settings: Settings) -> None:
    lines = [tomli_w.dumps({"format_version": FORMAT.version})]
    # A table takes in every line after it, so it comes last.
    for name, value in sorted(vars(settings).items(), key=lambda item: isinstance(item[1], dict)):
        if value not in (None, {}, ""):
            lines.append(f"# {OPTIONS[name].help}\n{tomli_w.dumps({name: value})}")
    write_text(path, "\n".join(lines))


def read_settings(path: Path) -> dict[str, Any]:
    """The settings that the file names, checked."""
    values = read_toml(path, "settings")
    version = _VERSION.parse(f"{path}: format_version", values.pop("format_version", 1))
    FORMAT.check(FORMAT.stamp() | {"format_version": version}, path)
    try:
        return parse_stored_settings(values)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
