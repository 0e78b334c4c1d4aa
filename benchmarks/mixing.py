"""Mixing against A2C alone and imitation alone on shards, with the same games and wall time.

Each arm first picks its learning rate from the same list, on a seed of its own.
"""

import argparse
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.runs import Run, folder_for_runs, train
from benchmarks.tables import header, row

ARMS = {"Mixed": (96, 32), "A2C alone": (128, 0), "Imitation alone": (0, 128)}
RATES = (5e-3, 1e-2)
TUNING_SEED, SEEDS = 9, (0, 1, 2)
GRANDMASTER = 177


def _train(folder: Path, arm: str, lr: float, seed: int, minutes: float) -> Run:
    agents, scripts = ARMS[arm]
    return train(
        *(folder / f"{arm}-{lr}-{seed}", "--num_agents", agents, "--num_scripts", scripts),
        *("--minutes", minutes, "--lr", lr, "--seed", seed, "--validation_episodes", 64),
        marks=[GRANDMASTER],
    )


def plot(path: Path, runs: dict[str, list[Run]]) -> None:
    figure = Figure(figsize=(7.2, 3.6), layout="constrained")
    axes = figure.subplots()
    for (arm, by_seed), colour in zip(runs.items(), ("#1b9e77", "#2c6fbb", "#e6a012"), strict=True):
        for run in by_seed:
            (line,) = axes.plot(*run.curve("validation_score"), ".-", color=colour, linewidth=1)
        line.set_label(arm)
    axes.axhline(GRANDMASTER, color="grey", linestyle="--", linewidth=1, label="GrandMaster, real")
    axes.set_title(f"CollectMineralShards (simulated, step_mul 8, {len(SEEDS)} seeds an arm)")
    axes.set(xlabel="seconds", ylabel="validation score, 64 episodes")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right", fontsize="small")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--plot", type=Path, help="a picture to draw the curves in")
    flags = parser.parse_args()
    header(
        *("Arm", *(f"Tuning, `lr` {lr:g}" for lr in RATES)),
        *(*(f"Seed {seed}" for seed in SEEDS), f"Passes {GRANDMASTER}"),
    )
    runs = {}
    with folder_for_runs() as folder:
        for arm in ARMS:
            tuning = {
                lr: _train(folder, arm, lr, TUNING_SEED, flags.minutes).result["score"]
                for lr in RATES
            }
            lr = max(tuning, key=tuning.__getitem__)
            runs[arm] = [_train(folder, arm, lr, seed, flags.minutes) for seed in SEEDS]
            scores = (*tuning.values(), *(run.result["score"] for run in runs[arm]))
            times = ", ".join(run.time_to(GRANDMASTER) for run in runs[arm])
            row(arm, *(f"{score:.1f}" for score in scores), times)
    if flags.plot:
        plot(flags.plot, runs)


if __name__ == "__main__":
    main()
