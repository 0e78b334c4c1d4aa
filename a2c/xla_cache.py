"""Keeps XLA's machine code between runs, so that only a network's first run waits for it.

XLA trusts whatever it reads, and fails if it cannot write. So it gets a folder in memory, and only
this module touches the disk. An entry that is damaged or cannot be stored is compiled again.
"""

import contextlib
import hashlib
import os
import threading
import zipfile
from collections.abc import Iterator
from pathlib import Path

import llvmlite.binding
import platformdirs

from a2c.framework import XLA_FOLDER, tf
from common.storage import CannotWrite, replacing

_KEPT_ENTRIES = 300  # About a megabyte each.
_LOCK = threading.Lock()


def _entry(graph: str) -> Path:
    # Machines can share a home folder, and machine code suits only one kind of processor.
    processor = llvmlite.binding.get_host_cpu_features().flatten()
    target = f"{tf.__version__} {processor} {os.environ.get('XLA_FLAGS')}"
    name = f"{graph}-{hashlib.sha256(target.encode()).hexdigest()[:12]}.zip"
    return Path(platformdirs.user_cache_dir("sc2-a2c"), name)


def _load(entry: Path) -> dict[str, bytes]:
    """Reading a zip checks each file's checksum."""
    try:
        with zipfile.ZipFile(entry) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    except Exception:  # Damage takes many forms, and each means the same here.
        return {}


def _store(entry: Path, files: dict[str, bytes]) -> None:
    with contextlib.suppress(OSError, CannotWrite):
        entry.parent.mkdir(parents=True, exist_ok=True)
        with replacing(entry) as partial, zipfile.ZipFile(partial, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        for old in sorted(entry.parent.glob("*.zip"), key=os.path.getmtime)[:-_KEPT_ENTRIES]:
            old.unlink()


@contextlib.contextmanager
def compiling(graph: str) -> Iterator[None]:
    """Make a graph's first call inside this. XLA itself checks that the code is for that graph."""
    entry = _entry(graph)
    with _LOCK:
        tf.io.gfile.makedirs(XLA_FOLDER)
        loaded = _load(entry)
        for name, content in loaded.items():
            with tf.io.gfile.GFile(f"{XLA_FOLDER}/{name}", "wb") as file:
                file.write(content)
        try:
            yield
        finally:
            compiled = {}
            for name in tf.io.gfile.listdir(XLA_FOLDER):
                if name not in loaded:
                    with tf.io.gfile.GFile(f"{XLA_FOLDER}/{name}", "rb") as file:
                        compiled[name] = file.read()
                tf.io.gfile.remove(f"{XLA_FOLDER}/{name}")
        if compiled:
            _store(entry, compiled)
