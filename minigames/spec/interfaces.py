"""The two interfaces: what a game shows its agent, and what an action is. See docs/environments.md.

In both, an action is a base choice followed by arguments, of which the first few are points.
"""

import abc
import difflib
import pkgutil
from collections.abc import Iterable
from numbers import Integral
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import spaces

from minigames import records
from minigames.errors import UserError
from minigames.records import MINIMAP_LAYERS, SCREEN_LAYERS, SIZE, Observation, names_of
from minigames.spec import functions as fn
from minigames.spec.action_tables import ANYONE, XY0, XY1, index_of
from minigames.spec.arguments import ARGUMENTS, READS, action_sizes
from minigames.spec.maps import Map
from minigames.units import KIND_OF_TYPE_ID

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


class _Fields(NamedTuple):
    name: str = "table"
    screen: int = SIZE
    minimap: int = SIZE
    screen_layers: tuple[str, ...] = ()
    minimap_layers: tuple[str, ...] = ()
    feature_units: bool = False  # pysc2's own table, with all of its columns.


def _box(low: int, high: int, shape: tuple[int, ...], dtype: Any) -> spaces.Space:
    return spaces.Box(low, high, shape, dtype)


def _largest(spec: Map) -> int:
    """A bound for the int32 parts. A variation's score, minerals and tags can grow much larger."""
    return 2**31 - 1 if spec.variation else 1_000_000


class Interface(_Fields, abc.ABC):
    """Make one with `table_interface` or `pysc2_interface`."""

    # The keys of an observation's parts.
    mask_key: ClassVar[str]  # 1 for each base choice that is available.
    screen_key: ClassVar[str]
    minimap_key: ClassVar[str]
    units_key: ClassVar[str]
    clock_key: ClassVar[str]  # Its first column is the game loop.
    unit_record: ClassVar[np.dtype]
    player_columns: ClassVar[tuple[str, ...]]

    choice_noun: ClassVar[str]  # What messages call a base choice.
    argument_names: ClassVar[tuple[str, ...]]
    used_key: ClassVar[str]  # In a step's info: which arguments its call read.
    _highest_pixels: ClassVar[tuple[int, int]]  # In the screen's and the minimap's layers.

    @property
    @abc.abstractmethod
    def point_sides(self) -> dict[str, int]:
        """For each argument that is a point, `side * y + x`, the side of its grid."""

    @abc.abstractmethod
    def choices(self, spec: Map) -> dict[int, str]:
        """The names of the base choices that can ever be available."""

    @abc.abstractmethod
    def no_op(self, spec: Map) -> int:
        """The base choice that does nothing."""

    @abc.abstractmethod
    def action_sizes(self, spec: Map) -> list[int]:
        """How many values the base choice and each argument can take."""

    @abc.abstractmethod
    def reads(self, spec: Map) -> np.ndarray:
        """bool [base choice, argument]: whether the choice has that argument."""

    def arguments_used(
        self, spec: Map, observation: Observation, actions: np.ndarray
    ) -> np.ndarray:
        """bool [B, argument]: what these available actions [B, ...] would read if taken now."""
        return self.reads(spec)[actions[:, 0]]

    @abc.abstractmethod
    def kinds_of(self, units: np.ndarray) -> np.ndarray:
        """The kind of each `unit_record`."""

    @abc.abstractmethod
    def controller(self, spec: Map, games: int) -> Any:
        """What turns a batch's actions into calls, and its frames into observations."""

    def action_space(self, spec: Map) -> spaces.MultiDiscrete:
        return spaces.MultiDiscrete(self.action_sizes(spec))

    def observation_space(self, spec: Map) -> spaces.Dict:
        parts = self._spaces_without_layers(spec)
        for key, layers, side, high in (
            (self.screen_key, self.screen_layers, self.screen, self._highest_pixels[0]),
            (self.minimap_key, self.minimap_layers, self.minimap, self._highest_pixels[1]),
        ):
            if layers:
                parts[key] = _box(0, high, (len(layers), side, side), np.int16)
        return spaces.Dict(parts)

    @abc.abstractmethod
    def _spaces_without_layers(self, spec: Map) -> dict[str, spaces.Space]: ...


