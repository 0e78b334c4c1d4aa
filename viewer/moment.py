"""A track at any instant, between its steps too."""

from typing import Any, NamedTuple

import numpy as np

from common.evaluation.replay import Track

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
