"""What train.py says when a run or a series ends, with the commands that may follow."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from a2c.cluster.placement import RAY_OPTIONS
from a2c.series.running import Status
from common.cli.command import command_line
from common.config.options import values_of
from common.config.settings_file import read_settings
from common.config.sweeps import classes_in, code_in
from common.config.user_code import named_again
from common.evaluation.report import describe_scores
from common.runs.folder import RunFolder
from common.runs.results import Result


def _code_flags(code: Mapping[str, Any]) -> list[str]:
    return [f"--{name}={classes_in(values_of(value))}" for name, value in code.items()]


def _resume(run_dir: Path, code: Mapping[str, Any], flags: Mapping[str, Any], *more: Any) -> str:
    ray = [f"--{name}={flags[name]}" for name in RAY_OPTIONS if name in flags]
    return command_line("train", "--resume", "--run_dir", run_dir, *ray, *_code_flags(code), *more)


def describe_result(result: Result, flags: Mapping[str, Any], in_series: bool) -> str:
    """A run of a series gets no command to continue it, because the series has one for all."""
    stored = code_in(read_settings(RunFolder(result.run_dir).settings))
    code = {n: named_again(old, values_of(flags.get(n))) or old for n, old in stored.items()}
    speed = f"{result.steps_per_second:,.0f} steps/s"
    work = f"{result.steps:,} steps in {result.seconds:.0f} s ({speed})"
    if not result.evaluation:
        hint = "" if in_series else f"\nContinue:     {_resume(result.run_dir, code, flags)}"
        return f"Stopped and saved after {work}.{hint}"
    policy = _code_flags({name: code[name] for name in code.keys() & {"policy"}})
    return (
        f"Trained {work}.\nThe best checkpoint, on unseen episodes:\n"
        f"{describe_scores(result.evaluation)}\n"
        f"Watch it:     {command_line('enjoy', '--run_dir', result.run_dir, *policy)}\n"
        f"Train longer: {_resume(result.run_dir, code, flags, '--timesteps', 2 * result.steps)}\n"
        f"Its curve:    {result.run_dir / 'curve.png'}"
    )


def describe_series(path: Path, status: Status, flags: Mapping[str, Any]) -> str:
    count = len(status.finished) + len(status.diverged) + len(status.unfinished)
    lines = [f"Finished:     {len(status.finished)} of {count} runs"]
    lines += [f"Diverged:     {run_dir}" for run_dir in status.diverged]
    if status.unfinished:
        jobs = ["--jobs", flags["jobs"]] if "jobs" in flags else []
        lines.append(f"Continue:     {_resume(path, code_in(flags), flags, *jobs)}")
    if status.finished:
        lines.append(f"Compare them: {command_line('compare', path)}")
    return "\n".join(lines)


def series_as_json(path: Path, status: Status, trained: Sequence[Result]) -> dict[str, Any]:
    """Totals, each folder's score, and the object of each run that finished or was just stopped."""
    results = [*status.finished, *(r for r in trained if not r.finished)]
    counters = ("steps", "script_steps", "updates", "episodes", "seconds")
    totals = {name: sum(getattr(result, name) for result in results) for name in counters}
    return {
        "run_dir": str(path),
        "finished": not (status.unfinished or status.diverged),
        **totals,
        "steps_per_second": totals["steps"] / max(totals["seconds"], 1e-9),
        "score": {result.run_dir.name: result.score for result in results},
        "diverged": [run_dir.name for run_dir in status.diverged],
        "runs": [result.as_json() for result in results],
    }
