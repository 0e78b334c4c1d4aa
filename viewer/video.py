"""Writes tracks as an MP4, a GIF, a web page or a picture of one frame."""

import base64
import contextlib
import io
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import imageio_ffmpeg
import numpy as np
import pygame

from common.evaluation.replay import Track
from common.storage import replacing, write_text
from minigames.errors import UserError
from viewer.board import Overlays
from viewer.file_kinds import GIF, PAGE, PNG, VIDEO_KINDS, check_replaceable
from viewer.moment import last_loop
from viewer.page import page_around
from viewer.renderer import Renderer, natural_size


class _Style(NamedTuple):
    frame_rate: float
    most_frames: int  # Longer episodes play faster.
    scale: float


_FILM, _ANIMATION = _Style(30, 960, 1), _Style(12.5, 320, 0.625)
_LOOPS_PER_FRAME = 1.5
_PALETTE = "split[a][b];[a]palettegen=64:stats_mode=diff[p];[b][p]paletteuse=dither=none"
_ENCODINGS = {  # ffmpeg's options, by the file's suffix.
    ".mp4": "-c:v libx264 -pix_fmt yuv420p -preset veryfast -crf 22",
    ".webm": "-c:v libvpx -pix_fmt yuv420p -deadline realtime -cpu-used -8 -threads 1 -b:v 600k",
    ".gif": f"-c:v gif -pix_fmt pal8 -filter_complex {_PALETTE}",
}


def check_video_path(path: Path) -> None:
    if path.suffix.lower() not in VIDEO_KINDS:
        raise UserError(f"--video must end in .mp4, .gif, .html or .png, not {path.name!r}.")
    check_replaceable(path, VIDEO_KINDS[path.suffix.lower()])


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


def _film(paths: list[Path], tracks: list[Track], style: _Style) -> None:
    """Draws the frames once, and encodes them into each file."""
    width, height = (round(side * style.scale / 2) * 2 for side in natural_size(tracks))
    arguments = f"-f rawvideo -s {width}x{height} -pix_fmt bgr0 -r {style.frame_rate} -i -".split()
    for path in paths:
        path.write_bytes(b"")  # Python names the cause of a failure better than ffmpeg does.
        arguments += [*_ENCODINGS[path.suffix.lower()].split(), f"file:{path}"]
    _encode(arguments, _frames(tracks, (width, height), style))


def video_element(tracks: list[Track], formats: tuple[str, ...] = ("mp4",)) -> str:
    """An HTML video that holds its own data. A browser plays the first format that it knows."""
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"episode.{name}") for name in formats]
        _film(paths, tracks, _FILM)
        sources = "".join(
            f'<source type="video/{name}" src="data:video/{name};base64,'
            f'{base64.b64encode(path.read_bytes()).decode()}">'
            for name, path in zip(formats, paths, strict=True)
        )
    return f'<video controls autoplay muted playsinline style="max-width: 100%">{sources}</video>'


def _write_frame(path: Path, tracks: list[Track], step: int | None) -> None:
    if step is not None and not 0 <= step <= tracks[0].steps:
        raise UserError(f"There is no step {step}. This episode has {tracks[0].steps}.")
    surface = pygame.Surface(size := natural_size(tracks))
    loop = last_loop(tracks) if step is None else int(tracks[0].players["loop"][step])
    Renderer(tracks, size).draw(surface, loop, Overlays())
    picture = io.BytesIO()
    pygame.image.save(surface, picture, "png")
    with replacing(path) as partial:
        partial.write_bytes(picture.getvalue())


def write_video(path: Path, tracks: list[Track], step: int | None = None) -> None:
    check_video_path(path)
    kind = VIDEO_KINDS[path.suffix.lower()]
    if kind == PNG:
        _write_frame(path, tracks, step)
    elif kind == PAGE:  # Some browsers on Linux have no decoder for MP4.
        video = video_element(tracks, ("mp4", "webm"))
        write_text(path, page_around(video, tracks, _FILM.frame_rate))
    else:
        with replacing(path) as partial:
            _film([partial], tracks, _ANIMATION if kind == GIF else _FILM)
