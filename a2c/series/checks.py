"""Refuses, before any run of a series trains, what one of them would refuse hours later."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from a2c.api import check_parts
from a2c.series.plan import Plan, PlannedRun
from common.config.idle import chosen_names, idle_settings, refuse_idle
from common.config.settings import OPTIONS, Settings, overlay
from common.config.settings_file import read_settings
from common.config.sweeps import refuse_unnamed_code
from common.config.user_code import same_code
from common.runs.context import inherit
from common.runs.folder import RunFolder
from common.runs.outcome import final_result, spent_its_budget
from minigames.backends import check_backend
from minigames.errors import UserError


def _inherit(plan: Plan, given: Mapping[str, Any]) -> Settings:
    return inherit(given, Path(plan.init_from) if plan.init_from else None)[0]


def settings_of(plan: Plan, run: PlannedRun) -> Settings:
    """One run's settings, less those that only other runs use, such as `epochs` under A2C."""
    settings = _inherit(plan, run.settings)
    idle = idle_settings(settings).keys() & chosen_names(settings)
    return _inherit(plan, {n: value for n, value in run.settings.items() if n not in idle})


def _refuse_if_idle_in_all(names: Collection[str], runs: list[Settings]) -> None:
    refuse_idle(runs[0], set(names).intersection(*map(idle_settings, runs)))


def _check_parts(runs: list[Settings]) -> None:
    """Trying users' code may be slow, so runs that differ only in numbers are checked once."""
    kinds = {}
    for settings in runs:
        parts = [v for name, v in vars(settings).items() if OPTIONS[name].kind not in (int, float)]
        kinds[repr([*parts, settings.step_mul])] = settings
    for settings in kinds.values():
        check_backend(settings.backend, settings.spec)
        check_parts(settings)


def check_new(plan: Plan, named: Collection[str]) -> None:
    """`named` are the settings that were given as flags, each of which has to count."""
    planned = list(plan.runs().values())
    refuse_unnamed_code([run.settings for run in planned])
    runs = [_inherit(plan, run.settings) for run in planned]
    shared = {*plan.settings, *plan.sweep}.intersection(chosen_names(runs[0]))
    _refuse_if_idle_in_all(shared.union(named), runs)
    for arm, own in plan.arms.items():
        pairs = zip(runs, planned, strict=True)
        _refuse_if_idle_in_all(own, [settings for settings, run in pairs if run.arm == arm])
    _check_parts(runs)


def check_revised(plan: Plan, changes: Mapping[str, Any], path: Path) -> None:
    planned = {path / name: run for name, run in plan.runs().items()}
    refuse_unnamed_code([run.settings for run in planned.values()])
    waiting = [
        _inherit(plan, r.settings) for at, r in planned.items() if not RunFolder(at).exists()
    ]
    _check_parts(waiting)
    begun = [folder for folder in map(RunFolder, planned) if changes and folder.settings.exists()]
    compared = [(folder, *_before_and_after(folder, changes)) for folder in begun]
    going_on = waiting + [
        after
        for folder, _, after in compared
        if not ((result := final_result(folder)) and spent_its_budget(vars(after), result))
    ]
    changed = {
        name
        for name in changes.keys() - {"timesteps", "minutes", "eval_episodes"}
        if not compared or any(not _same(name, before, after) for _, before, after in compared)
    }
    if changed and not going_on:
        raise UserError(
            f"Every run has finished, so --{min(changed)} needs a larger budget too."
            " Raise --timesteps or --minutes."
        )
    if changed:
        _refuse_if_idle_in_all(changed, going_on)


def _same(name: str, first: Settings, second: Settings) -> bool:
    return same_code(getattr(first, name), getattr(second, name))


def _before_and_after(folder: RunFolder, changes: Mapping[str, Any]) -> tuple[Settings, Settings]:
    written = read_settings(folder.settings)
    before, after = Settings(**written), Settings(**overlay(written, changes))
    for name in changes:
        if not OPTIONS[name].changeable and not _same(name, before, after):
            raise UserError(
                f"{name} cannot change on resume ({folder.path} has {getattr(before, name)},"
                f" not {getattr(after, name)})."
            )
    return before, after
