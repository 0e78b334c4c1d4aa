"""A run's folder: making one, locking it, and the files in it."""

import contextlib
import datetime
import importlib.metadata
import itertools
import logging
import platform
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from common.evaluation.replay import Track, save_replay
from common.runs.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from common.storage import DamagedFile, Format, read_json, write_json
from minigames.errors import UserError

RUNS = Path("runs")
RUN_FORMAT = Format("run", 3)
SERIES_FILE = "series.json"  # Marks a folder that holds several maps' runs, or a sweep's.
_LOCK = ".lock"
_KEPT_CHECKPOINTS, _KEPT_REPLAYS = 2, 20
_PACKAGES = "sc2-a2c tensorflow tensorflow-cpu keras numpy numba gymnasium pysc2-evolved"

_RECORD_TYPES = {"changes": list, "result": dict, "init_from": str, "versions": dict}

log = logging.getLogger("sc2-a2c")


def package_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _PACKAGES.split():
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions


def new_folder(name: str) -> Path:
    stem = f"{name}-{datetime.datetime.now():%Y%m%d-%H%M%S}"
    RUNS.mkdir(exist_ok=True)
    for count in itertools.count(1):
        path = RUNS / (stem if count == 1 else f"{stem}-{count}")
        with contextlib.suppress(FileExistsError):
            path.mkdir()
            break
    return path


def check_vacant(path: Path) -> None:
    """A trainer that was killed in its first instant leaves only files that do not count."""
    if path.exists() and any(not f.name.startswith((_LOCK, ".partial-")) for f in path.iterdir()):
        raise UserError(
            f"{path} is not empty. Add --resume to continue there, or use another --run_dir."
        )


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """The system releases the lock however its holder ends."""
    lock = filelock.FileLock(path / _LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise UserError(f"Another trainer is running in {path}.") from None
    try:
        yield
    finally:
        lock.release()


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings = path / "settings.toml"
        self.record = path / "run.json"
        self.metrics = path / "metrics.csv"
        self.curve = path / "curve.png"
        self.tensorboard = path / "tensorboard"
        self.replays = path / "replays"
        self.best = path / "best.npz"

    def exists(self) -> bool:
        """Other programs have a settings.toml too, so that alone makes no run."""
        if self.checkpoints() or (self.settings.is_file() and self.best.is_file()):
            return True
        try:
            return self.settings.is_file() and bool(read_json(self.record, RUN_FORMAT))
        except DamagedFile, OSError:
            return False
        except UserError:  # A newer release wrote this run.
            return True

    def last_active(self) -> float:
        files = (self.settings, self.metrics, *self.checkpoints()[:1])
        return max(path.stat().st_mtime for path in files if path.exists())

    def read_record(self) -> dict[str, Any]:
        """Training needs nothing in it, so a damaged one is set aside. Call it with the lock."""
        try:
            record = read_json(self.record, RUN_FORMAT)
        except FileNotFoundError:
            return {}
        except DamagedFile as error:
            log.warning("%s Setting it aside, and starting a new one.", error)
            self.record.replace(self.record.with_suffix(".damaged"))
            return {}
        return {k: v for k, v in record.items() if isinstance(v, _RECORD_TYPES.get(k, object))}

    def update_record(self, **entries: Any) -> None:
        write_json(self.record, RUN_FORMAT, self.read_record() | entries)

    def checkpoint_at(self, steps: int) -> Path:
        return self.path / f"checkpoint-{steps:013d}.npz"

    def checkpoints(self) -> list[Path]:
        """Newest first."""
        return sorted(self.path.glob("checkpoint-*.npz"), reverse=True)

    def save(self, checkpoint: Checkpoint) -> None:
        """Older checkpoints go only once the new one is on the disk."""
        save_checkpoint(self.checkpoint_at(checkpoint.steps), checkpoint)
        for path in self.checkpoints()[_KEPT_CHECKPOINTS:]:
            with contextlib.suppress(PermissionError):  # Windows, while enjoy.py reads it.
                path.unlink()

    def add_replay(self, steps: int, track: Track) -> None:
        self.replays.mkdir(exist_ok=True)
        save_replay(self.replays / f"step-{steps:013d}.replay", [track])
        for old in sorted(self.replays.glob("step-*.replay"))[:-_KEPT_REPLAYS]:
            old.unlink()

    def clear_partial_files(self) -> None:
        """What a kill left half written. Call it only with the lock."""
        for path in self.path.rglob(".partial-*"):
            path.unlink()

    def latest(self, set_damaged_aside: bool = False) -> Checkpoint | None:
        """The newest checkpoint that is intact, or None if the run never saved one."""
        damaged: dict[Path, DamagedFile] = {}
        for path in self.checkpoints():
            try:
                checkpoint = load_checkpoint(path)
            except DamagedFile as error:
                damaged[path] = error
                continue
            for bad, reason in damaged.items():
                log.warning("%s Falling back to %s.", reason, path.name)
                if set_damaged_aside:
                    bad.replace(bad.with_suffix(".damaged"))
            return checkpoint
        if damaged:
            raise next(iter(damaged.values()))
        return None
