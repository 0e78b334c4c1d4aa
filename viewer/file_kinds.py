"""Tells by its content what kind of file is at a path, so that no output replaces another kind."""

import json
import zipfile
import zlib
from pathlib import Path

from common.evaluation.replay import FORMAT
from minigames.errors import UserError

GIF, MP4, REPLAY, GAME_REPLAY = "a GIF", "an MP4 video", "an sc2-a2c replay", "a .SC2Replay"
PNG, PDF, SVG = "a PNG picture", "a PDF", "an SVG picture"
PAGE = "an sc2-a2c web page"
VIDEO_KINDS = {".mp4": MP4, ".gif": GIF, ".html": PAGE, ".png": PNG}  # What --video writes.
PAGE_MARK = '<meta name="generator" content="sc2-a2c">'

_HEAD_BYTES = 4096
_MP4_BRANDS = (b"iso", b"mp4", b"avc")  # Photos and audio files share the container.
_GZIP = 16 + zlib.MAX_WBITS


def _kind(path: Path) -> str | None:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith((b"GIF87a", b"GIF89a")):
        return GIF
    if head.startswith((b"\x89PNG", b"%PDF")):
        return PDF if head.startswith(b"%") else PNG
    if head.startswith(b"<") and PAGE_MARK.encode() in head:
        return PAGE
    if head.startswith(b"<") and b"<svg" in head:
        return SVG
    if head[4:8] == b"ftyp" and head[8:11] in _MP4_BRANDS:
        return MP4
    if head.startswith(b"MPQ\x1b") and b"StarCraft II replay" in head:
        return GAME_REPLAY
    try:
        if head.startswith(b"PK"):  # A checkpoint is the same kind of archive.
            with zipfile.ZipFile(path) as archive:
                name = json.loads(archive.read("header.json"))["format"]
            return REPLAY if name == FORMAT.stamp()["format"] else None
        start = zlib.decompressobj(_GZIP).decompress(head, _HEAD_BYTES)
        return GAME_REPLAY if b'"sc2-a2c server replay"' in start else None
    except zipfile.BadZipFile, zlib.error, LookupError, TypeError, ValueError, RuntimeError:
        return None


def check_replaceable(path: Path, kind: str) -> None:
    """Nothing may be there but an empty file, or one of this kind."""
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file.")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or _kind(path) == kind)):
        raise UserError(f"{path} exists and is not {kind}, so it is kept. Choose another name.")
