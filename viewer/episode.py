"""A played episode, for Python: it plays inline in a notebook, and can be saved or shown."""

import os
from pathlib import Path

from common.evaluation.replay import Track
from viewer.file_kinds import VIDEO_KINDS
from viewer.outputs import Outputs, show


class Episode:
    """One track for each agent, side by side."""

    def __init__(self, tracks: list[Track]) -> None:
        self.tracks = tracks

    @property
    def scores(self) -> list[int]:
        return [track.score for track in self.tracks]

    def save(self, path: str | os.PathLike[str], step: int | None = None) -> None:
        """A name that ends in .mp4, .gif, .html or .png is drawn, and any other gets a replay."""
        file = Path(path).expanduser()
        is_drawn = file.suffix.lower() in VIDEO_KINDS
        Outputs(file if is_drawn else None, None if is_drawn else file, step).write(self.tracks)

    def show(self) -> None:
        show([self.tracks])

    def __repr__(self) -> str:
        scores = (f"{track.agent} {track.score} on {track.title}" for track in self.tracks)
        first = self.tracks[0]
        return f"Episode ({first.label}, seed {first.seed}): {'; '.join(scores)}"

    def _repr_html_(self) -> str:
        from viewer.video import video_element

        return video_element(self.tracks)
