"""Writes tracks as an MP4 or a GIF."""

import contextlib
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import imageio_ffmpeg
import numpy as np
import pygame

from common.evaluation.replay import Track
from common.storage import replacing
from minigames.errors import UserError
from viewer.board import Overlays
from viewer.file_kinds import GIF, MP4, check_replaceable
from viewer.moment import last_loop
from viewer.renderer import Renderer, natural_size


class _Style(NamedTuple):
    kind: str
    frame_rate: float
    most_frames: int  # Longer episodes play faster.
    scale: float
    encoding: str  # ffmpeg's options.


_PALETTE = "split[a][b];[a]palettegen=64:stats_mode=diff[p];[b][p]paletteuse=dither=none"
_STYLES = {
    ".mp4": _Style(MP4, 30, 960, 1, "-c:v libx264 -pix_fmt yuv420p -preset veryfast -crf 22"),
    ".gif": _Style(GIF, 12.5, 320, 0.625, f"-c:v gif -pix_fmt pal8 -filter_complex {_PALETTE}"),
}
_LOOPS_PER_FRAME = 1.5


def check_video_path(path: Path) -> None:
    if path.suffix.lower() not in _STYLES:
        raise UserError(f"--video must end in .mp4 or .gif, not {path.name!r}.")
    check_replaceable(path, _STYLES[path.suffix.lower()].kind)


def _frames(tracks: list[Track], size: tuple[int, int], style: _Style) -> Iterator[bytes]:
    """The episode as bgr0 pixels, and then its last frame for a second."""
    surface = pygame.Surface(size, depth=32, masks=(0xFF0000, 0xFF00, 0xFF, 0))
    renderer, end = Renderer(tracks, size), last_loop(tracks)
    loops = np.linspace(0, end, min(int(end / _LOOPS_PER_FRAME), style.most_frames) + 1)
    for loop in [*loops, *[end] * int(style.frame_rate)]:
        renderer.draw(surface, loop, Overlays())
        yield surface.get_buffer().raw


def _encode(arguments: list[str], frames: Iterator[bytes]) -> None:
    """Runs ffmpeg itself, because imageio_ffmpeg's writer ignores its exit status."""
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-y", "-xerror", "-v", "error", *arguments]
    ffmpeg = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    assert ffmpeg.stdin
    try:
        with contextlib.suppress(OSError):  # A broken pipe: it has quit, and will say why.
            ffmpeg.stdin.writelines(frames)
    finally:
        complaint = ffmpeg.communicate()[1].decode(errors="replace").strip()
    if complaint:  # The last words of its first line are the cause.
        raise OSError(complaint.splitlines()[0].split(": ")[-1].rstrip("."))
    if ffmpeg.returncode:
        raise OSError(f"ffmpeg stopped with status {ffmpeg.returncode}")


def write_video(path: Path, tracks: list[Track]) -> None:
    check_video_path(path)
    style = _STYLES[path.suffix.lower()]
    width, height = (round(side * style.scale / 2) * 2 for side in natural_size(tracks))
    source = f"-f rawvideo -s {width}x{height} -pix_fmt bgr0 -r {style.frame_rate} -i -"
    with replacing(path) as partial:
        partial.write_bytes(b"")  # Python names the cause of a failure better than ffmpeg does.
        arguments = [*source.split(), *style.encoding.split(), f"file:{partial}"]
        _encode(arguments, _frames(tracks, (width, height), style))
