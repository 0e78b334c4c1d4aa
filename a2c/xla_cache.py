"""Keeps XLA's compiled code on disk, so that only the first run of a network waits for it."""

import contextlib
import hashlib
import os
import tempfile
from pathlib import Path

import llvmlite.binding
import platformdirs

_KEPT_FILES = 600  # About a megabyte each.


def folder() -> Path:
    # Machines can share a home folder, and compiled code suits only one kind of processor.
    processor = llvmlite.binding.get_host_cpu_features().flatten()
    name = f"xla-{hashlib.sha256(processor.encode()).hexdigest()[:12]}"
    return Path(platformdirs.user_cache_dir("sc2-a2c"), name)


def prune(kept: int) -> None:
    with contextlib.suppress(OSError):  # Another run may be doing the same.
        for old in sorted(folder().iterdir(), key=os.path.getmtime, reverse=True)[kept:]:
            old.unlink()


def enable() -> None:
    """Call it before TensorFlow is imported. Setting TF_XLA_FLAGS yourself switches it off."""
    with contextlib.suppress(OSError):  # With nowhere to write, each run compiles.
        folder().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder()).close()
        prune(_KEPT_FILES)
        os.environ.setdefault("TF_XLA_FLAGS", f'--tf_xla_persistent_cache_directory="{folder()}"')
