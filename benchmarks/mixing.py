"""Mixing against reinforcement learning alone and imitation alone, at equal wall time.

Every arm has the map's default settings and number of games, and one core to itself.
"""

import argparse
import itertools
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.plots import add_map_axes
from benchmarks.runs import Run, folder_for_runs, train_on_each_core
from benchmarks.scores import play, with_interval
from benchmarks.tables import header, row
from common.config.settings import Settings
from minigames.spec.variations import find_maps

COLOURS = {"Imitation alone": "#e6a012", "Reinforcement alone": "#2c6fbb", "Mixed": "#1b9e77"}


def _flags(name: str, arm: str) -> tuple[object, ...]:
    if arm == "Imitation alone":  # With labels on its own states, which is its stronger form.
        return ("--policy_weight", 0, "--entropy_weight", 0, "--handover", 1)
    if arm == "Reinforcement alone":
        return ("--num_scripts", 0, "--num_agents", Settings(map=name).games)
    return ()


def _episodes(name: str) -> int:
    return 500 if Settings(map=name).eval_episodes > 100 else 32


def plot(path: Path, runs: dict[tuple[str, str], Run], scripts: dict[str, float]) -> None:
    figure = Figure(layout="constrained")
    for name, axes in add_map_axes(figure, list(scripts)).items():
        for arm, colour in COLOURS.items():
            run = runs[name, arm]
            axes.plot(*run.curve("a2c_score"), color=colour, linewidth=1, label=arm)
            axes.plot(run.result["seconds"], run.result["score"], "o", color=colour, markersize=4)
        axes.axhline(scripts[name], color="grey", linestyle="--", linewidth=1, label="Script")
        axes.set(xlim=(0, None))
    figure.legend(*axes.get_legend_handles_labels(), loc="lower right", frameon=False)
    figure.suptitle("Simulated scores. Lines: the last 100 episodes. Dots: the final evaluation.")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--map", default="all", help="one, several (A,B) or all")
    parser.add_argument("--minutes", type=float, default=2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder to keep the runs in")
    parser.add_argument("--plot", type=Path, help="a picture to draw the curves in")
    flags = parser.parse_args()
    maps = find_maps(flags.map)
    cases = list(itertools.product(maps, COLOURS))
    with folder_for_runs(flags.keep) as folder:
        jobs = {
            folder / f"{name}-{arm}": (
                *("--map", name, "--minutes", flags.minutes, "--seed", flags.seed),
                *(
                    "--validations",
                    1,
                    "--validation_episodes",
                    1,
                ),  # The last weights count.
                *("--eval_episodes", _episodes(name), *_flags(name, arm)),
            )
            for name, arm in cases
        }
        runs = dict(zip(cases, train_on_each_core(jobs), strict=True))
    scripts = {name: play(name, "script", _episodes(name)).summary() for name in maps}
    header("Map", "Script", *COLOURS)
    for name in maps:
        learned = [runs[name, arm].result["evaluation"] for arm in COLOURS]
        row(name, *map(with_interval, [scripts[name], *learned]))
    if flags.plot:
        plot(flags.plot, runs, {name: summary["mean"] for name, summary in scripts.items()})


if __name__ == "__main__":
    main()
