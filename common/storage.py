"""Writing files so that a crash leaves the old one, and the archive of checkpoints and replays."""

import contextlib
import io
import json
import math
import os
import time
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from minigames.errors import UserError
from minigames.records import Arrays

_HEADER = "header.json"


class DamagedFile(UserError):
    """A file that is cut short, corrupt or not ours, as opposed to merely newer."""


class CannotWrite(UserError):
    """The disk is full, or the place is not ours to write to."""


class Format(NamedTuple):
    name: str
    version: int
    max_bytes: int = 0  # Unpacked.

    def stamp(self) -> dict[str, Any]:
        return {"format": f"sc2-a2c {self.name}", "format_version": self.version}

    def check(self, header: Any, path: Path) -> None:
        ours = isinstance(header, dict) and header.get("format") == self.stamp()["format"]
        if not ours or not isinstance(header.get("format_version"), int):
            raise DamagedFile(f"{path} is not an sc2-a2c {self.name}.")
        if header["format_version"] > self.version:
            raise UserError(
                f"{path} is in {self.name} format {header['format_version']}, and this release"
                f" reads up to {self.version}. Upgrade sc2-a2c."
            )


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a place to write. The file replaces `path` only once all of it is written."""
    partial = path.with_name(f".partial-{path.name}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        for _ in range(20):
            with contextlib.suppress(PermissionError):  # Windows, while enjoy.py reads the file.
                partial.replace(path)
                return
            time.sleep(0.05)
        partial.replace(path)
    except OSError as error:
        raise CannotWrite(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, kind: Format, content: dict[str, Any]) -> None:
    write_text(path, json.dumps(kind.stamp() | content | kind.stamp(), indent=2) + "\n")


def read_json(path: Path, kind: Format) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise DamagedFile(f"{path} is damaged: {error}.") from error
    kind.check(content, path)
    return content


def write_archive(path: Path, kind: Format, header: dict[str, Any], arrays: Arrays) -> None:
    """A zip of one JSON header and .npy arrays, which numpy.load opens too."""
    with (
        replacing(path) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_HEADER, json.dumps(kind.stamp() | header))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array(file, np.asarray(array), (1, 0), allow_pickle=False)


def _read_array(data: bytes) -> np.ndarray:
    """Unlike numpy.load, this allocates nothing on the header's word, and never unpickles."""
    file = io.BytesIO(data)
    np.lib.format.read_magic(file)
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(file)
    flat = np.frombuffer(data, dtype, math.prod(shape), file.tell())
    return flat.reshape(shape, order="F" if fortran else "C")


def read_archive(path: Path, kind: Format) -> tuple[dict[str, Any], Arrays]:
    """Reads it all, so every checksum is checked."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > kind.max_bytes:
                    limit = f"{kind.max_bytes // 2**20} MB"
                    raise DamagedFile(
                        f"{path} unpacks to over {limit}, the limit for a {kind.name}."
                    )
                header = json.loads(archive.read(_HEADER))
                kind.check(header, path)
                names = [name for name in archive.namelist() if name != _HEADER]
                return header, {n.removesuffix(".npy"): _read_array(archive.read(n)) for n in names}
        except (
            *(zipfile.BadZipFile, zlib.error, EOFError, OSError),
            *(KeyError, ValueError, OverflowError, RuntimeError),
        ) as error:
            raise DamagedFile(
                f"{path} is cut short, damaged or not an sc2-a2c {kind.name}."
            ) from error
