"""Reads the TOML files that people edit."""

import json
import tomllib
from pathlib import Path
from typing import Any

from minigames.errors import UserError

MAX_BYTES = 2**20


def read_toml(path: Path, kind: str) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}.") from error
    if len(data) > MAX_BYTES:
        raise UserError(f"{path} is over 1 MB, the limit for a {kind} file.")
    try:
        return tomllib.loads(data.decode(json.detect_encoding(data), errors="replace"))
    except (ValueError, RecursionError) as error:
        hint = ' Words need "straight quotes".' * str(error).startswith("Invalid value")
        raise UserError(f"{path} is not a TOML {kind} file: {error}.{hint}") from error
