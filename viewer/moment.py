"""A track at any instant, between its steps too."""

from typing import NamedTuple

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
