"""Groups of runs as the rows of a table, and as one plot."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from common.config.settings import OPTIONS
from common.config.user_code import is_code, parts_of
from common.evaluation.intervals import interval_of
from common.runs.groups import Group
from common.runs.metrics import Row
from common.runs.metrics_log import read_rows
from common.storage import replacing
from minigames.errors import UserError
from viewer.file_kinds import PDF, PNG, SVG, check_replaceable
from viewer.tables import as_text

AXES = {"steps": "steps", "time": "seconds"}  # The column of each choice of horizontal axis.
_PLOT_KINDS = {".png": PNG, ".pdf": PDF, ".svg": SVG}
_POINTS = 100
_DASHES = ("-", "--", ":", "-.")  # They tell groups apart once the ten colours are used up.


def comparison_rows(groups: list[Group]) -> list[list[Any]]:
    any_diverged = any(group.diverged for group in groups)
    header = [*groups[0].settings, "game", "seeds", "scores", "mean", "low", "high"]
    return [header + ["diverged seeds"] * any_diverged] + [
        [
            *group.settings.values(),
            group.label,
            " ".join(str(run.seed) for run in group.runs),
            " ".join(f"{score:.1f}" for score in group.scores),
            *(v and round(v, 2) for v in (group.mean, *(group.interval or [None] * 2))),
            *[" ".join(map(str, group.diverged))] * any_diverged,
        ]
        for group in groups
    ]


def _telling_settings(groups: list[Group]) -> list[str]:
    """As few settings as tell each map's groups apart. One choice often moves several defaults."""

    def kinds(names: list[str]) -> int:
        return len({repr([group.settings[n] for n in ("map", *names)]) for group in groups})

    def usefulness(name: str) -> tuple[int, bool]:
        is_choice = name == "arm" or (name in OPTIONS and bool(OPTIONS[name].choices))
        return kinds([*chosen, name]), is_choice

    chosen = ["arm"] if any(group.settings.get("arm") for group in groups) else []
    while kinds([*chosen, best := max(groups[0].settings, key=usefulness)]) > kinds(chosen):
        chosen.append(best)
    return chosen


def legend_labels(groups: list[Group]) -> list[str]:
    def word(name: str, value: Any) -> str:
        if is_code(value):  # Its file is named only if another has a class of the same name.
            others = {g.settings[name] for g in groups if is_code(g.settings[name])} - {value}
            label = parts_of(value).label
            value = value if label in (parts_of(other).label for other in others) else label
        text = as_text(value) or "none"
        return text if name == "arm" and value else f"{name} {text}"

    names = _telling_settings(groups)
    return [", ".join(word(n, group.settings[n]) for n in names) or "mean" for group in groups]


def _column(rows: list[Row], metric: str) -> str:
    """The score is the learner's own, or else, if it played no games, that of its validations."""
    if metric != "score":
        return metric
    return "a2c_score" if any(row["a2c_score"] is not None for row in rows) else "validation_score"


def _curves(runs: list[list[Row]], metric: str, across: str) -> tuple[np.ndarray, np.ndarray]:
    """Places [n], and each seed's value at them [seeds, n], where all seeds have values."""
    curves = []
    for rows in runs:
        column = _column(rows, metric)
        points = np.array([(row[across], row.get(column)) for row in rows], float).reshape(-1, 2)
        if len(points := points[np.isfinite(points).all(1)]):
            curves.append(points.T)
    if not curves:
        return np.zeros(0), np.zeros((1, 0))
    first, last = max(c[0, 0] for c in curves), min(c[0, -1] for c in curves)
    places = np.linspace(first, max(first, last), _POINTS)
    return places, np.array([np.interp(places, *curve) for curve in curves])


def _check_metrics(metrics: Sequence[str], logs: list[list[list[Row]]]) -> None:
    rows = (row for runs in logs for rows in runs for row in rows)
    logged = {name for row in rows for name, value in row.items() if value is not None}
    for metric in set(metrics) - logged - {"score"}:
        known = ", ".join(["score", *sorted(logged)])
        raise UserError(f"None of these runs logged {metric!r}. They have: {known}.")


def _plain(text: str) -> str:
    return text.replace("$", r"\$")


def comparison_figure(
    groups: list[Group], metrics: Sequence[str] = ("score",), against: str = "steps"
) -> Any:
    """A panel for each map and metric, with each group's mean over seeds and its interval."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter

    logs = [
        [read_rows(run.folder.metrics) for run in group.runs if run.folder.metrics.exists()]
        for group in groups
    ]
    _check_metrics(metrics, logs)
    maps = list(dict.fromkeys(group.settings["map"] for group in groups))
    panels = [(name, metric) for name in maps for metric in metrics]
    across = min(len(metrics) if metrics[1:] else len(panels), 3)
    down, width = math.ceil(len(panels) / across), max(4.2 * across, 7.2)

    labels = [textwrap.fill(label, 80) for label in legend_labels(groups)]
    entries: dict[str, Any] = dict.fromkeys(labels)
    longest = max(len(line) for label in entries for line in label.splitlines())
    columns = min(max(int(width / (0.075 * longest + 0.7)), 1), len(entries))
    legend_lines = math.ceil(sum(label.count("\n") + 1 for label in entries) / columns)
    figure = Figure(figsize=(width, 3.8 * down + 0.2 * legend_lines), layout="constrained")

    for place, (name, metric) in enumerate(panels, 1):
        axes = figure.add_subplot(down, across, place)
        games = {group.label: None for group in groups if group.settings["map"] == name}
        for group, label, runs in zip(groups, labels, logs, strict=True):
            if group.settings["map"] == name:
                curves = _curves(runs, metric, AXES[against])
                entries[label] = _draw(axes, *curves, list(entries).index(label))
        axes.set(xlabel=AXES[against], ylabel=_plain(metric), title=f"{name} ({', '.join(games)})")
        if against == "steps":
            axes.xaxis.set_major_formatter(EngFormatter())
        axes.spines[["top", "right"]].set_visible(False)
    if len(entries) > 1:
        style: dict[str, Any] = dict(ncols=columns, frameon=False, fontsize="small")
        figure.legend(entries.values(), map(_plain, entries), loc="outside upper center", **style)
    figure.supxlabel(_caption(groups, metrics), size="small")
    return figure


def _draw(axes: Any, places: np.ndarray, values: np.ndarray, number: int) -> Any:
    style = dict(color=f"C{number % 10}", linestyle=_DASHES[number // 10 % len(_DASHES)])
    (line,) = axes.plot(places, values.mean(0), marker="o", markevery=[-1][: len(places)], **style)
    if len(values) > 1:
        low, high = np.array([interval_of(column.tolist()) for column in values.T]).T
        axes.fill_between(places, low, high, color=style["color"], alpha=0.2, linewidth=0)
    return line


def _caption(groups: list[Group], metrics: Sequence[str]) -> str:
    counts = sorted({len(group.runs) for group in groups})
    seeds = str(counts[0]) + f" to {counts[-1]}" * (len(counts) > 1)
    caption = "One seed each." if counts == [1] else f"Means of {seeds} seeds, with 95% intervals."
    return caption + " The score is that of the learner's last 100 episodes." * ("score" in metrics)


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in _PLOT_KINDS:
        raise UserError(f"--plot must end in .png, .pdf or .svg, not {path.name!r}.")
    check_replaceable(path, _PLOT_KINDS[path.suffix.lower()])


def draw_comparison(path: Path, groups: list[Group], metrics: Sequence[str], against: str) -> None:
    check_plot_path(path)
    figure = comparison_figure(groups, metrics, against)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        figure.savefig(partial, dpi=130)
