"""Trains an agent on a StarCraft II minigame."""

import contextlib
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

if __name__ == "__main__":
    from start import ensure_environment

    ensure_environment("train")  # It moves to .venv if this Python lacks our packages.

import a2c
from a2c.cluster.placement import RAY_OPTIONS, place
from a2c.series import begin_series, revise_series, run_series, series_status
from a2c.series.jobs import run_jobs
from a2c.series.reports import describe_result, describe_series, series_as_json
from common.cli.command import run_command
from common.cli.flags import parse_flags, path_flag, switch_flag
from common.cli.signals import StopSignals
from common.config.idle import refuse_idle
from common.config.options import Option, Sweep
from common.config.settings import OPTIONS, Settings
from common.config.settings_file import read_config
from common.config.sweeps import code_in, with_flags
from common.evaluation.report import prints_to_stderr
from common.runs.context import inherit
from common.runs.folder import SERIES_FILE
from common.runs.results import Callback, Progress, Result
from common.runs.search import newest_training
from minigames.errors import UserError
from minigames.spec.variations import find_maps
from viewer.progress import ProgressDisplay

USAGE = f"""{__doc__}
Defaults are shown for CollectMineralShards on the simulator; other maps have their own.
A list of numbers or names, such as --seed 0,1,2 --algo a2c,ppo, makes a sweep."""

FLAGS = {
    "run_dir": path_flag("The run's folder. By default a new one under runs/."),
    "resume": switch_flag("Continue the run in --run_dir, or the newest under runs/."),
    "init_from": path_flag("Start a new run from the best weights of this run or checkpoint."),
    "config": path_flag(
        "Take settings, or a sweep's arms, from a file like a run's settings.toml."
    ),
    "jobs": Option("Runs of a sweep to train at once, sharing the cores.", int, 1, 256),
    "json": switch_flag("Print the result as one JSON object."),
    **{name: option for name, option in OPTIONS.items() if name != "variation"},  # By --map FILE.
    **RAY_OPTIONS,
}


class Request(NamedTuple):
    """What to train. For a series, `settings` has only what its plan lacks."""

    run_dir: Path | None
    is_series: bool
    maps: list[str]
    settings: dict[str, Any]


def _request(flags: dict[str, Any]) -> Request:
    """A new series is checked and written down here, before any of it trains."""
    run_dir, init_from = flags.get("run_dir"), flags.get("init_from")
    given, arms = read_config(flags["config"]) if "config" in flags else ({}, {})
    given, arms = with_flags(given, arms, {name: flags[name] for name in OPTIONS if name in flags})
    maps = find_maps(given.pop("map")) if "map" in given else []
    several = len(maps) > 1 or arms or any(isinstance(value, Sweep) for value in given.values())
    if flags.get("resume"):
        if init_from or arms:
            what = "--init_from" if init_from else "A file of arms"
            raise UserError(f"{what} starts a new run, so it cannot go with --resume.")
        run_dir = run_dir or newest_training()
        if (run_dir / SERIES_FILE).exists():
            return Request(run_dir, True, maps, given)
        if len(maps) > 1:
            raise UserError(f"map cannot change on resume ({run_dir} is a run of one map).")
        if several:
            raise UserError(f"{run_dir} is one run, so it cannot be resumed as a sweep.")
    elif several:
        place(flags.get("ray_address"), flags.get("ray_workers"))
        run_dir = begin_series(maps, given, run_dir, init_from, arms, flags)
        return Request(run_dir, True, maps, code_in(flags))
    if flags.get("jobs", 1) > 1:
        raise UserError("--jobs is for a sweep or several maps. One run uses --threads.")
    return Request(run_dir, False, maps, given | ({"map": maps[0]} if maps else {}))


def _train(request: Request, flags: dict[str, Any], callback: Callback) -> Iterator[Result]:
    run_dir, is_series, maps, given = request
    options = {name: flags[name] for name in RAY_OPTIONS if name in flags}
    options |= {"callback": callback, "progress": False}  # The callback shows the progress.
    if run_dir and is_series:
        yield from run_series(run_dir, maps, given, **options)
    elif run_dir and flags.get("resume"):
        yield a2c.resume(run_dir, **options, **given)
    else:
        settings, _ = inherit(given, flags.get("init_from"))
        refuse_idle(settings, flags)  # A run's own file, given to --config, may have idle ones.
        yield a2c.train(settings, run_dir, init_from=flags.get("init_from"), **options)


def _train_here(
    request: Request, flags: dict[str, Any], signals: StopSignals
) -> tuple[list[Result], int]:
    display, results = ProgressDisplay(), []

    def callback(progress: Progress) -> bool:
        signals.unsaved = progress.phase != "starting"
        display.show(progress)
        return signals.received is not None

    with contextlib.closing(display), signals.guarding():
        for result in _train(request, flags, callback):
            display.close()
            signals.unsaved = not result.finished
            results.append(result)
            print(describe_result(result, flags, in_series=request.is_series))
    return results, signals.exit_code


def _train_in_jobs(
    request: Request, count: int, arguments: Sequence[str]
) -> tuple[list[Result], int]:
    """Each job is this very command, which takes the series' next free run until none is left."""
    assert request.run_dir
    revise_series(request.run_dir, request.maps, request.settings)  # An error is then shown once.
    count = min(count, max(len(series_status(request.run_dir).unfinished), 1))
    own = [f"--run_dir={request.run_dir}", "--jobs=1", "--json"]
    jobs = run_jobs([sys.executable, __file__, *arguments, *own], count)
    runs = [run for job in jobs if job.output for run in json.loads(job.output)["runs"]]
    results = [Result(**run | {"run_dir": Path(run["run_dir"])}) for run in runs]
    return results, max(job.exit_code for job in jobs)


def command(arguments: Sequence[str]) -> int:
    flags = parse_flags(arguments, USAGE, FLAGS, vars(Settings()), sweeps=OPTIONS)
    signals, jobs = StopSignals(), flags.get("jobs", 1)
    if jobs > 1 and "ray_address" in flags and "ray_workers" not in flags:
        raise UserError("With --jobs on Ray, give each job its share with --ray_workers.")
    with prints_to_stderr() if flags.get("json") else contextlib.nullcontext():
        request = _request(flags)
        if jobs > 1:
            results, exit_code = _train_in_jobs(request, jobs, arguments)
        else:
            results, exit_code = _train_here(request, flags, signals)
    if not (request.run_dir and request.is_series):
        if flags.get("json"):
            print(json.dumps(results[0].as_json()))
        return exit_code
    status = series_status(request.run_dir)
    if flags.get("json"):
        print(json.dumps(series_as_json(request.run_dir, status, results)))
    else:
        print(describe_series(request.run_dir, status, flags))
    return exit_code or int(bool(status.diverged))


def main() -> None:
    run_command(command)


if __name__ == "__main__":
    main()
