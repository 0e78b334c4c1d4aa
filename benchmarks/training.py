"""Scores and times of train.py, from its start, by map and seed. Other flags go to train.py."""

import argparse
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.plots import add_map_axes
from benchmarks.runs import Run, folder_for_runs, train
from benchmarks.scores import with_interval
from benchmarks.tables import header, row
from minigames.spec.maps import MAPS
from minigames.spec.variations import find_maps


def _disk(folder: Path) -> int:
    """Less the metrics, which grow with the run."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    return sum(
        p.stat().st_size for p in files if p.name != "metrics.csv" and "tfevents" not in p.name
    )


def plot(path: Path, runs: dict[str, dict[int, Run]]) -> None:
    figure = Figure(layout="constrained")
    for name, axes in add_map_axes(figure, list(runs)).items():
        for seed, run in runs[name].items():
            (line,) = axes.plot(*run.curve("a2c_score"), linewidth=1, alpha=0.6)
            validations = run.curve("validation_score")
            axes.plot(*validations, ".", color=line.get_color(), label=f"seed {seed}")
        if published := MAPS[name].published:
            axes.axhline(
                published.grandmaster,
                color="grey",
                linestyle="--",
                linewidth=1,
                label="GrandMaster, real",
            )
        axes.set(xlim=(0, None), ylim=(0, None))
        axes.legend(frameon=False, fontsize="x-small", loc="lower right")
    figure.suptitle("Simulated scores. Lines: the learner's last 100 episodes. Dots: validations.")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--map", default="CollectMineralShards", help="one, several (A,B) or all")
    parser.add_argument("--seeds", type=int, nargs="+", help="by default 3 on shards, else 2")
    parser.add_argument("--marks", type=float, nargs="*", default=[], help="scores to time")
    parser.add_argument("--cold", action="store_true", help="compile afresh, as after an install")
    parser.add_argument("--keep", type=Path, help="a folder to keep the runs in")
    parser.add_argument("--plot", type=Path, help="a picture to draw the curves in")
    flags, arguments = parser.parse_known_args()
    header(
        *("Map", "Seed", "Score", "Whole command", *(f"Passes {m:g}" for m in flags.marks)),
        *("Steps/s", "Memory, first third", "Peak", "Disk"),
    )
    runs: dict[str, dict[int, Run]] = {}
    with folder_for_runs(flags.keep) as folder:
        for name in find_maps(flags.map):
            for seed in flags.seeds or range(2 + (name == "CollectMineralShards")):
                run = runs.setdefault(name, {})[seed] = train(
                    folder / f"{name}-{seed}",
                    *("--map", name, "--seed", seed, *arguments),
                    marks=flags.marks,
                    cold=flags.cold,
                )
                row(
                    *(name, seed, with_interval(run.result["evaluation"]), f"{run.seconds:.0f} s"),
                    *(*map(run.time_to, flags.marks), f"{run.speed:,.0f}"),
                    f"{max(run.memory[: len(run.memory) // 3]):.0f} MB",
                    *(f"{max(run.memory):.0f} MB", f"{_disk(run.folder) / 2**20:.1f} MB"),
                )
    if flags.plot:
        plot(flags.plot, runs)


if __name__ == "__main__":
    main()
