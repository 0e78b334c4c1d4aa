"""The tables of docs/results.md and docs/mixing.md, from whichever runs have finished."""

import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scipy.stats import ttest_ind

from benchmarks.figures import trainings
from benchmarks.figures.playing import FIGHT_EPISODES, range_ends, score, usual_episodes
from benchmarks.figures.trainings import study_arm, study_episodes
from benchmarks.tables import header, row
from common.config.defaults import SCHEMES
from common.evaluation.intervals import interval_of
from minigames.spec.maps import MAPS


def _number(value: float, size: float) -> str:
    return f"{value:,.{int(abs(size) < 220)}f}"


def _with_margin(mean: float, interval: Sequence[float] | None) -> str:
    return _number(mean, mean) + (f" ± {_number(interval[1] - mean, mean)}" if interval else "")


def _over_episodes(summary: dict[str, Any]) -> str:
    return _with_margin(summary["mean"], summary["interval"])


def _over_seeds(scores: list[float]) -> str:
    return _with_margin(statistics.fmean(scores), interval_of(scores)) if scores else ""


def _each_seed(scores: list[float]) -> str:
    if not scores:
        return ""
    mean = statistics.fmean(scores)
    return f"{_number(mean, mean)} ({', '.join(_number(one, mean) for one in scores)})"


def table_interface(root: Path) -> None:
    header("Map", "Default run (each seed)", "Shipped agent", "Script", "Untrained", "Random")
    for arm in trainings.TABLE:
        many, few = usual_episodes(arm.map), study_episodes(arm.map)
        players = (("shipped", many), ("script", many), ("untrained", few), ("random", few))
        cells = (_over_episodes(score(root, agent, arm.map, count)) for agent, count in players)
        row(arm.map, _each_seed(arm.scores(root)), *cells)


def pysc2_interface(root: Path) -> None:
    columns = ("Mixed (each seed)", "Shipped agent", "No teacher (each seed)", "Untrained")
    header("Map", *columns, "FullyConv, real")
    for mixed, alone in zip(trainings.MIXED, trainings.TEACHERLESS, strict=True):
        name, published = mixed.map, MAPS[mixed.map].published
        shipped, untrained = (
            _over_episodes(score(root, agent, name, study_episodes(name), "pysc2"))
            for agent in ("shipped", "untrained")
        )
        taught, untaught = (_each_seed(arm.scores(root)) for arm in (mixed, alone))
        row(name, taught, shipped, untaught, untrained, published and f"{published.fullyconv:,}")


def paper(root: Path) -> None:
    header("Map", "`paper` with no teacher (each seed)")
    row(trainings.PAPER.map, _each_seed(trainings.PAPER.scores(root)))


def sensitivity(root: Path) -> None:
    header("Map", "At the best fit", "Worst case", "With")
    for name, episodes in FIGHT_EPISODES.items():
        usual = score(root, "shipped", name, episodes)
        scores = {
            f"`{number}` {end:g}": score(root, "shipped", name, episodes, "table", **{number: end})
            for number, end in range_ends(name)
        }
        worst = min(scores, key=lambda change: scores[change]["mean"])
        kept = f"{_over_episodes(scores[worst])} ({scores[worst]['mean'] / usual['mean']:.0%})"
        row(name, _over_episodes(usual), kept, worst)


def leads(root: Path) -> None:
    header("Budget", "`games` (each seed)", "`none` (each seed)", "Lead")
    for budget, arms in trainings.LEADS.items():
        mixed, alone = (arm.scores(root) for arm in arms)
        if min(len(mixed), len(alone)) > 1:
            low, high = ttest_ind(mixed, alone, equal_var=False).confidence_interval()
            lead = _with_margin((low + high) / 2, (low, high))
            row(budget, _each_seed(mixed), _each_seed(alone), lead)


def study(root: Path) -> None:
    header("Map", "Untrained", *(f"`{scheme}`" for scheme in SCHEMES), "Script")
    for name in MAPS:
        untrained = score(root, "untrained", name, study_episodes(name))["mean"]
        script = score(root, "script", name, usual_episodes(name))["mean"]
        cells = (_over_seeds(study_arm(name, scheme).scores(root)) for scheme in SCHEMES)
        row(name, f"{untrained:,.0f}", *cells, f"{script:,.0f}")


TABLES = (table_interface, pysc2_interface, paper, sensitivity, leads, study)
