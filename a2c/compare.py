"""Puts runs side by side, grouped by what differs apart from the seed: sc2-compare DIR..."""

import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from common.cli.command import run_command
from common.cli.flags import parse_flags, path_flag, switch_flag
from common.config.options import Option
from common.runs.folder import RUNS
from common.runs.groups import Group, group_runs
from common.runs.results import Result
from minigames.errors import UserError
from viewer.comparison import AXES, check_plot_path, comparison_rows, draw_comparison
from viewer.tables import csv_table, markdown_table

FLAGS = {
    "plot": path_flag("Draw the curves in this .png, .pdf or .svg file."),
    "metric": Option("What to plot: the score, or columns of metrics.csv, such as A,B."),
    "against": Option("The plot's horizontal axis.", choices=tuple(AXES)),
    "csv": switch_flag("Print CSV instead of Markdown."),
    "json": switch_flag("Print one JSON object instead of Markdown."),
}
DEFAULTS = {"metric": "score", "against": "steps"}

log = logging.getLogger("sc2-a2c")


class Comparison:
    """In a notebook it displays as its table."""

    def __init__(self, groups: list[Group]) -> None:
        self.groups = groups

    def markdown(self) -> str:
        note = "Low and high bound the mean's 95% interval over seeds, which takes two or more."
        return f"{markdown_table(comparison_rows(self.groups))}\n\n{note}"

    def csv(self) -> str:
        return csv_table(comparison_rows(self.groups))

    def as_json(self) -> dict[str, Any]:
        return {"groups": [group.as_json() for group in self.groups]}

    def plot(
        self,
        path: str | os.PathLike[str],
        metric: str | Sequence[str] = "score",
        against: str = "steps",
    ) -> None:
        """`metric` is "score" or a column of metrics.csv, or several. `against` may be "time"."""
        names = metric.split(",") if isinstance(metric, str) else metric
        metrics = list(dict.fromkeys(name.strip() for name in names if name.strip()))
        if not metrics:
            raise UserError("Name a metric to plot.")
        against = FLAGS["against"].parse("against", against)
        draw_comparison(Path(path).expanduser(), self.groups, metrics, against)

    __repr__ = _repr_markdown_ = markdown


def compare(*runs: str | os.PathLike[str] | Result) -> Comparison:
    """Of every finished run in or under these folders, by default runs/."""
    paths = [run.run_dir if isinstance(run, Result) else Path(run).expanduser() for run in runs]
    return Comparison(group_runs(paths or [RUNS]))


def command(arguments: Sequence[str]) -> int:
    flags = parse_flags(arguments, __doc__, FLAGS, DEFAULTS, words="runs")
    if flags.get("csv") and flags.get("json"):
        raise UserError("Give --csv or --json, not both.")
    if "plot" in flags:
        check_plot_path(flags["plot"])
    elif given := sorted(flags.keys() & DEFAULTS.keys()):
        raise UserError(f"--{given[0]} is for the plot. Add --plot FILE.")
    comparison = compare(*flags["runs"])
    if "plot" in flags:
        comparison.plot(flags["plot"], **{n: flags[n] for n in DEFAULTS if n in flags})
        log.info("Saved the plot to %s", flags["plot"].resolve())
    if flags.get("json"):
        print(json.dumps(comparison.as_json()))
    else:
        print(comparison.csv() if flags.get("csv") else comparison.markdown())
    return 0


def main() -> None:
    run_command(command)


if __name__ == "__main__":
    main()
