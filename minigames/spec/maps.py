"""The minigames: their geometry and timers (from the map files), and published scores."""

import dataclasses
import difflib
from typing import Any, NamedTuple

from minigames import units as u
from minigames.errors import UserError
from minigames.spec import action_tables as tables


class Published(NamedTuple):
    """Mean scores in the real game, from Vinyals et al. 2017 (arXiv 1708.04782)."""

    random: int
    fullyconv: int
    human: int
    grandmaster: int


@dataclasses.dataclass(frozen=True)
class Map:
    name: str
    rules: str  # Its module in minigames.sim.rules.
    rows: tuple[tables.BaseAction, ...]
    published: Published | None  # A variation has none.
    kinds: tuple[int, ...]  # Of the units that it can have.
    capacity: int  # The most units that exist at once.
    listed: int  # The most units that an observation lists.
    loops: int = 1920
    playable: tuple[float, float, float, float] = (22, 20, 44, 36)  # Left, bottom, right, top.
    camera: tuple[float, float] = (33, 25)
    fog: bool = False  # With fog the camera is free, and observations always have a minimap.
    variation: dict[str, Any] = dataclasses.field(default_factory=dict, hash=False)

    @property
    def tracks_marines(self) -> bool:
        return any(row.who == tables.MARINE_0 for row in self.rows)

    @property
    def seen_as(self) -> list[int]:
        """By kind. Scripts and networks take an enemy that a variation adds for the map's own."""
        enemies = [kind for kind in self.kinds if u.UNIT_TYPES[kind].alliance == u.ENEMY]
        return [
            min(max(kind, min(enemies)), max(enemies))
            if enemies and unit_type.alliance == u.ENEMY
            else kind
            for kind, unit_type in enumerate(u.UNIT_TYPES)
        ]

    def steps(self, step_mul: int) -> int:
        """The length of an episode that runs to the timer."""
        return -(-self.loops // step_mul)


_BASE: dict[str, Any] = dict(playable=(19.936, 18.998, 45.936, 36.998), camera=(32.936, 24.998))
_FOG: dict[str, Any] = dict(playable=(10, 12, 54, 44), camera=(32, 25), fog=True)

_BASE_KINDS = (u.COMMAND_CENTER, u.BARRACKS, u.FIELD, u.DEPOT, u.SCV, u.MARINE)

# fmt: off
MAPS = {spec.name: spec for spec in (
    Map("MoveToBeacon", "beacon", tables.BEACON_ACTIONS, Published(1, 26, 26, 28),
        (u.BEACON, u.MARINE), capacity=2, listed=2),
    Map("CollectMineralShards", "shards", tables.SHARD_ACTIONS, Published(17, 103, 133, 177),
        (u.SHARD, u.MARINE), capacity=22, listed=22),
    Map("FindAndDefeatZerglings", "find", tables.SEARCH_ACTIONS, Published(4, 45, 46, 61),
        (u.ZERGLING, u.MARINE), capacity=28, listed=20, loops=2880, **_FOG),
    Map("DefeatRoaches", "fight", tables.FIGHT_ACTIONS, Published(1, 100, 41, 215),
        (u.ROACH, u.MARINE), capacity=128, listed=64),
    Map("DefeatZerglingsAndBanelings", "fight", tables.FIGHT_ACTIONS,
        Published(23, 62, 729, 727),
        (u.BANELING, u.ZERGLING, u.MARINE), capacity=128, listed=64),
    Map("CollectMineralsAndGas", "minerals", tables.MINING_ACTIONS, Published(12, 3978, 6880, 7566),
        (*_BASE_KINDS, u.REFINERY, u.GEYSER), capacity=160, listed=96, loops=6720, **_BASE),
    Map("BuildMarines", "marines", tables.BARRACKS_ACTIONS, Published(0, 3, 138, 133),
        _BASE_KINDS, capacity=256, listed=96, loops=14400, **_BASE),
)}
# fmt: on


def find_map(name: str) -> Map:
    """Looks a map up as people type it: any case, with or without separators."""
    known = {key.lower(): spec for key, spec in MAPS.items()}
    typed = "".join(filter(str.isalnum, name.lower().removesuffix(".sc2map")))
    if typed in known:
        return known[typed]
    close = [key for key in known if typed and typed in key]
    close = close or difflib.get_close_matches(typed, known, n=1)
    if close:
        raise UserError(f"Unknown map {name!r}. Did you mean {known[close[0]].name}?")
    raise UserError(f"Unknown map {name!r}. The maps are {', '.join(MAPS)}.")


def title_of(name: str, variation: dict[str, Any] | None) -> str:
    """A map's name, with what a variation changes."""
    changes = ", ".join(
        key if key.endswith("_places") else f"{key} = {value}"
        for key, value in (variation or {}).items()
    )
    return f"{name} with {changes}" if changes else name
