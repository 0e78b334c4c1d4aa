"""Finds runs and their agents. What is damaged or not ours is passed over, with a word on why."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from common.runs.checkpoint import Checkpoint, load_checkpoint
from common.runs.folder import RUNS, SERIES_FILE, RunFolder
from common.storage import DamagedFile
from minigames.errors import UserError

log = logging.getLogger("sc2-a2c")


class NoAgent(UserError):
    pass


class Found(NamedTuple):
    path: Path
    checkpoint: Checkpoint


def runs_in(path: Path) -> list[RunFolder]:
    """The run at `path`, or those one or two folders down. The most recently trained is first."""
    if RunFolder(path).exists():
        return [RunFolder(path)]
    folders = [RunFolder(folder) for folder in (*path.glob("*/"), *path.glob("*/*/"))]
    for folder in folders:
        if folder.settings.exists() and not folder.exists():
            log.info("Passing over %s, which is not an sc2-a2c run.", folder.path)
    return sorted(filter(RunFolder.exists, folders), key=RunFolder.last_active, reverse=True)


def newest_training() -> Path:
    """What `--resume` alone continues: a run, or a series of them."""
    times = {path.parent: path.stat().st_mtime for path in RUNS.glob(f"*/{SERIES_FILE}")}
    for run in reversed(runs_in(RUNS)):
        times[run.path.parent if run.path.parent in times else run.path] = run.last_active()
    if not times:
        raise UserError(f"There is no run to resume in {RUNS.resolve()}. Name one with --run_dir.")
    return max(times, key=times.__getitem__)


def _checkpoint_of(run: RunFolder, which: str) -> Found | None:
    if which == "best" and run.best.exists():
        try:
            return Found(run.best, load_checkpoint(run.best))
        except DamagedFile as error:
            if not run.checkpoints():
                raise
            log.warning("%s Using the run's latest checkpoint instead.", error)
    checkpoint = run.latest()
    return checkpoint and Found(run.checkpoint_at(checkpoint.steps), checkpoint)


def _agents_in(source: Path, which: str, map_name: str | None) -> Iterator[tuple[RunFolder, Found]]:
    for run in runs_in(source):
        try:
            found = _checkpoint_of(run, which)
        except UserError as error:
            if run.path == source:
                raise
            log.warning("%s Passing over that run.", error)
            continue
        if not found:
            continue
        settings = found.checkpoint.settings
        # Among several runs, only one of that map is meant, though others might play it too.
        if settings.can_play(map_name) if run.path == source else map_name in (None, settings.map):
            yield run, found


def find_agent(
    source: Path,
    which: str = "best",
    map_name: str | None = None,
    trained_only: bool = False,
    interface: str | None = None,
) -> Found:
    """The checkpoint file `source`, or a checkpoint of the newest fitting run in that folder.

    A run that stopped before its first validation comes last, and with `trained_only` not at all.
    """
    if source.is_file():
        return Found(source, load_checkpoint(source))
    untrained = []
    for run, found in _agents_in(source, which, map_name):
        if interface not in (None, found.checkpoint.settings.interface):
            continue
        if run.best.exists() or (which == "latest" and found.checkpoint.steps):
            return found
        untrained.append(found)
        if run.path != source:
            log.info(
                "%s has not reached its first validation, so other runs are preferred.", run.path
            )
    if untrained and not trained_only:
        return untrained[0]
    raise NoAgent(f"There is no saved run{f' of {map_name}' if map_name else ''} in {source}.")
