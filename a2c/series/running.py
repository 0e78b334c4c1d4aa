"""Begins a series and works through its runs. Any number of processes may do so at once."""

import contextlib
import json
import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from a2c.api import check_parts, resume, train
from a2c.series.plan import Plan, PlannedRun, new_plan, read_plan
from common.config.settings import OPTIONS, Settings, overlay
from common.config.settings_file import read_settings
from common.config.sweeps import code_in, refuse_unnamed_code
from common.config.user_code import same_code
from common.runs.context import inherit
from common.runs.folder import SERIES_FILE, RunFolder, check_vacant, locked, new_folder
from common.runs.outcome import final_result, has_diverged, mark_diverged, spent_its_budget
from common.runs.results import Callback, Result
from minigames.backends import check_backend
from minigames.errors import Diverged, UserError

log = logging.getLogger("sc2-a2c")


class Status(NamedTuple):
    finished: list[Result]
    diverged: list[Path]
    unfinished: list[Path]  # Waiting, stopped, or in another process's hands.


def _plan_lock(path: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(path / ".lock-plan")


def _source(plan: Plan) -> Path | None:
    return Path(plan.init_from) if plan.init_from else None


def _check(plan: Plan, changes: Mapping[str, Any], path: Path | None) -> None:
    """Refuses now what any of the runs would refuse later. `path` is that of a begun series."""
    runs, checked = plan.runs(), set()
    refuse_unnamed_code([run.settings for run in runs.values()])
    for name, run in runs.items():
        if path and changes and RunFolder(path / name).settings.exists():
            _check_changes(RunFolder(path / name), changes)
        if path and RunFolder(path / name).exists():
            continue
        settings, _ = inherit(run.settings, _source(plan))
        parts = [v for name, v in vars(settings).items() if OPTIONS[name].kind not in (int, float)]
        if (key := repr([*parts, settings.step_mul])) not in checked:
            check_backend(settings.backend, settings.spec)
            check_parts(settings)
            checked.add(key)


def _check_changes(folder: RunFolder, changes: Mapping[str, Any]) -> None:
    written = read_settings(folder.settings)
    before, after = vars(Settings(**written)), vars(Settings(**overlay(written, changes)))
    for name in changes:
        if not OPTIONS[name].changeable and not same_code(before[name], after[name]):
            raise UserError(
                f"{name} cannot change on resume ({folder.path} has {before[name]},"
                f" not {after[name]})."
            )


def begin_series(
    maps: list[str],
    given: Mapping[str, Any],
    path: Path | None,
    init_from: Path | None,
    arms: Mapping[str, Any] | None = None,
) -> Path:
    """Checks every run's settings, and writes the plan down. A folder that has it is joined."""
    plan = new_plan(maps, given, arms or {}, init_from)
    _check(plan, {}, None)
    path = path or new_folder("sweep" if plan.sweep or plan.arms else "maps")
    path.mkdir(parents=True, exist_ok=True)
    if not any(path.glob(".lock*")) and not (path / SERIES_FILE).exists():
        check_vacant(path)  # No lock file is left in a folder that is not ours.
    with _plan_lock(path):
        has_plan = (path / SERIES_FILE).exists()
        if not has_plan or json.dumps(vars(read_plan(path))) != json.dumps(vars(plan)):
            check_vacant(path)
            plan.write(path)
    return path


def revise_series(
    path: Path, maps: list[str], overrides: Mapping[str, Any]
) -> tuple[Plan, dict[str, Any]]:
    """Checks the overrides and adds them to the plan. Returns it, and what changes in each run."""
    with _plan_lock(path):
        written = read_plan(path)
        plan, changes = written.revised(maps, overrides)
        _check(plan, changes, path)
        if plan != written:
            plan.write(path)
    return plan, changes


@contextlib.contextmanager
def _claim(run_dir: Path) -> Iterator[bool]:
    """Whether this process has the run to itself. The system frees a dead process's claims."""
    with contextlib.ExitStack() as stack:
        try:
            claim = filelock.FileLock(run_dir.with_name(f".lock-run-{run_dir.name}"))
            stack.enter_context(claim.acquire(blocking=False))
            if run_dir.is_dir():
                with locked(run_dir):  # Somebody may have resumed this run by itself.
                    pass
            free = True
        except (filelock.Timeout, UserError):
            free = False
        yield free


def _changes_due(plan: Plan, folder: RunFolder, changes: Mapping[str, Any]) -> dict[str, Any]:
    """`changes`, after those of earlier resumes that were stopped before they reached this run."""
    due: dict[str, Any] = {}
    for revision in [*plan.revisions[folder.read_record().get("revisions", 0) :], changes]:
        due = overlay(due, revision)
    return due


def _is_over(folder: RunFolder, changes: Mapping[str, Any]) -> bool:
    """Whether it has finished or diverged, under the settings that it would have now."""
    if not folder.settings.exists():
        return False
    written = read_settings(folder.settings)
    # The file leaves out whatever is empty.
    if not all(same_code(written.get(n) or None, value or None) for n, value in changes.items()):
        return False
    if has_diverged(folder):
        return True
    result = final_result(folder)
    return bool(
        result
        and spent_its_budget(written, result)
        and (result.evaluation or {}).get("episodes") == written.get("eval_episodes")
    )


def _work_on(
    plan: Plan, run: PlannedRun, folder: RunFolder, changes: Mapping[str, Any], **options: Any
) -> Result | None:
    """None if there was nothing to do, or if the run diverged."""
    result = None
    try:
        if folder.exists():
            due = _changes_due(plan, folder, changes) | code_in(run.settings)
            if _is_over(folder, due):
                return None
            result = resume(folder.path, **options, **due)
        else:
            settings, _ = inherit(run.settings, _source(plan))
            result = train(settings, folder.path, init_from=plan.init_from, **options)
    except Diverged:
        log.warning("%s diverged: its loss is not finite. Going on with the rest.", folder.path)
        mark_diverged(folder)
    folder.update_record(arm=run.arm, revisions=len(plan.revisions))
    return result


def run_series(
    path: Path, maps: list[str], overrides: Mapping[str, Any], callback: Callback, **options: Any
) -> Iterator[Result]:
    """Trains or resumes each free run, until one is stopped. Any `maps` must be the plan's."""
    plan, changes = revise_series(path, maps, overrides)
    runs = plan.runs()
    if budget := [f"--{name}" for name in ("timesteps", "minutes") if plan.settings.get(name)]:
        what = "runs" if plan.sweep or plan.arms else "maps"
        log.info("Each of the %s %s gets the whole of %s.", len(runs), what, " and ".join(budget))
    for name, run in runs.items():
        folder = RunFolder(path / name)
        with _claim(folder.path) as free:
            result = free and _work_on(plan, run, folder, changes, callback=callback, **options)
        if result:
            yield result
            if not result.finished:
                return


def series_status(path: Path) -> Status:
    status, plan = Status([], [], []), read_plan(path)
    for name in plan.runs():
        folder = RunFolder(path / name)
        if has_diverged(folder):
            status.diverged.append(folder.path)
        elif (result := final_result(folder)) and _is_over(folder, {}):
            status.finished.append(result)
        else:
            status.unfinished.append(folder.path)
    return status
