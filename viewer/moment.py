"""A track at any instant, between its steps too."""

import re
from typing import Any, NamedTuple

import numpy as np

from common.evaluation.replay import Track
from minigames.spec import functions as fn

_LONGEST_STRIDE = 0.3  # In one loop. A unit that moved further jumped, as the beacon does.


class Moment(NamedTuple):
    track: Track
    loop: float
    frame: int  # The last frame at or before `loop`.
    units: np.ndarray  # SCENE records, on their way to where the next frame has them.

    @property
    def step(self) -> int:
        """The step in progress; at the very end, the last one."""
        return min(self.frame, self.track.steps - 1)

    @property
    def kinds(self) -> list[dict[str, Any]]:
        """Each unit's type."""
        return [self.track.unit_types[int(kind)] for kind in self.units["kind"]]

    @property
    def ending(self) -> str | None:
        """Why the episode is over, if it is."""
        if self.frame < self.track.steps:
            return None
        player = self.track.players[-1]
        if player["loop"] >= self.track.loops:
            return "time is up"
        return "the game ended it" if player["army"] or player["workers"] else "every marine died"


def last_loop(tracks: list[Track]) -> int:
    return max(int(track.players["loop"][-1]) for track in tracks)


def marine_numbers(track: Track) -> list[dict[int, int]]:
    """For each step, each marine's number by its tag, on a map whose base actions number them.

    The numbers are the agent's: a marine is number 0 once "marine 0 moves" has given it an order.
    """
    matches = [re.match(r"marine (\d)", str(name)) for name in track.base_actions]
    if not any(matches) or "actions" not in track.arrays:
        return [{}] * max(track.steps, 1)
    units = track.units(0)
    is_marine = [track.unit_types[int(kind)]["name"] == "Marine" for kind in units["kind"]]
    tags = units["tag"][is_marine].astype(int).tolist()
    numbers: list[dict[int, int]] = [{}]
    for step, base in enumerate(track.arrays["actions"][:, 0]):
        known, match = numbers[-1], matches[base]
        if match and track.arrays["calls"][step, 0] == fn.MOVE_SCREEN:
            number, units = int(match[1]), track.units(step + 1)
            others = dict.fromkeys(tags, 1 - number) if len(tags) == 2 else known
            known = {tag: other for tag, other in others.items() if other != number}
            known |= {int(tag): number for tag in units["tag"][units["selected"] > 0]}
        numbers.append(known)
    first: dict[int, int] = next(filter(None, numbers), {})
    return [known or first for known in numbers[1:]]


def moment_at(track: Track, loop: float) -> Moment:
    loops = track.players["loop"]
    loop = min(max(loop, loops[0]), loops[-1])
    frame = int(np.searchsorted(loops, loop, "right")) - 1
    units = track.units(frame).copy()
    if frame < track.steps:
        span = loops[frame + 1] - loops[frame]
        later = track.units(frame + 1)
        _, ours, theirs = np.intersect1d(units["tag"], later["tag"], return_indices=True)
        dx, dy = (later[axis][theirs] - units[axis][ours] for axis in "xy")
        share = (loop - loops[frame]) / span * (np.hypot(dx, dy) <= _LONGEST_STRIDE * span)
        units["x"][ours] += dx * share
        units["y"][ours] += dy * share
        # The step's call takes effect as it begins, so show what it did to the units.
        for name in ("facing", "selected", "victim", "orders", "x0", "y0", "x1", "y1"):
            units[name][ours] = later[name][theirs]
    return Moment(track, loop, frame, units)
