"""Times the window and a video. It needs a display: try xvfb-run python -m benchmarks.viewer."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.tables import ROOT, header, program, row
from common.evaluation.replay import load_replay
from viewer.video import write_video
from viewer.window import Window

# enjoy.py, ending as soon as the window has drawn.
_FIRST_FRAME = """
import os, enjoy, viewer.window
viewer.window.Window.run = lambda window: (window.draw(), os._exit(0))
enjoy.main()
"""


def _first_frame(*arguments: object) -> str:
    began = time.perf_counter()
    command = [sys.executable, "-c", _FIRST_FRAME, *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, cwd=ROOT)
    return f"{time.perf_counter() - began:.1f} s"


def _frame_rate(replay: Path) -> str:
    """How many it could draw a second, in the last and busiest part of the episode."""
    tracks = load_replay(replay)
    window, began = Window([tracks]), time.perf_counter()
    for frame in range(400):
        window.seek(tracks[0].players["loop"][-1] - 300 + frame * 0.75)
        window.draw()
    return f"{400 / (time.perf_counter() - began):.0f}"


def main() -> None:
    cases = (
        ("CollectMineralShards", "trained"),
        ("CollectMineralShards", "script"),
        ("FindAndDefeatZerglings", "script"),
        ("BuildMarines", "script"),
    )
    header("Map", "Agent", "First frame", "From its replay", "Frames/s", "Video", "Replay")
    with tempfile.TemporaryDirectory() as scratch:
        replay = Path(scratch, "episode.replay")
        for name, agent in cases:
            playing = ("--map", name, "--agent", agent)
            subprocess.run(
                program("enjoy", *playing, "--save_replay", replay),
                check=True,
                capture_output=True,
                cwd=ROOT,
            )
            began = time.perf_counter()
            write_video(replay.with_suffix(".mp4"), load_replay(replay))
            video, size = (
                f"{time.perf_counter() - began:.1f} s",
                f"{replay.stat().st_size / 1000:.0f} KB",
            )
            row(
                name,
                agent,
                _first_frame(*playing),
                _first_frame("--replay", replay),
                _frame_rate(replay),
                video,
                size,
            )


if __name__ == "__main__":
    main()
