"""What crosses the borders of this package: calls, frames and observations."""

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

if TYPE_CHECKING:
    from minigames.spec.interfaces import Interface

type Record = Any  # One element of a structured array, whose fields are attributes.
type Observation = dict[str, np.ndarray]  # See docs/environments.md.
type Arrays = dict[str, np.ndarray]  # Saved state.

SIZE = 32  # Pixels along each side of the screen and the minimap, in the table interface.


def record(**fields: Any) -> np.dtype:
    """A record type. Compiled code reads fields as attributes; so does Python, via np.recarray."""
    return np.dtype(list(fields.items()), align=True)


def _columns(kind: str, names: str) -> np.dtype:
    return record(**dict.fromkeys(names.split(), kind))


def names_of(columns: np.dtype) -> tuple[str, ...]:
    return columns.names or ()


def as_bytes(array: np.ndarray) -> np.ndarray:
    """A view [B, bytes] of an array [B, ...]. It copies faster than records, and saves as is."""
    return array.reshape(len(array), -1).view(np.uint8)


def rows_of(table: np.ndarray, columns: np.dtype) -> np.ndarray:
    """Views a plain array [..., column] as records [...], without copying."""
    return table.view(columns)[..., 0]


def copies_of(parts: Arrays) -> Arrays:
    """Leaves out those that are empty."""
    return {name: part.copy() for name, part in parts.items() if part.size}


def plain(records: np.ndarray) -> np.ndarray:
    """The inverse of `rows_of`."""
    return records[..., None].view(records.dtype[0])


# One pysc2 function call. `mode` is its first argument; `index` a control group or panel slot.
CALL = _columns("i4", "function mode index x y x2 y2")


class Call(NamedTuple):
    """A CALL in Python, whose fields default to 0. `place` is its `index`."""

    function: int
    mode: int = 0
    place: int = 0
    x: int = 0
    y: int = 0
    x2: int = 0
    y2: int = 0


# One of pysc2's `feature_units`. `kind` stands for the type id; 0 marks an unused row.
SEEN = _columns("i2", "kind x y health selected cooldown orders progress harvesters task")
NO_TASK, GATHERING, BUILDING = range(3)  # `task`: what its first order is.

# pysc2's numbers about the player. The camera is in world cells from the map's top left.
PLAYER = _columns(
    "i4",
    "loop score unit_count minerals gas supply_used supply_cap army workers idle_workers"
    " camera_x camera_y",
)

# `available` is a function set. `last_function` is the step's call if the game took it, or else
# a no-op. A `broken` game crashed, and the rest of its frame is stale.
STATUS = record(
    available="i8", reward="i4", last_function="i2", army_supply="i2", ended="?", broken="?"
)

# pysc2's `feature_units`, whole.
FEATURE_UNIT = _columns(
    "i4",
    "unit_type alliance health shield energy cargo_space_taken build_progress health_ratio"
    " shield_ratio energy_ratio display_type owner x y facing radius cloak is_selected is_blip"
    " is_powered mineral_contents vespene_contents cargo_space_max assigned_harvesters"
    " ideal_harvesters weapon_cooldown order_length order_id_0 order_id_1 tag hallucination"
    " buff_id_0 buff_id_1 addon_unit_type active is_on_screen order_progress_0 order_progress_1"
    " order_id_2 order_id_3 is_in_cargo buff_duration_remain buff_duration_max"
    " attack_upgrade_level armor_upgrade_level shield_upgrade_level",
)

# The controller's estimate of one marine, in fractions of a pixel, and the orders that it gave.
# Those are `stale` if new units have appeared since.
MARINE_ESTIMATE = _columns("f4", "x y last_x last_y selected orders stale x0 y0 x1 y1")

# The latest command that the controller gave, and the steps since.
LAST_ORDER = _columns("i4", "base x y age")

# A unit as a spectator sees it, in the world. Never shown to an agent. `orders` counts which of
# the next two destinations there are; `victim` is the tag of the unit that it is firing at.
SCENE = _columns(
    "f4", "tag kind x y facing health progress selected cooldown victim orders x0 y0 x1 y1"
)

SCREEN_LAYERS = (
    "visibility_map",
    "player_relative",
    "unit_type",
    "selected",
    "unit_hit_points_ratio",
    "unit_density",
)
MINIMAP_LAYERS = ("visibility_map", "player_relative", "selected", "camera")


class Frames(NamedTuple):
    """The latest frame of each game in a batch. Parts that nobody asked for have length 0."""

    status: np.ndarray  # STATUS [B]
    player: np.ndarray  # PLAYER [B]
    units: np.ndarray  # SEEN [B, capacity], the first `unit_count` in any order
    screen: np.ndarray  # int16 [B, layer, y, x]
    minimap: np.ndarray  # int16 [B, layer, y, x]
    feature_units: np.ndarray  # FEATURE_UNIT [B, capacity], padded with zeros

    @classmethod
    def empty(cls, games: int, capacity: int, interface: Interface) -> Frames:
        screen, minimap = interface.screen, interface.minimap
        return cls(
            np.zeros(games, STATUS),
            np.zeros(games, PLAYER),
            np.zeros((games, capacity), SEEN),
            np.zeros((games, len(interface.screen_layers), screen, screen), np.int16),
            np.zeros((games, len(interface.minimap_layers), minimap, minimap), np.int16),
            np.zeros((games, capacity * interface.feature_units), FEATURE_UNIT),
        )


class Backend(Protocol):
    """A batch of games. Each method leaves its result in `frames`."""

    frames: Frames
    label: str  # How a score from these games is to be described.

    def start(self, which: np.ndarray, seeds: np.ndarray) -> None:
        """Starts an episode in each game marked in `which` [B], with its entry of `seeds` [B]."""

    def step(self, calls: np.ndarray) -> None:
        """Makes one CALL in each game, then lets `step_mul` loops pass."""

    def scene(self, game: int) -> np.ndarray:
        """SCENE [n]: the units that the player can see in one game, for replays."""

    def state(self) -> Arrays:
        """The games in progress, or nothing if they cannot be saved."""

    def restore(self, state: Arrays) -> None: ...

    def close(self) -> None: ...
