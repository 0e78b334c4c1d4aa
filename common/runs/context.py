"""Opens a new or resumed run, and refuses requests that would lose or muddle a run."""

import contextlib
import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from common.config.defaults import fine_tuning_defaults, scratch_defaults
from common.config.idle import refuse_idle
from common.config.settings import OPTIONS, Settings, overlay, parse_settings
from common.config.settings_file import read_settings, write_settings
from common.config.user_code import same_code, with_stored_parameters
from common.evaluation.recordings import with_recorded_settings
from common.runs.budget import Origin, is_trained, used_by, with_new_budget
from common.runs.checkpoint import Checkpoint, load_checkpoint
from common.runs.folder import (
    RunFolder,
    check_vacant,
    locked,
    new_folder,
    package_versions,
)
from common.runs.metrics import Metrics
from common.runs.search import Found, find_agent
from common.storage import DamagedFile
from minigames.backends import BACKENDS, check_backend
from minigames.errors import UserError

_NETWORK_SETTINGS = (
    *("map", "interface", "screen", "minimap"),
    *("policy", "width", "lstm_layers", "base_actions"),
)
_BUDGETS = ("timesteps", "minutes")
_TEACHER_SETTINGS = ("mixing", "label_share", "script", "demonstrations", "imitation_weight")

log = logging.getLogger("sc2-a2c")


class RunContext(NamedTuple):
    folder: RunFolder
    settings: Settings
    checkpoint: Checkpoint | None  # To resume from.
    initial: Checkpoint | None  # To take the first weights from.
    opened_at: float  # By time.monotonic.
    origin: Origin = Origin()


def inherit(given: Mapping[str, Any], init_from: Path | None) -> tuple[Settings, Found | None]:
    """A new run's settings, and where its first weights come from. Nothing is written."""
    if not init_from:
        return Settings(**with_recorded_settings(given)), None
    given = parse_settings(given)
    found = find_agent(init_from, map_name=given.get("map"))
    theirs = vars(found.checkpoint.settings)
    if "policy" in given:
        given["policy"] = with_stored_parameters(given["policy"], theirs["policy"])
    for name in _NETWORK_SETTINGS:
        if name == "map" and found.checkpoint.settings.can_play(given.get("map")):
            continue
        if not same_code(given.get(name, theirs[name]), theirs[name]):
            raise UserError(
                f"{found.path} has {name} {theirs[name]}, so the new run must have that too."
            )
    names = [*_NETWORK_SETTINGS, "step_mul", "without_features"]
    if "physics" in BACKENDS[given.get("backend", Settings().backend)].options:
        names += ["physics"] if "map" in given else ["physics", "variation"]
    inherited = {name: theirs[name] for name in names}
    if "variation" in inherited:  # The numbers that the user gives now count before the run's.
        overruled = given.get("physics", {})
        inherited["variation"] = {
            k: v for k, v in theirs["variation"].items() if k not in overruled
        }
    settings = Settings(**inherited | given)
    behind = found.checkpoint.steps_on(settings.map)
    if settings.recipe == "auto" and is_trained(settings, behind, settings.timesteps or math.inf):
        settings = Settings(**overlay(inherited | given, {"recipe": "finetune"}))
    return settings, found


@contextlib.contextmanager
def new_run(settings: Settings, path: Path | None, source: Found | None) -> Iterator[RunContext]:
    opened_at = time.monotonic()
    check_backend(settings.backend, settings.spec)
    folder = RunFolder(path or new_folder(settings.map))
    check_vacant(folder.path)
    folder.path.mkdir(parents=True, exist_ok=True)
    with locked(folder.path):
        check_vacant(folder.path)  # Again, in case another trainer came and went.
        init_from = str(source.path.resolve()) if source else None
        folder.update_record(init_from=init_from, versions=package_versions(), changes=[])
        write_settings(folder.settings, settings)
        log.info("Training in %s", folder.path)
        yield RunContext(folder, settings, None, source.checkpoint if source else None, opened_at)


