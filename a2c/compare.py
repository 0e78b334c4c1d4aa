"""Puts runs side by side, grouped by what differs apart from the seed: sc2-compare DIR..."""

import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from common.cli.command import run_command
from common.cli.flags import parse_flags, path_flag, switch_flag
from common.runs.folder import RUNS
from common.runs.groups import Group, group_runs
from common.runs.results import Result
from minigames.errors import UserError
from viewer.comparison import as_csv, as_markdown, check_plot_path, draw_comparison

FLAGS = {
    "plot": path_flag("Draw the curves in this .png, .pdf or .svg file."),
    "csv": switch_flag("Print CSV instead of Markdown."),
    "json": switch_flag("Print one JSON object instead of Markdown."),
}

log = logging.getLogger("sc2-a2c")


class Comparison:
    """In a notebook it displays as its table."""

    def __init__(self, groups: list[Group]) -> None:
        self.groups = groups

    def markdown(self) -> str:
        return as_markdown(self.groups)

    def csv(self) -> str:
        return as_csv(self.groups)

    def as_json(self) -> dict[str, Any]:
        return {"groups": [group.as_json() for group in self.groups]}

    def plot(self, path: str | os.PathLike[str]) -> None:
        draw_comparison(Path(path).expanduser(), self.groups)

    __repr__ = _repr_markdown_ = markdown


def compare(*runs: str | os.PathLike[str] | Result) -> Comparison:
    """Of every finished run in or under these folders, by default runs/."""
    paths = [run.run_dir if isinstance(run, Result) else Path(run).expanduser() for run in runs]
    return Comparison(group_runs(paths or [RUNS]))


def command(arguments: Sequence[str]) -> int:
    flags = parse_flags(arguments, __doc__, FLAGS, {}, paths="runs")
    if flags.get("csv") and flags.get("json"):
        raise UserError("Give --csv or --json, not both.")
    if "plot" in flags:
        check_plot_path(flags["plot"])
    comparison = compare(*flags["runs"])
    if "plot" in flags:
        comparison.plot(flags["plot"])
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
