"""Begins a series and works through its runs. Any number of processes may do so at once."""

import contextlib
import json
import logging
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from a2c.api import resume, train
from a2c.series.checks import check_new, check_revised, settings_of
from a2c.series.plan import Plan, PlannedRun, new_plan, read_plan
from common.config.settings import overlay
from common.config.settings_file import read_settings
from common.config.sweeps import code_in
from common.config.user_code import same_code
from common.runs.folder import SERIES_FILE, RunFolder, check_vacant, locked, new_folder
from common.runs.outcome import (
    final_result,
    has_diverged,
    mark_diverged,
    record_of,
    spent_its_budget,
)
from common.runs.results import Callback, Progress, Result
from minigames.errors import Diverged, UserError

_ALWAYS_ACCEPTED = ("timesteps", "minutes", "eval_episodes")  # On resume, by any run.

log = logging.getLogger("sc2-a2c")


class Status(NamedTuple):
    finished: list[Result]
    diverged: list[Path]
    unfinished: list[Path]  # Waiting, stopped, or in another process's hands.


def _plan_lock(path: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(path / ".lock-plan")


def begin_series(
    maps: list[str],
    given: Mapping[str, Any],
    path: Path | None,
    init_from: Path | None,
    arms: Mapping[str, Any] | None = None,
    named: Collection[str] = (),
) -> Path:
    """Checks every run's settings, and writes the plan down. A folder that has it is joined."""
    plan = new_plan(maps, given, arms or {}, init_from)
    check_new(plan, named)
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
        check_revised(plan, changes, path)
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
        except filelock.Timeout, UserError:
            free = False
        yield free


def _changes_due(plan: Plan, folder: RunFolder, changes: Mapping[str, Any]) -> dict[str, Any]:
    """`changes`, after those of earlier resumes that were stopped before they reached this run."""
    due: dict[str, Any] = {}
    for revision in [*plan.revisions[record_of(folder).get("revisions", 0) :], changes]:
        due = overlay(due, revision)
    return due


def _has_finished(folder: RunFolder, changes: Mapping[str, Any]) -> Result | None:
    """Its result, unless its budget or its final evaluation has changed."""
    if not (result := final_result(folder)) or not folder.settings.exists():
        return None
    settings = overlay(read_settings(folder.settings), changes)
    is_scored = (result.evaluation or {}).get("episodes") == settings.get("eval_episodes")
    return result if is_scored and spent_its_budget(settings, result) else None


def _would_diverge_again(folder: RunFolder, changes: Mapping[str, Any]) -> bool:
    if not has_diverged(folder):
        return False
    written = read_settings(folder.settings)  # It leaves out whatever is empty.
    return all(same_code(written.get(n) or None, value or None) for n, value in changes.items())


def _resume(path: Path, changes: Mapping[str, Any], callback: Callback, **options: Any) -> Result:
    """A change may come too late for one run, or mean nothing to it. That run goes on without."""
    began = False

    def relay(progress: Progress) -> bool | None:
        nonlocal began
        began = True
        return callback(progress)

    least = {n: changes[n] for n in _ALWAYS_ACCEPTED if n in changes} | code_in(changes)
    try:
        return resume(path, callback=relay, **options, **changes)
    except UserError as error:
        if began or least == changes:
            raise
        log.warning("%s keeps its own settings. %s", path, error)
    return resume(path, callback=callback, **options, **least)


def _work_on(
    plan: Plan, run: PlannedRun, folder: RunFolder, changes: Mapping[str, Any], **options: Any
) -> Result | None:
    """None if there was nothing to do, or if the run diverged."""
    result = None
    try:
        if folder.exists():
            due = _changes_due(plan, folder, changes) | code_in(run.settings)
            if _has_finished(folder, due) or _would_diverge_again(folder, due):
                return None
            result = _resume(folder.path, due, **options)
        else:
            result = train(settings_of(plan, run), folder.path, init_from=plan.init_from, **options)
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
        log.info(
            "Each of the %s %s gets the full budget of %s.", len(runs), what, " and ".join(budget)
        )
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
        elif result := _has_finished(folder, _changes_due(plan, folder, {})):
            status.finished.append(result)
        else:
            status.unfinished.append(folder.path)
    return status
