"""Opens a run, new or resumed, and refuses what would lose or muddle one. None of it is slow."""

import contextlib
import logging
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from common.config.settings import OPTIONS, Settings, overlay, parse_settings
from common.config.settings_file import read_settings, write_settings
from common.runs.checkpoint import Checkpoint, load_checkpoint
from common.runs.folder import (
    RunFolder,
    check_vacant,
    locked,
    new_folder,
    package_versions,
    runs_in,
)
from common.storage import DamagedFile
from minigames.backends import check_backend
from minigames.errors import UserError

NETWORK_SETTINGS = ("map", "policy", "width", "lstm_layers")

log = logging.getLogger("sc2-a2c")


class RunContext(NamedTuple):
    folder: RunFolder
    settings: Settings
    checkpoint: Checkpoint | None  # To resume from.
    initial: Checkpoint | None  # To take the first weights from.
    opened_at: float  # By time.monotonic.


def find_agent(
    source: Path, which: str = "best", map_name: str | None = None
) -> tuple[Path, Checkpoint]:
    """The checkpoint file `source`, or a checkpoint of the newest fitting run in that folder."""
    if source.is_file():
        return source, load_checkpoint(source)
    for run in runs_in(source):
        if map_name and read_settings(run.settings).get("map") != map_name:
            continue
        if which == "best" and run.best.exists():
            return run.best, load_checkpoint(run.best)
        if checkpoint := run.latest():
            return run.checkpoint_at(checkpoint.steps), checkpoint
    raise NoAgent(f"There is no saved run{f' of {map_name}' if map_name else ''} in {source}.")


class NoAgent(UserError):
    pass


@contextlib.contextmanager
def new_run(settings: Settings, path: Path | None, init_from: Path | None) -> Iterator[RunContext]:
    opened_at, initial = time.monotonic(), None
    check_backend(settings.backend, settings.map)
    if init_from:
        init_from, initial = find_agent(
            init_from, map_name=None if init_from.is_file() else settings.map
        )
        for name in NETWORK_SETTINGS:
            if (theirs := getattr(initial.settings, name)) != getattr(settings, name):
                raise UserError(
                    f"{init_from} has {name} {theirs}, so the new run must have that too."
                )
    folder = RunFolder(path or new_folder(settings.map))
    check_vacant(folder.path)
    folder.path.mkdir(parents=True, exist_ok=True)
    with locked(folder.path):
        check_vacant(folder.path)  # Again, in case another trainer came and went.
        source = str(init_from.resolve()) if init_from else None
        folder.update_record(init_from=source, versions=package_versions(), changes=[])
        write_settings(folder.settings, settings)
        log.info("Training in %s", folder.path)
        yield RunContext(folder, settings, None, initial, opened_at)


def _changed(before: Settings, after: Settings) -> dict[str, list[Any]]:
    changes = {
        n: [old, new] for n, old in vars(before).items() if old != (new := getattr(after, n))
    }
    for name, (old, new) in changes.items():
        if not OPTIONS[name].changeable:
            raise UserError(
                f"{name} cannot change on resume (the run has {old}, not {new})."
                " Start a new run, with --init_from to keep the weights."
            )
    return changes


@contextlib.contextmanager
def resumed_run(path: Path, overrides: Mapping[str, Any]) -> Iterator[RunContext]:
    """Edits to the run's settings file count as overrides too."""
    opened_at, folder = time.monotonic(), RunFolder(path)
    if not folder.exists():
        raise UserError(f"There is no run to resume in {path}.")
    with locked(path):
        record = folder.read_record()
        folder.clear_partial_files()
        checkpoint = folder.latest(set_damaged_aside=True)
        if checkpoint and not checkpoint.training:
            raise DamagedFile(
                f"The newest checkpoint in {path} holds only weights. Use --init_from."
            )
        if (
            not checkpoint
            and folder.metrics.exists()
            and folder.metrics.read_bytes().count(b"\n") > 1
        ):
            raise UserError(
                f"{path} has lost its checkpoints. --init_from can start from its best.npz."
            )
        written = read_settings(folder.settings)
        before = checkpoint.settings if checkpoint else Settings(**written)
        settings = Settings(**overlay(overlay(vars(before), written), parse_settings(overrides)))
        steps = checkpoint.steps if checkpoint else 0
        changes = _changed(before, settings)
        check_backend(settings.backend, settings.map)
        entry = {"steps": steps, "settings": changes, "versions": package_versions()}
        if changes or entry["versions"] != record.get("versions"):
            history = [earlier for earlier in record.get("changes", []) if earlier != entry]
            folder.update_record(changes=[*history, entry])
            write_settings(folder.settings, settings)
        log.info("Resuming %s from step %s.", path, f"{steps:,}")
        for name, (old, new) in changes.items():
            log.info("Changed %s from %s to %s.", name, old, new)
        source = None if checkpoint else record.get("init_from")
        initial = load_checkpoint(Path(source)) if source else None
        yield RunContext(folder, settings, checkpoint, initial, opened_at)
