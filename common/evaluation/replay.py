"""Replays: what happened in an episode, step by step. Playing one needs no game and no rules."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from common.evaluation.report import title_with_changes
from common.storage import DamagedFile, Format, read_archive, write_archive
from minigames.errors import UserError
from minigames.records import PLAYER, SCENE, SIZE, Arrays, names_of, rows_of
from minigames.spec.interfaces import LARGEST, SMALLEST

FORMAT = Format("replay", 2, 2 * 2**30)  # The longest episode of 256 units takes 1.2 GB.
MAX_TRACKS = 4
HEAT_LEVELS = 31
_HEADER_ROOM = 2**17  # Bytes for the header and the arrays' own headers.

# Each array's shape after its first axis; None is the number of base actions. Names ending in
# "_ends" cut the array before them into frames. There is one more frame than there are steps.
_SHAPES: dict[str, tuple[int | None, ...]] = {
    "players": (len(names_of(PLAYER)),),
    "units": (len(names_of(SCENE)),),
    "units_ends": (),
    "visibility": (SIZE, SIZE),
    "actions": (3,),
    "calls": (7,),
    "targets_used": (2,),
    "routes": (2, 2),
    "routes_ends": (),
    "base_probabilities": (None,),
    "heat": (2, SIZE, SIZE),
    "value": (),
}


@dataclasses.dataclass
class Track:
    """One agent's episode. It carries the map's and the units' descriptions with it."""

    map: str
    agent: str
    backend: str
    label: str  # The backend's.
    step_mul: int
    seed: int
    loops: int
    playable: list[float]
    camera: list[float]
    base_actions: list[str]  # Their names, which the file calls "rows".
    unit_types: list[dict[str, Any]]
    arrays: Arrays
    # Version 1 had none of these. With the seed and the calls, they give the same game again.
    variation: dict[str, Any] = dataclasses.field(default_factory=dict)
    physics: dict[str, float] = dataclasses.field(default_factory=dict)
    interface: str = "table"
    screen: int = SIZE
    minimap: int = SIZE

    @property
    def steps(self) -> int:
        return len(self.arrays["players"]) - 1

    @property
    def players(self) -> np.ndarray:
        return rows_of(self.arrays["players"], PLAYER)

    @property
    def score(self) -> int:
        return int(self.players["score"][-1])

    @property
    def title(self) -> str:
        return title_with_changes(self.map, self.variation, self.physics)

    def summary(self) -> dict[str, Any]:
        names = ["map", "agent", "backend", "label", "step_mul", "seed"]
        names += [name for name in ("variation", "physics") if getattr(self, name)]
        about = {name: getattr(self, name) for name in names}
        return about | {
            "episodes": 1,
            "scores": [self.score],
            "mean": float(self.score),
            "std": 0.0,
        }

    def part(self, name: str, frame: int) -> np.ndarray:
        ends = self.arrays[f"{name}_ends"]
        return self.arrays[name][ends[frame - 1] if frame else 0 : ends[frame]]

    def units(self, frame: int) -> np.ndarray:
        return rows_of(self.part("units", frame), SCENE)


def save_replay(path: Path, tracks: list[Track]) -> None:
    entries = [vars(track) | {"rows": track.base_actions} for track in tracks]
    for entry in entries:
        del entry["arrays"], entry["base_actions"]
    arrays = {
        f"{i}/{n}": array for i, track in enumerate(tracks) for n, array in track.arrays.items()
    }
    if sum(array.nbytes for array in arrays.values()) + _HEADER_ROOM > FORMAT.max_bytes:
        raise UserError(
            f"These episodes take over {FORMAT.max_bytes // 2**20} MB, the limit for a replay."
            " Save one agent's at a time."
        )
    write_archive(path, FORMAT, {"tracks": entries}, arrays)


def _is_sound(track: Track) -> bool:
    arrays, steps = track.arrays, track.steps
    for name, array in arrays.items():
        shape = tuple(len(track.base_actions) if size is None else size for size in _SHAPES[name])
        count = steps + (name in ("players", "units_ends", "visibility"))
        if f"{name}_ends" in _SHAPES:
            count = arrays[f"{name}_ends"][-1]
        if array.shape != (count, *shape) or not np.isfinite(array).all():
            return False
    left, bottom, right, top = track.playable
    kinds, bases = rows_of(arrays["units"], SCENE)["kind"], arrays["actions"][:, 0]
    sizes = [kind[key] for kind in track.unit_types for key in ("radius", "width", "height")]
    return bool(
        (isinstance(track.variation, dict) and isinstance(track.seed, int))
        and all(size in range(SMALLEST, LARGEST + 1) for size in (track.screen, track.minimap))
        and all(isinstance(number, int | float) for number in track.physics.values())
        and (0 <= left < right - 1 < 64 and 0 <= bottom < top - 1 < 64 and len(track.camera) == 2)
        and (
            steps > 0
            and {"calls", "targets_used"} <= arrays.keys()
            and (np.diff(track.players["loop"]) >= 0).all()
        )
        and (kinds.min(initial=0) >= 0 and kinds.max(initial=0) < len(track.unit_types))
        and (
            bases.min() >= 0
            and bases.max() < len(track.base_actions)
            and 0 <= min(sizes) <= max(sizes) < 16
        )
    )


def load_replay(path: Path) -> list[Track]:
    header, arrays = read_archive(path, FORMAT)
    try:
        tracks = [
            Track(
                base_actions=entry.pop("rows"),
                arrays={n[2:]: a for n, a in arrays.items() if n.startswith(f"{i}/")},
                **entry,
            )
            for i, entry in enumerate(header["tracks"])
        ]
        if 0 < len(tracks) <= MAX_TRACKS and all(map(_is_sound, tracks)):
            return tracks
    except KeyError, TypeError, ValueError, IndexError, AttributeError:
        pass
    raise DamagedFile(f"{path} is a damaged replay: its parts do not fit together.")
