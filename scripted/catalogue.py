"""The built-in scripts, by name. Importing this compiles nothing."""

import importlib
from types import ModuleType

from minigames.errors import UserError

# A name is that of a module in this folder. The first script of each map is its default.
SCRIPTS = {
    "MoveToBeacon": ("beacon",),
    "CollectMineralShards": ("shards",),
    "FindAndDefeatZerglings": ("find",),
    "DefeatRoaches": ("roaches",),
    "DefeatZerglingsAndBanelings": ("banelings",),
    "CollectMineralsAndGas": ("minerals",),
    "BuildMarines": ("marines",),
}


def script_name(map_name: str, name: str | None = None) -> str:
    """A map's script of that name, or its default."""
    names, name = SCRIPTS.get(map_name), name and name.lower()
    if not names:
        raise UserError(f"{map_name} has no script.")
    if name and name not in names:
        known = ", ".join(names)
        raise UserError(f"{map_name} has no script {name!r}. It has {known}, or give FILE.py:Name.")
    return name or names[0]


def load_script(map_name: str, name: str | None = None) -> ModuleType:
    return importlib.import_module(f"scripted.{script_name(map_name, name)}")
