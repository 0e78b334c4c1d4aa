"""The study in docs/mixing.md: each mixing scheme on each map, over three seeds.

Runs are kept in a folder, so the command can be stopped and started again, or run once for each
core. Time is the processor's, on one thread, without start-up and validation.
"""

import argparse
import contextlib
import statistics
import time
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import a2c
from a2c.acting.policy import as_player
from a2c.networks.base import build_network
from benchmarks.tables import header, row
from common.config.defaults import SCHEMES
from common.evaluation.intervals import interval_of
from common.evaluation.scoring import EvaluationSettings, evaluate
from common.runs.folder import RunFolder
from common.runs.metrics_log import read_rows
from minigames.spec.maps import MAPS
from minigames.spec.variations import find_maps

STUDIED = ("CollectMineralShards", "DefeatRoaches", "BuildMarines")  # The rest have two arms.
COLOURS = dict(zip(SCHEMES, ("#1b9e77", "#7570b3", "#d95f02", "#e7298a", "#333333"), strict=True))
SEEDS = range(3)
STEPS, GAMES = 200_000, 32


def _episodes(name: str) -> int:
    return 16 if MAPS[name].loops > 5000 else 128


def _settings(name: str, scheme: str, seed: int) -> a2c.Settings:
    usual = a2c.Settings(map=name)
    own: dict[str, Any] = dict(num_agents=GAMES * 3 // 4, num_scripts=GAMES // 4)
    if usual.algo == "ppo":  # Minibatches keep their size.
        own["minibatches"] = usual.minibatches * GAMES // usual.games
    return a2c.Settings(
        map=name,
        mixing=scheme,
        seed=seed,
        timesteps=STEPS,
        threads=1,
        validations=4 if name in STUDIED else 1,
        validation_episodes=_episodes(name) // 4,
        eval_episodes=_episodes(name),
        **own,
    )


def _train(settings: a2c.Settings, folder: Path) -> None:
    """Logs the processor's time for each update after the first, which compiles."""
    last = time.process_time()

    def log_time(progress: a2c.Progress) -> None:
        nonlocal last
        if progress.phase == "training" and progress.updates > 1:
            progress.log(update_seconds=time.process_time() - last)
        last = time.process_time()

    if RunFolder(folder).exists():
        a2c.resume(folder, callback=log_time, progress=False)
    else:
        a2c.train(settings, folder, callback=log_time, progress=False)


def _curve(folder: Path) -> np.ndarray:
    """[validation, 3]: its steps, its seconds and its score."""
    rows = read_rows(RunFolder(folder).metrics)
    table = np.array([[r["steps"], r["updates"], r["update_seconds"]] for r in rows], float)
    seconds = np.nancumsum(np.diff(table[:, 1], prepend=0) * table[:, 2])
    scores = np.array([r["validation_score"] for r in rows], float)
    return np.column_stack([table[:, 0], seconds, scores])[np.isfinite(scores)]


def _untrained(name: str) -> float:
    conditions = EvaluationSettings(MAPS[name], _episodes(name))
    networks = (build_network(a2c.Settings(map=name, seed=seed)) for seed in SEEDS)
    return statistics.fmean(evaluate(as_player(network), conditions).mean for network in networks)


def _with_interval(scores: list[float]) -> str:
    mean, (_, high) = statistics.fmean(scores), interval_of(scores) or (0, 0)
    digits = int(mean < 100)
    return f"{mean:,.{digits}f} ± {high - mean:,.{digits}f}"


def _plot(path: Path, runs: dict[str, dict[str, list[Path]]], lines: dict[str, Any]) -> None:
    names = [name for name in runs if name in STUDIED]
    figure = Figure(figsize=(3.4 * len(names), 6), layout="constrained")
    for name, column in zip(names, figure.subplots(2, len(names), squeeze=False).T, strict=True):
        script, untrained = lines[name]
        for axis, axes in enumerate(column):
            for scheme, folders in runs[name].items():
                curves = np.array([[[0, 0, untrained], *_curve(folder)] for folder in folders])
                x, scores = curves[..., axis].mean(0) / (1, 1000)[axis == 0], curves[..., 2]
                axes.plot(x, scores.mean(0), ".-", color=COLOURS[scheme], label=scheme)
                axes.fill_between(x, scores.min(0), scores.max(0), color=COLOURS[scheme], alpha=0.1)
            axes.axhline(script, color="grey", linestyle="--", label="the script")
            axes.axhline(untrained, color="grey", linestyle=":", label="the untrained network")
            axes.set_xlabel(("thousands of steps", "seconds of one core")[axis])
            axes.spines[["top", "right"]].set_visible(False)
        column[0].set_title(name, fontsize="medium")
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=7, frameon=False
    )
    figure.supylabel("simulated score of the policy alone", fontsize="medium")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the runs are kept")
    parser.add_argument("--map", default="all", help="one, several (A,B) or all")
    parser.add_argument("--plot", type=Path, help="a picture to draw the curves in")
    parser.add_argument("--only_train", action="store_true", help="print no table")
    flags = parser.parse_args()
    runs: dict[str, dict[str, list[Path]]] = {}
    for name in find_maps(flags.map):
        for scheme in SCHEMES if name in STUDIED else ("games", "none"):
            for seed in SEEDS:
                folder = flags.folder / name / f"{scheme}-{seed}"
                runs.setdefault(name, {}).setdefault(scheme, []).append(folder)
                with contextlib.suppress(*[a2c.UserError] * flags.only_train):  # Another has it.
                    _train(_settings(name, scheme, seed), folder)
    if flags.only_train:
        return
    header("Map", "Untrained", *(f"`{scheme}`" for scheme in SCHEMES), "Script")
    lines = {}
    for name, arms in runs.items():
        script, untrained = lines[name] = (
            a2c.evaluate("script", name, _episodes(name)).mean,
            _untrained(name),
        )
        cells = {
            scheme: _with_interval([RunFolder(f).read_record()["result"]["score"] for f in folders])
            for scheme, folders in arms.items()
        }
        row(name, f"{untrained:,.0f}", *(cells.get(s, "") for s in SCHEMES), f"{script:,.0f}")
    if flags.plot:
        _plot(flags.plot, runs, lines)


if __name__ == "__main__":
    main()
