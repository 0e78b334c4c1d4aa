"""The minigames: their geometry and timers (from the map files), and published scores."""

import dataclasses
import difflib
from typing import NamedTuple

from minigames import rows
from minigames.errors import UserError


class Published(NamedTuple):
    """Mean scores in the real game, from Vinyals et al. 2017 (arXiv 1708.04782)."""

    random: int
    fullyconv: int
    human: int
    grandmaster: int


@dataclasses.dataclass(frozen=True)
class Map:
    name: str
    rules: str  # Its module in minigames.sim.rules, and its script's in scripted.
    rows: tuple[rows.Row, ...]
    published: Published
    capacity: int  # The most units that exist at once.
    listed: int  # The most units that an observation lists.
    loops: int = 1920
    playable: tuple[float, float, float, float] = (22, 20, 44, 36)  # Left, bottom, right, top.
    camera: tuple[float, float] = (33, 25)
    fog: bool = False  # With fog the camera is free, and observations always have a minimap.

    @property
    def tracks_marines(self) -> bool:
        return any(row.who == rows.MARINE_0 for row in self.rows)

    def steps(self, step_mul: int) -> int:
        """The length of an episode that runs to the timer."""
        return -(-self.loops // step_mul)


MAPS = {
    spec.name: spec
    for spec in (
        Map("MoveToBeacon", "beacon", rows.BEACON_ROWS, Published(1, 26, 26, 28), 2, 2),
        Map(
            "CollectMineralShards", "shards", rows.SHARD_ROWS, Published(17, 103, 133, 177), 22, 22
        ),
    )
}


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


def find_maps(names: str) -> list[str]:
    """The maps in a list such as "MoveToBeacon, DefeatRoaches", or in "all"."""
    if names.strip().lower() == "all":
        return list(MAPS)
    listed = [name for name in names.split(",") if name.strip()] or [names]
    return list(dict.fromkeys(find_map(name).name for name in listed))
