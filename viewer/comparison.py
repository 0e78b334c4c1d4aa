"""Groups of runs as a table, and as one plot."""

import csv
import io
import math
import re
import textwrap
from pathlib import Path
from typing import Any

import numpy as np

from common.evaluation.intervals import interval_of
from common.runs.groups import Group
from common.runs.metrics_log import read_rows
from common.storage import replacing
from minigames.errors import UserError
from viewer.file_kinds import PDF, PNG, SVG, check_replaceable

_PLOT_KINDS = {".png": PNG, ".pdf": PDF, ".svg": SVG}
_POINTS = 100


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} = {part}" for name, part in value.items())
    return "" if value is None else " ".join(str(value).split())


def _rows(groups: list[Group]) -> list[list[Any]]:
    header = [*groups[0].settings, "game", "seeds", "scores", "mean", "low", "high"]
    return [header] + [
        [
            *group.settings.values(),
            group.label,
            " ".join(str(run.seed) for run in group.runs),
            " ".join(f"{score:.1f}" for score in group.scores),
            *(
                None if v is None else round(v, 2)
                for v in (group.mean, *(group.interval or [None] * 2))
            ),
        ]
        for group in groups
    ]


def as_markdown(groups: list[Group]) -> str:
    def line(cells: list[Any]) -> str:
        texts = (re.sub(r"([\\|`*<>\[\]&]|(?<!\w)_|_(?!\w))", r"\\\1", _text(c)) for c in cells)
        return f"| {' | '.join(texts)} |"

    header, *rows = _rows(groups)
    note = "Low and high bound the mean's 95% interval over seeds, which takes two or more."
    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows), "", note])


def as_csv(groups: list[Group]) -> str:
    def cell(value: Any) -> Any:
        """A spreadsheet would run text that begins like a formula."""
        if isinstance(value, int | float):
            return value
        return "'" * _text(value).startswith(("=", "+", "-", "@")) + _text(value)

    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(map(cell, row) for row in _rows(groups))
    return file.getvalue().rstrip()


def _curves(group: Group) -> tuple[np.ndarray, np.ndarray]:
    """Steps [n], and each seed's score at them [seeds, n], over the steps that all seeds have."""
    curves = []
    for run in group.runs:
        rows = read_rows(run.folder.metrics) if run.folder.metrics.exists() else []
        has_games = any(row["a2c_score"] is not None for row in rows)
        column = "a2c_score" if has_games else "validation_score"
        if points := [(row["steps"], row[column]) for row in rows if row[column] is not None]:
            curves.append(np.array(points, float).T)
    if not curves:
        return np.zeros(0), np.zeros((1, 0))
    steps = np.linspace(max(c[0, 0] for c in curves), min(c[0, -1] for c in curves), _POINTS)
    return steps, np.array([np.interp(steps, *curve) for curve in curves])


def comparison_figure(groups: list[Group]) -> Any:
    """A panel for each map: the mean over seeds, and its interval."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter

    maps = list(dict.fromkeys(group.settings["map"] for group in groups))
    across, down = min(len(maps), 3), math.ceil(len(maps) / 3)
    figure = Figure(figsize=(max(4.2 * across, 7.2), 4 * down), layout="constrained")
    for place, name in enumerate(maps, 1):
        axes = figure.add_subplot(down, across, place)
        own = [group for group in groups if group.settings["map"] == name]
        for group in own:
            (steps, scores), first = _curves(group), own[0].settings
            differing = [n for n in first if any(g.settings[n] != first[n] for g in own)]
            words = [f"{n} {_text(group.settings[n]) or 'none'}" for n in differing]
            label = ", ".join([*words, f"{len(group.runs)} seed{'s' * (len(group.runs) > 1)}"])
            (line,) = axes.plot(
                steps,
                scores.mean(0),
                marker="o",
                markevery=[-1][: len(steps)],
                label=textwrap.fill(label, 60).replace("$", r"\$"),
            )
            if len(scores) > 1:
                low, high = np.array([interval_of(column.tolist()) for column in scores.T]).T
                axes.fill_between(steps, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
        axes.set(xlabel="steps", ylabel="score", title=f"{name} ({own[0].label})")
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, fontsize="small")
    figure.supxlabel(
        "The learner's last 100 episodes. Bands: 95% intervals over seeds.", size="small"
    )
    return figure


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in _PLOT_KINDS:
        raise UserError(f"--plot must end in .png, .pdf or .svg, not {path.name!r}.")
    check_replaceable(path, _PLOT_KINDS[path.suffix.lower()])


def draw_comparison(path: Path, groups: list[Group]) -> None:
    check_plot_path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        comparison_figure(groups).savefig(partial, dpi=130)
