"""A played episode, for Python: it plays inline in a notebook, and can be saved or shown."""

import base64
import os
import tempfile
from pathlib import Path

from common.evaluation.replay import Track
from viewer.outputs import check_outputs, show, write_outputs


class Episode:
    """One track for each agent, side by side."""

    def __init__(self, tracks: list[Track]) -> None:
        self.tracks = tracks

    @property
    def scores(self) -> list[int]:
        return [track.summary()["scores"][0] for track in self.tracks]

    def save(self, path: str | os.PathLike[str]) -> None:
        """As a video if the name ends in .mp4 or .gif, and otherwise as a replay."""
        file = Path(path).expanduser()
        outputs = (file, None) if file.suffix.lower() in (".mp4", ".gif") else (None, file)
        check_outputs(*outputs)
        write_outputs(self.tracks, *outputs)

    def show(self) -> None:
        show(lambda _: self.tracks)

    def __repr__(self) -> str:
        scores = ", ".join(f"{t.agent} {s}" for t, s in zip(self.tracks, self.scores, strict=True))
        return f"Episode of {self.tracks[0].map} ({self.tracks[0].label}): {scores}"

    def _repr_html_(self) -> str:
        from viewer.video import write_video

        with tempfile.TemporaryDirectory() as scratch:
            write_video(path := Path(scratch, "episode.mp4"), self.tracks)
            source = f"data:video/mp4;base64,{base64.b64encode(path.read_bytes()).decode()}"
        return f'<video controls autoplay muted style="max-width: 100%" src="{source}"></video>'
