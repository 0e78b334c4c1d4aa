"""Trains an agent on a StarCraft II minigame."""

import contextlib
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import a2c
from a2c.cluster.placement import RAY_OPTIONS, place
from a2c.training.series import begin_series, code_in, run_series, split_sweep
from common.cli.command import command_line, run_command
from common.cli.flags import parse_flags, path_flag, switch_flag
from common.cli.signals import StopSignals
from common.config.settings import OPTIONS, Settings, overlay
from common.config.settings_file import read_settings
from common.evaluation.report import describe_scores
from common.runs.context import inherit
from common.runs.folder import SERIES_FILE
from common.runs.results import Callback, Progress, Result
from common.runs.search import newest_training
from minigames.errors import UserError
from minigames.spec.variations import find_maps
from viewer.progress import ProgressDisplay

USAGE = f"""{__doc__}
Defaults are shown for CollectMineralShards on the simulator; other maps have their own.
A list in a numeric setting, such as --seed 0,1,2 --lr 1e-3,5e-3, makes a sweep."""

FLAGS = {
    "run_dir": path_flag("The run's folder. By default a new one under runs/."),
    "resume": switch_flag("Continue the run in --run_dir, or the newest under runs/."),
    "init_from": path_flag("Start a new run from the best weights of this run or checkpoint."),
    "config": path_flag("Take settings from this file, such as a run's settings.toml."),
    "json": switch_flag("Print the result as one JSON object."),
    **{name: option for name, option in OPTIONS.items() if name != "variation"},  # By --map FILE.
    **RAY_OPTIONS,
}


def _ray_flags(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: flags[name] for name in RAY_OPTIONS if name in flags}


def _train(flags: dict[str, Any], callback: Callback) -> tuple[Path | None, Iterator[Result]]:
    """The folder of the series, if this is one, and each map's result."""
    run_dir, init_from = flags.get("run_dir"), flags.get("init_from")
    options: dict[str, Any] = _ray_flags(flags) | {"progress": False}  # The callback shows it.
    given = read_settings(flags["config"]) if "config" in flags else {}
    if "config" in flags and not given:
        raise UserError(f"{flags['config']} has no settings in it.")
    given = overlay(given, {name: flags[name] for name in OPTIONS if name in flags})
    if "map" in flags:
        given.pop("variation", None)  # It was the file's map that it varied.
    sweep = split_sweep(given)[1]
    maps = find_maps(given.pop("map")) if "map" in given else []
    one_map: dict[str, Any] = {"map": maps[0]} if len(maps) == 1 else {}
    if flags.get("resume"):
        if init_from:
            raise UserError("--init_from starts a new run, so it cannot go with --resume.")
        run_dir = run_dir or newest_training()
        if (run_dir / SERIES_FILE).exists():
            return run_dir, run_series(run_dir, maps, given, callback, **options)
        if len(maps) > 1:
            raise UserError(f"map cannot change on resume ({run_dir} is a run of one map).")
        if sweep:
            raise UserError(f"{run_dir} is one run, so it cannot be resumed as a sweep.")
        return None, iter([a2c.resume(run_dir, callback=callback, **options, **given, **one_map)])
    if len(maps) > 1 or sweep:
        place(
            flags.get("ray_address"), flags.get("ray_workers")
        )  # Refused before a folder is made.
        run_dir = begin_series(maps, given, run_dir, init_from)
        return run_dir, run_series(run_dir, maps, code_in(given), callback, **options)
    settings, _ = inherit(given | one_map, init_from)
    return None, iter(
        [a2c.train(settings, run_dir, init_from=init_from, callback=callback, **options)]
    )


def _report(result: Result, series: Path | None, flags: dict[str, Any]) -> str:
    """A stopped series continues as a whole, but each of its maps trains longer alone."""
    run_dir = series if series and not result.finished else result.run_dir
    code = code_in({name: flags[name] for name in OPTIONS if name in flags})
    again = [f"--{name}={value}" for name, value in (_ray_flags(flags) | code).items()]
    resume = ["--resume", "--run_dir", run_dir, *again]
    watch = ["--run_dir", result.run_dir, *(flag for flag in again if flag.startswith("--policy"))]
    work = (
        f"{result.steps:,} steps in {result.seconds:.0f} s ({result.steps_per_second:,.0f} steps/s)"
    )
    if not result.evaluation:
        return f"Stopped and saved after {work}.\nContinue:     {command_line('train', *resume)}"
    return (
        f"Trained {work}. The best checkpoint, on unseen episodes:\n"
        f"{describe_scores(result.evaluation)}\n"
        f"Watch it:     {command_line('enjoy', *watch)}\n"
        f"Train longer: {command_line('train', *resume, '--timesteps', 2 * result.steps)}\n"
        f"Its curve:    {result.run_dir / 'curve.png'}"
    )


def _as_json(series: Path | None, results: list[Result]) -> dict[str, Any]:
    """A series gives totals, each folder's score, and each run's own object under "runs"."""
    if not series:
        return results[0].as_json()
    counters = ("steps", "script_steps", "updates", "episodes", "seconds")
    totals = {name: sum(getattr(result, name) for result in results) for name in counters}
    return {
        "run_dir": str(series),
        "finished": results[-1].finished,
        **totals,
        "steps_per_second": totals["steps"] / max(totals["seconds"], 1e-9),
        "score": {result.run_dir.name: result.score for result in results},
        "runs": [result.as_json() for result in results],
    }


def command(arguments: Sequence[str]) -> int:
    flags = parse_flags(arguments, USAGE, FLAGS, vars(Settings()), sweeps=OPTIONS)
    signals, display, results = StopSignals(), ProgressDisplay(), []

    def callback(progress: Progress) -> bool:
        signals.unsaved = progress.phase != "starting"
        display.show(progress)
        return signals.received is not None

    with contextlib.closing(display), signals.guarding():
        series, runs = _train(flags, callback)
        for result in runs:
            display.close()
            signals.unsaved = not result.finished
            results.append(result)
            report = _report(result, series, flags)
            print(report, file=sys.stderr if flags.get("json") else sys.stdout)
    if flags.get("json"):
        print(json.dumps(_as_json(series, results)))
    elif series and results[-1].finished:
        print(f"Compare them: {command_line('compare', series)}")
    return signals.exit_code


def main() -> None:
    run_command(command)


if __name__ == "__main__":
    main()
