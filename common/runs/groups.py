"""Finished runs, grouped by all their settings but the seed."""

import dataclasses
import logging
import statistics
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from common.evaluation.intervals import interval_of
from common.runs.folder import RUN_FORMAT, RunFolder
from common.storage import read_json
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


def _finished(folder: RunFolder) -> tuple[dict[str, Any], str, Run] | None:
    """The settings that it really ran with, its backend's label, and its score."""
    try:
        record, checkpoint = read_json(folder.record, RUN_FORMAT), folder.latest()
        result = record["result"]
        if checkpoint and checkpoint.steps == result["steps"]:
            settings = vars(checkpoint.settings) | {"init_from": record.get("init_from")}
            run = Run(folder, checkpoint.settings.seed, float(result["score"]))
            kept = {name: value for name, value in settings.items() if name not in _IGNORED}
            return kept, str(result["evaluation"]["label"]), run
    except (KeyError, TypeError, ValueError, OSError):
        pass
    except UserError as error:
        log.warning("%s", error)
    log.warning("Leaving out %s, which has no final score. --resume gives it one.", folder.path)
    return None


def group_runs(paths: Iterable[Path]) -> list[Group]:
    """Of every run in or under these folders."""
    groups: list[Group] = []
    for settings, label, run in filter(None, map(_finished, _folders(paths))):
        group = next((g for g in groups if (g.settings, g.label) == (settings, label)), None)
        if group is None:
            groups.append(Group(settings, label, [run]))
        elif run.seed in [other.seed for other in group.runs]:
            log.warning("Leaving out %s, which repeats another run's seed.", run.folder.path)
        else:
            group.runs = sorted([*group.runs, run], key=lambda run: run.seed)
    if not groups:
        raise UserError("None of these runs has finished.")
    named = [name for name in groups[0].settings if name in _ALWAYS_NAMED or _differs(name, groups)]
    for group in groups:
        group.settings = {name: group.settings[name] for name in named}
    return sorted(groups, key=_order)


def _differs(name: str, groups: list[Group]) -> bool:
    """Within a map, since each map has defaults of its own. A variation is always named."""
    firsts = {group.settings["map"]: group.settings[name] for group in groups}
    varied = name in ("variation", "physics") and any(firsts.values())
    return varied or any(g.settings[name] != firsts[g.settings["map"]] for g in groups)


def _order(group: Group) -> list[tuple[float, str]]:
    values = group.settings.values()
    return [(value, "") if isinstance(value, int | float) else (0, str(value)) for value in values]
