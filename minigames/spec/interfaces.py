"""The two interfaces: what a game shows its agent, and at what size. See docs/environments.md."""

import difflib
from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

from minigames.errors import UserError
from minigames.records import MINIMAP_LAYERS, SCREEN_LAYERS, SIZE

INTERFACES = ("table", "pysc2")
SMALLEST, LARGEST = 16, 128  # Pixels along a side.

# pysc2's layers in its order, each with one more than its largest value.
# fmt: off
SCREEN_SCALES = dict(
    height_map=256, visibility_map=4, creep=2, power=2, player_id=17, player_relative=5,
    unit_type=2000, selected=2, unit_hit_points=10_001, unit_hit_points_ratio=256,
    unit_energy=1000, unit_energy_ratio=256, unit_shields=1000, unit_shields_ratio=256,
    unit_density=256, unit_density_aa=256, effects=16, hallucinations=2, cloaked=2, blip=2,
    buffs=400, buff_duration=256, active=2, build_progress=256, pathable=2, buildable=2,
    placeholder=2,
)
MINIMAP_SCALES = dict(
    height_map=256, visibility_map=4, creep=2, camera=2, player_id=17, player_relative=5,
    selected=2, unit_type=2000, alerts=2, pathable=2, buildable=2,
)
# Those that vary on these maps. The simulator leaves the others blank.
VARYING_SCREEN = (
    "visibility_map", "player_id", "player_relative", "unit_type", "selected", "unit_hit_points",
    "unit_hit_points_ratio", "unit_density", "unit_density_aa", "active", "build_progress",
    "pathable", "buildable",
)
VARYING_MINIMAP = (
    "visibility_map", "camera", "player_id", "player_relative", "selected", "pathable", "buildable",
)
PYSC2_PLAYER = (
    "player_id", "minerals", "vespene", "food_used", "food_cap", "food_army", "food_workers",
    "idle_worker_count", "army_count", "warp_gate_count", "larva_count",
)
# fmt: on


class Interface(NamedTuple):
    name: str = "table"
    screen: int = SIZE
    minimap: int = SIZE
    screen_layers: tuple[str, ...] = ()
    minimap_layers: tuple[str, ...] = ()
    feature_units: bool = False  # pysc2's own table, with all of its columns.


def table_interface(fog: bool, layers: bool = False) -> Interface:
    """Under fog, an observation always has the minimap."""
    return Interface(
        screen_layers=SCREEN_LAYERS if layers else (),
        minimap_layers=MINIMAP_LAYERS if layers or fog else (),
    )


def _size(name: str, value: Any) -> int:
    if not isinstance(value, Integral) or not SMALLEST <= int(value) <= LARGEST:
        raise UserError(
            f"{name} must be a whole number from {SMALLEST} to {LARGEST}, not {value!r}."
        )
    return int(value)


def _layers(name: str, wanted: Iterable[str], known: dict[str, int]) -> tuple[str, ...]:
    if isinstance(wanted, str):
        wanted = known if wanted == "all" else [wanted]
    if not isinstance(wanted, Iterable):
        raise UserError(f'{name} must be a list of names or "all", not {wanted!r}.')
    layers = tuple(wanted)
    for layer in layers:
        if layer not in known:
            close = difflib.get_close_matches(str(layer), known, n=1)
            hint = f"Did you mean {close[0]}?" if close else f"It has {', '.join(known)}."
            raise UserError(f"{name}: pysc2 has no such layer as {layer!r}. {hint}")
        if layers.count(layer) > 1:
            raise UserError(f"{name} names {layer} twice.")
    return layers


def pysc2_interface(
    screen: int = SIZE,
    minimap: int | None = None,
    screen_layers: Iterable[str] = VARYING_SCREEN,
    minimap_layers: Iterable[str] = VARYING_MINIMAP,
    feature_units: bool = False,
) -> Interface:
    """The minimap is by default as large as the screen."""
    screen = _size("screen", screen)
    minimap = screen if minimap is None else _size("minimap", minimap)
    return Interface(
        "pysc2",
        screen,
        minimap,
        _layers("screen_layers", screen_layers, SCREEN_SCALES),
        _layers("minimap_layers", minimap_layers, MINIMAP_SCALES),
        bool(feature_units),
    )