def _changed(before: Settings, after: Settings) -> dict[str, list[Any]]:
    pairs = {name: [old, getattr(after, name)] for name, old in vars(before).items()}
    changes = {name: pair for name, pair in pairs.items() if not same_code(*pair)}
    for name, (old, new) in changes.items():
        if not OPTIONS[name].changeable:
            raise UserError(
                f"{name} cannot change on resume (the run has {old}, not {new})."
                " Start a new run, with --init_from to keep the weights."
            )
    return changes


def _going_on(
    checkpoint: Checkpoint, settings: Settings, named: set[str]
) -> tuple[Settings, Origin]:
    """The settings and the recipe's origin. A new budget may start fine-tuning."""
    assert checkpoint.training
    before, origin = checkpoint.settings, Origin(*checkpoint.training["origin"])
    metrics, changed = Metrics.from_json(checkpoint.training["metrics"]), _changed(before, settings)
    if changed.keys() & _BUDGETS:
        origin, fine_tunes = with_new_budget(
            origin, before, settings, metrics, checkpoint.inherited_steps
        )
        if fine_tunes:
            values, given = vars(settings), {name: getattr(settings, name) for name in named}
            handover = {"handover": settings.handover or scratch_defaults(values)["handover"]}
            defaults = handover | fine_tuning_defaults(given)
            settings = Settings(**overlay(values | defaults | given, {"recipe": "finetune"}))
    refuse_idle(settings, changed)
    used = used_by(metrics, settings)
    for name in changed:
        if used == 1 and name not in (*_BUDGETS, "eval_episodes", "threads", "max_restarts"):
            raise UserError(
                f"The run has finished, so --{name} needs a larger budget too."
                " Raise --timesteps or --minutes."
            )
        is_taught = settings.kept_games or origin.progress(used) < settings.handover
        if name in _TEACHER_SETTINGS and settings.has_teacher and not is_taught:
            raise UserError(
                f"The script has stopped teaching, so --{name} needs a later --handover."
            )
        if name == "critic_warmup" and metrics.updates - origin.updates >= max(changed[name]):
            raise UserError(
                "The critic has warmed up already, so --critic_warmup would do nothing."
            )
    return settings, origin


@contextlib.contextmanager
def resumed_run(
    path: Path, overrides: Mapping[str, Any], check: Callable[[Settings], object]
) -> Iterator[RunContext]:
    """Edits to the run's settings file count as overrides too. `check` may refuse the result."""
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
        written = read_settings(folder.settings) if folder.settings.exists() else {}
        superseded = (checkpoint.training or {}).get("superseded", {}) if checkpoint else {}
        written = {name: value for name, value in written.items() if superseded.get(name) != value}
        before = checkpoint.settings if checkpoint else Settings(**written)
        settings = Settings(**overlay(overlay(vars(before), written), parse_settings(overrides)))
        steps, origin = checkpoint.steps if checkpoint else 0, Origin()
        if checkpoint:
            settings, origin = _going_on(
                checkpoint, settings, {*_changed(before, settings), *overrides}
            )
        changes = _changed(before, settings)
        check_backend(settings.backend, settings.spec)
        check(settings)
        entry = {"steps": steps, "settings": changes, "versions": package_versions()}
        if changes or superseded or not written or entry["versions"] != record.get("versions"):
            history = [earlier for earlier in record.get("changes", []) if earlier != entry]
            folder.update_record(changes=[*history, entry])
            write_settings(folder.settings, settings)
        log.info("Resuming %s from step %s.", path, f"{steps:,}")
        for name, (old, new) in changes.items():
            log.info("Changed %s from %s to %s.", name, old, new)
        source = None if checkpoint else record.get("init_from")
        initial = load_checkpoint(Path(source)) if source else None
        yield RunContext(folder, settings, checkpoint, initial, opened_at, origin)
