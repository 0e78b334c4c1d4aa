"""One game's observation, with its parts read by name and its actions built by name."""

import difflib
import functools
import itertools
import math
import re
import warnings
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np

from minigames import records
from minigames.errors import UserError
from minigames.records import Observation, names_of, rows_of
from minigames.spec.interfaces import Interface
from minigames.spec.maps import Map
from minigames.units import ENEMY, OWN, SHARD, STATS, UNIT_TYPES

_KINDS: dict[str, tuple[int, ...]] = {
    unit.name.lower(): (kind,) for kind, unit in enumerate(UNIT_TYPES) if kind
} | {
    "shard": (SHARD,),
    "own": tuple(np.flatnonzero(STATS["alliance"] == OWN).tolist()),
    "enemy": tuple(np.flatnonzero(STATS["alliance"] == ENEMY).tolist()),
}


def _plain(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


@functools.lru_cache(256)
def _find(what: str, wanted: str, names: tuple[str, ...]) -> str:
    """The name that is `wanted`, in any case and spacing, or else the only one that has it."""
    known, typed = {_plain(name): name for name in names}, _plain(str(wanted))
    singulars = (typed, typed.removesuffix("s"), typed.removesuffix("es"), typed[:-3] + "y")
    exact = [known[name] for name in singulars if name in known]
    matches = exact[:1] or [name for plain, name in known.items() if typed in plain]
    if len(matches) == 1:
        return matches[0]
    close = matches or [known[name] for name in difflib.get_close_matches(typed, known)]
    raise UserError(
        f"No one {what} is called {wanted!r}. Try: {'; '.join(close or known.values())}."
    )


def _xy(place: Any) -> tuple[float, float]:
    try:
        x, y = (place.x, place.y) if hasattr(place, "x") else place
        if np.ndim(x) == np.ndim(y) == 0 and math.isfinite(float(x) + float(y)):
            return float(x), float(y)
    except TypeError, ValueError:
        pass
    given = f"a list of {len(place)} units" if isinstance(place, _Units) else repr(place)
    raise UserError(f"A place is (x, y) or one unit, not {given}.")


def _missing(owner: str, name: str, known: Iterable[str]) -> AttributeError:
    return AttributeError(f"{owner} has no {name!r}. It has: {', '.join(known)}.")


class _Unit(np.record):  # type: ignore[misc]
    def __getattr__(self, name: str) -> Any:
        raise _missing("A unit", name, names_of(self.dtype))


class _Units(np.ndarray):
    """Records whose columns are attributes. Like a list, it is false when it is empty."""

    def __getattr__(self, name: str) -> Any:
        if name not in names_of(self.dtype):
            raise _missing("A list of units", name, names_of(self.dtype))
        return self[name]

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key] if isinstance(key, str) else super().__getitem__(key)

    def __bool__(self) -> bool:
        return self.size > 0


class _Numbers(SimpleNamespace):
    """Not a record, on which NumPy's own `base` would hide that column."""

    def __getattr__(self, name: str) -> Any:
        raise _missing("This part of the observation", name, vars(self))


def _records(table: np.ndarray, columns: np.dtype) -> Any:
    return rows_of(np.ascontiguousarray(table), np.dtype((_Unit, columns))).view(_Units)


def _numbers(row: np.ndarray, names: tuple[str, ...]) -> SimpleNamespace:
    return _Numbers(**dict(zip(names, row.tolist(), strict=True)))


def _warn(problem: str, details: str) -> None:
    """Without the details, which vary, Python shows it once for each line that causes it."""
    warnings.warn(problem, stacklevel=4)


