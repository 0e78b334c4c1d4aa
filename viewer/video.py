"""Writes tracks as an MP4 or a GIF."""

import contextlib
from pathlib import Path
from typing import NamedTuple

import imageio_ffmpeg
import numpy as np
import pygame

from common.evaluation.replay import Track
from common.storage import replacing
from minigames.errors import UserError
from viewer.board import Overlays
from viewer.moment import last_loop
from viewer.renderer import Renderer, natural_size


class _Style(NamedTuple):
    frame_rate: float
    most_frames: int  # Longer episodes play faster.
    scale: float
    codec: str
    pixels: str
    options: list[str]


_PALETTE = "split[a][b];[a]palettegen=64:stats_mode=diff[p];[b][p]paletteuse=dither=none"
_STYLES = {
    ".mp4": _Style(30, 960, 1, "libx264", "yuv420p", ["-preset", "veryfast", "-crf", "22"]),
    ".gif": _Style(12.5, 320, 0.625, "gif", "pal8", ["-filter_complex", _PALETTE]),
}
_LOOPS_PER_FRAME = 1.5


def check_video_path(path: Path) -> None:
    if path.suffix.lower() not in _STYLES:
        raise UserError(f"--video must end in .mp4 or .gif, not {path.name!r}.")


def write_video(path: Path, tracks: list[Track]) -> None:
    check_video_path(path)
    style, end = _STYLES[path.suffix.lower()], last_loop(tracks)
    width, height = (round(side * style.scale / 2) * 2 for side in natural_size(tracks))
    surface = pygame.Surface((width, height), depth=32, masks=(0xFF0000, 0xFF00, 0xFF, 0))
    renderer = Renderer(tracks, (width, height))
    loops = np.linspace(0, end, min(int(end / _LOOPS_PER_FRAME), style.most_frames) + 1)
    with replacing(path) as partial:
        partial.touch()  # Python names the cause of a failure better than ffmpeg does.
        encoder = imageio_ffmpeg.write_frames(
            *(f"file:{partial}", (width, height), "bgr0", style.pixels, style.frame_rate),
            quality=None,
            codec=style.codec,
            macro_block_size=2,
            ffmpeg_log_level="error",
            output_params=style.options,
        )
        with contextlib.closing(encoder):
            encoder.send(None)
            for loop in [*loops, *[end] * int(style.frame_rate)]:
                renderer.draw(surface, loop, Overlays())
                encoder.send(surface.get_buffer().raw)
