"""Our packages have everyday names, so a user's own file can stand in the way of one."""

import importlib.util
from pathlib import Path

_PACKAGES = ("common", "minigames", "scripted", "viewer")


def check() -> None:
    root = Path(__file__).resolve().parents[1]
    for name in _PACKAGES:
        spec = importlib.util.find_spec(name)
        found = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
        if found and Path(found).resolve() != (root / name).resolve():
            raise ImportError(f"{found} hides sc2-a2c's own `{name}` package. Rename or move it.")