class TableInterface(Interface):
    """An action is one of the map's base actions and two targets."""

    mask_key, screen_key, minimap_key = "available", "screen", "minimap"
    units_key, clock_key = "units", "player"
    unit_record, player_columns = records.SEEN, names_of(records.PLAYER)
    choice_noun, argument_names, used_key = "base action", ("xy0", "xy1"), "targets_used"
    _highest_pixels = 2000, 4

    @property
    def point_sides(self) -> dict[str, int]:
        return dict.fromkeys(self.argument_names, SIZE)

    def choices(self, spec: Map) -> dict[int, str]:
        return {base: action.name for base, action in enumerate(spec.rows)}

    def no_op(self, spec: Map) -> int:
        return index_of(spec.rows, ANYONE, fn.NO_OP)

    def action_sizes(self, spec: Map) -> list[int]:
        return [len(spec.rows), SIZE * SIZE, SIZE * SIZE]

    def reads(self, spec: Map) -> np.ndarray:
        return np.array([[action.targets] for action in spec.rows]) & [XY0, XY1] > 0

    def arguments_used(
        self, spec: Map, observation: Observation, actions: np.ndarray
    ) -> np.ndarray:
        only_selects = np.take_along_axis(observation["selects"], actions[:, :1], 1)
        return super().arguments_used(spec, observation, actions) & (only_selects == 0)

    def kinds_of(self, units: np.ndarray) -> np.ndarray:
        return units["kind"]

    def controller(self, spec: Map, games: int) -> Any:
        # The controller is looked up by name, since importing it loads Numba.
        return pkgutil.resolve_name("minigames.control.controller:Controller")(spec, games)

    def _spaces_without_layers(self, spec: Map) -> dict[str, spaces.Space]:
        parts: dict[str, spaces.Space] = {
            "units": _box(-SIZE, 10_000, (spec.listed, len(names_of(self.unit_record))), np.int16),
            "player": _box(-_largest(spec), _largest(spec), (len(self.player_columns),), np.int32),
            "last_order": _box(-1, _largest(spec), (len(names_of(records.LAST_ORDER)),), np.int32),
            "available": spaces.MultiBinary(len(spec.rows)),
            "selects": spaces.MultiBinary(len(spec.rows)),
        }
        if spec.tracks_marines:
            parts["marines"] = _box(
                0, SIZE, (2, len(names_of(records.MARINE_ESTIMATE))), np.float32
            )
        if spec.fog:
            parts["leads"] = _box(0, 2, (SIZE, SIZE), np.int8)
        return parts


class Pysc2Interface(Interface):
    """An action is a pysc2 function and a value for each of pysc2's arguments."""

    mask_key, screen_key, minimap_key = "available_actions", "feature_screen", "feature_minimap"
    units_key, clock_key = "feature_units", "game_loop"
    unit_record, player_columns = records.FEATURE_UNIT, PYSC2_PLAYER
    choice_noun, argument_names, used_key = "function", ARGUMENTS, "arguments_used"
    _highest_pixels = 10_000, 10_000

    @property
    def point_sides(self) -> dict[str, int]:
        return {"screen": self.screen, "minimap": self.minimap, "screen2": self.screen}

    def choices(self, spec: Map) -> dict[int, str]:
        return dict(sorted(fn.NAMES.items()))

    def no_op(self, spec: Map) -> int:
        return fn.NO_OP

    def action_sizes(self, spec: Map) -> list[int]:
        return action_sizes(self)

    def reads(self, spec: Map) -> np.ndarray:
        return READS

    def kinds_of(self, units: np.ndarray) -> np.ndarray:
        return KIND_OF_TYPE_ID.take(units["unit_type"], mode="clip")

    def controller(self, spec: Map, games: int) -> Any:
        return pkgutil.resolve_name("minigames.control.passthrough:Passthrough")(self, games)

    def _spaces_without_layers(self, spec: Map) -> dict[str, spaces.Space]:
        parts = {
            "player": _box(0, _largest(spec), (len(self.player_columns),), np.int32),
            "available_actions": spaces.MultiBinary(len(fn.BIT)),
            "last_actions": _box(0, len(fn.BIT) - 1, (1,), np.int32),
            "game_loop": _box(0, _largest(spec), (1,), np.int32),
        }
        if self.feature_units:
            shape = spec.capacity, len(names_of(self.unit_record))
            parts["feature_units"] = _box(-self.screen, _largest(spec), shape, np.int32)
        return parts


def table_interface(fog: bool, layers: bool = False) -> Interface:
    """Under fog, an observation always has the minimap."""
    return TableInterface(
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
        if not isinstance(layer, str) or layer not in known:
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
    if not isinstance(feature_units, bool | np.bool_):
        raise UserError(f"feature_units must be True or False, not {feature_units!r}.")
    return Pysc2Interface(
        "pysc2",
        screen,
        minimap,
        _layers("screen_layers", screen_layers, SCREEN_SCALES),
        _layers("minimap_layers", minimap_layers, MINIMAP_SCALES),
        bool(feature_units),
    )
