"""Finished runs, in groups whose members differ in nothing but the seed."""

import dataclasses
import logging
import statistics
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from common.config.user_code import is_code, parts_of
from common.evaluation.intervals import interval_of
from common.runs.folder import RunFolder
from common.runs.outcome import final_result, has_diverged, record_of, spent_its_budget
from common.runs.results import Result
from minigames.errors import UserError

# These change no score, beyond rounding.
_IGNORED = ("seed", "threads", "max_restarts", "report_steps")
_ALWAYS_NAMED = ("map", "backend", "step_mul", "eval_episodes")

log = logging.getLogger("sc2-a2c")


class Run(NamedTuple):
    folder: RunFolder
    seed: int
    score: float


@dataclasses.dataclass
class Group:
    """`settings` has the conditions of its scores, and whatever differs between the groups."""

    settings: dict[str, Any]
    label: str  # The backend's.
    runs: list[Run]
    diverged: list[int] = dataclasses.field(default_factory=list)  # These seeds have no score.

    @property
    def scores(self) -> list[float]:
        return [run.score for run in self.runs]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores)

    @property
    def interval(self) -> tuple[float, float] | None:
        """95%, over the seeds."""
        return interval_of(self.scores)

    def as_json(self) -> dict[str, Any]:
        return {
            "settings": self.settings,
            "label": self.label,
            "seeds": [run.seed for run in self.runs],
            "scores": self.scores,
            "mean": self.mean,
            "interval": self.interval,
            "diverged": self.diverged,
            "runs": [str(run.folder.path) for run in self.runs],
        }


def _folders(paths: Iterable[Path]) -> list[RunFolder]:
    found: dict[Path, RunFolder] = {}
    for path in paths:
        folders = [RunFolder(file.parent) for file in sorted(path.rglob("settings.toml"))]
        if not (runs := list(filter(RunFolder.exists, folders))):
            raise UserError(f"There is no run in {path}.")
        found |= {run.path.resolve(): run for run in runs}
    return list(found.values())


def _history(
    settings: dict[str, Any], changes: list[dict[str, Any]], result: Result | None
) -> dict[str, Any]:
    """The settings that it trained with last, and under "changes" how it came to them."""
    late = [entry for entry in changes if result and entry["steps"] >= result.steps]
    before = settings | {
        n: old for entry in late[::-1] for n, (old, _) in entry["settings"].items()
    }
    if result and spent_its_budget(before, result):  # The late changes came after its end.
        settings, changes = before, [entry for entry in changes if entry not in late]
    words = {
        f"{name} was {'none' if old in (None, '') else old} until step {entry['steps']:,}": None
        for entry in changes
        for name, (old, _) in entry["settings"].items()
        if entry["steps"] and name not in (*_IGNORED, "eval_episodes")
    }
    return settings | {"changes": "; ".join(words)}


def _conditions(folder: RunFolder, result: Result | None) -> tuple[dict[str, Any], int]:
    """Everything that its score may depend on, and its seed."""
    record, checkpoint = record_of(folder), folder.latest()
    if not checkpoint or (result and result.steps != checkpoint.steps):
        raise ValueError
    settings = _history(vars(checkpoint.settings), record.get("changes") or [], result)
    if result and result.evaluation:
        settings["eval_episodes"] = result.evaluation["episodes"]
    conditions = {"arm": record.get("arm") or ""} | settings
    conditions |= {name: record.get(name) for name in ("init_from", "game_version")}
    for name in ("inherited_steps", "rules_version", "features_version"):
        conditions[name] = getattr(checkpoint, name)
    for name, value in settings.items():
        if is_code(value):  # Name() and Name are the same.
            conditions[name] = f"{parts_of(value).place}:{parts_of(value).label}"
    kept = {name: value for name, value in conditions.items() if name not in _IGNORED}
    return kept, checkpoint.settings.seed


def _add(folder: RunFolder, groups: list[Group]) -> None:
    result = final_result(folder)
    if not result and not has_diverged(folder):
        raise ValueError
    conditions, seed = _conditions(folder, result)
    label = str((result.evaluation or {})["label"]) if result else ""
    alike = (
        g for g in groups if g.settings == conditions and (g.label or label) == (label or g.label)
    )
    group = next(alike, Group(conditions, label, []))
    if not result:
        log.warning("Leaving out %s, which diverged.", folder.path)
        group.diverged = sorted({*group.diverged, seed})
    elif seed in [other.seed for other in group.runs]:
        log.warning("Leaving out %s, which repeats another run's seed.", folder.path)
    else:
        group.label, run = label, Run(folder, seed, float(result.score or 0))
        group.runs = sorted([*group.runs, run], key=lambda run: run.seed)
    if group not in groups:
        groups.append(group)


def group_runs(paths: Iterable[Path]) -> list[Group]:
    """Of every run in or under these folders."""
    groups: list[Group] = []
    for folder in _folders(paths):
        try:
            _add(folder, groups)
        except (KeyError, TypeError, ValueError, AttributeError, OSError, UserError) as error:
            reason = f"{error} " if isinstance(error, UserError) else ""
            hint = "which has no final score. --resume gives it one"
            log.warning("%sLeaving out %s, %s.", reason, folder.path, hint)
    if not (groups := [group for group in groups if group.runs]):
        raise UserError("None of these runs has finished.")
    named = [name for name in groups[0].settings if name in _ALWAYS_NAMED or _differs(name, groups)]
    for group in groups:
        group.settings = {name: group.settings[name] for name in named}
    return sorted(groups, key=_order)


def _differs(name: str, groups: list[Group]) -> bool:
    """Within a map, since each map has defaults of its own. Changes are always named."""
    firsts = {group.settings["map"]: group.settings[name] for group in groups}
    varied = name in ("variation", "physics", "changes", "arm") and any(firsts.values())
    return varied or any(g.settings[name] != firsts[g.settings["map"]] for g in groups)


def _order(group: Group) -> list[tuple[float, str]]:
    values = group.settings.values()
    return [(value, "") if isinstance(value, int | float) else (0, str(value)) for value in values]