class NamedObservation(dict[str, np.ndarray]):
    """The usual dictionary of arrays, with more. A place is (x, y), or anything with those two.

    `reward` is that of the step which led here, where the maker of the observation knows it.
    """

    def __init__(
        self,
        observation: Observation,
        spec: Map,
        interface: Interface,
        reward: int | None = None,
        warn: Callable[[str, str], None] = _warn,
    ) -> None:
        super().__init__(observation)
        self.map, self.interface, self.reward, self._warn = spec, interface, reward, warn

    def __getattr__(self, name: str) -> Any:
        members = [member for member in vars(NamedObservation) if not member.startswith("_")]
        raise _missing("An observation", name, ["reward", *members])

    @property
    def units(self) -> Any:
        """The units on the screen, as records: `units[0].health`, or `units.x` for them all."""
        if self.interface.units_key not in self:
            raise UserError("In the pysc2 interface, units need feature_units = True.")
        table = self[self.interface.units_key]
        return _records(table, self.interface.unit_record)[table[:, 0] > 0]

    @property
    def player(self) -> Any:
        return _numbers(self["player"], self.interface.player_columns)

    @property
    def marines(self) -> Any:
        """On CollectMineralShards, marine 0 and marine 1. Elsewhere, those on the screen."""
        if "marines" in self:
            return _records(self["marines"], records.MARINE_ESTIMATE)[: self.player.army]
        return self.find("marine")

    @property
    def last_order(self) -> Any:
        return _numbers(self["last_order"], names_of(records.LAST_ORDER))

    def find(self, kind: str) -> Any:
        """The units of a kind, such as "shard" or "roach", or of a side: "own" or "enemy"."""
        units, kinds = self.units, _KINDS[_find("kind of unit", kind, tuple(_KINDS))]
        return units[np.isin(self.interface.kinds_of(units), kinds)]

    def nearest(self, kind: str, place: Any) -> Any:
        """The unit of that kind nearest a place, or None."""
        units, (x, y) = self.find(kind), _xy(place)
        return units[np.hypot(units.x - x, units.y - y).argmin()] if len(units) else None

    def layer(self, name: str, minimap: bool = False) -> np.ndarray:
        """An image [y, x], such as "player_relative"."""
        names = self.interface.minimap_layers if minimap else self.interface.screen_layers
        if not names:
            raise UserError("This observation has no such layers. Ask for them with layers = True.")
        key = self.interface.minimap_key if minimap else self.interface.screen_key
        return self[key][names.index(_find("layer", name, names))]

    def can(self, name: str) -> bool:
        """Whether an action is available."""
        return bool(self[self.interface.mask_key][self._base(name)])

    def action(self, name: str, *places: Any, **arguments: int) -> tuple[int, ...]:
        """An action by its name, or any part that only it has, with a place for each target.

        In the pysc2 interface the other arguments go by name, such as `queued=1`, and default to 0.
        """
        base, order, sides = (
            self._base(name),
            self.interface.argument_names,
            self.interface.point_sides,
        )
        read = list(itertools.compress(order, self.interface.reads(self.map)[base]))
        points = [target for target in read if target in sides]
        if len(places) != len(points) or any(place is None for place in places):
            raise UserError(f"{name!r} takes {len(points)} place(s), not {places!r}.")
        if unread := arguments.keys() - (set(read) - set(points)):
            raise UserError(f"{name!r} has no argument {min(unread)}.")
        for target, place in zip(points, places, strict=True):
            arguments[target] = self._pixel(place, sides[target])
        return base, *(arguments.get(target, 0) for target in order)

    def _pixel(self, place: Any, size: int) -> int:
        given = _xy(place)
        x, y = (min(max(math.floor(value), 0), size - 1) for value in given)
        if math.dist(given, (x, y)) > 2:  # Rounding alone may put a place just over the edge.
            self._warn(
                f"A target is off the screen, whose x and y run from 0 to {size - 1}, so it was"
                " moved to the edge.",
                f"({given[0]:g}, {given[1]:g}) became ({x}, {y}).",
            )
        return size * y + x

    def _base(self, name: str) -> int:
        bases = {name: base for base, name in self.interface.choices(self.map).items()}
        return bases[_find(self.interface.choice_noun, name, tuple(bases))]
