"""Time to 25 on MoveToBeacon beside Reaver's A2C, with the paper's network at 16 px and no teacher.

Both are timed from the command's start to a mean of 25 over the last 100 episodes.
benchmarks/README.md says how to install Reaver.
"""

import argparse
import os
import subprocess
import time
from pathlib import Path

import psutil

from benchmarks.runs import folder_for_runs, train
from benchmarks.tables import header, row
from minigames.sc2.server.stand_in import install_simulator

_MARK = 25
_OURS = ("--map", "MoveToBeacon", "--interface", "pysc2", "--screen", 16, "--num_scripts", 0)


def _reaver(python: Path, folder: Path, limit: float) -> tuple[str, str]:
    """It takes no seed. Past `limit` seconds it is stopped, and its score then is given."""
    command = [
        python,
        "-m",
        "reaver.run",
        "--env",
        "MoveToBeacon",
        "--agent",
        "a2c",
        "--log_freq",
        1,
    ]
    began, steps, score = time.monotonic(), 0.0, 0.0
    with psutil.Popen(
        list(map(str, command)),
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as reaver:
        for line in reaver.stdout:
            if "| Fr" in line:
                steps, score = (
                    float(line.split(f"| {key}")[1].split()[0]) for key in ("Fr", "RMe")
                )
            if score >= _MARK or time.monotonic() - began > limit:
                break
        else:
            raise SystemExit("Reaver stopped. Run it alone to see why.")
        seconds = time.monotonic() - began
        for process in [*reaver.children(recursive=True), reaver]:
            process.kill()
    outcome = f"{seconds:.0f} s" if score >= _MARK else f"{score:.1f} after {seconds:.0f} s"
    return outcome, f"{steps / seconds:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="the Python of Reaver's own environment")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--limit", type=float, default=1800, help="seconds to wait for Reaver")
    parser.add_argument(
        "--only", nargs="+", choices=("reaver", "sc2", "sim"), help="trainers to run"
    )
    flags = parser.parse_args()
    with folder_for_runs() as folder:
        install_simulator(folder / "game")
        os.environ["SC2PATH"] = str(folder / "game")
        header("Trainer", "Games", "Seed", f"Passes {_MARK}", "Steps/s")
        for seed in flags.seeds:
            for backend in flags.only or ("reaver", "sc2", "sim"):
                if backend == "reaver":
                    figures = _reaver(flags.python.absolute(), folder, flags.limit)
                    row("Reaver 2.1.9", "Through the server", "None", *figures)
                    continue
                arguments: tuple[object, ...] = (
                    *_OURS,
                    "--policy",
                    "paper",
                    "--backend",
                    backend,
                    "--seed",
                    seed,
                )
                arguments += ("--num_agents", 4) * (backend == "sc2")  # As many as Reaver has.
                run = train(
                    folder / f"{backend}-{seed}", *arguments, marks=[_MARK], until_marks=True
                )
                where = "Through the server" if backend == "sc2" else "Batched"
                row("Ours", where, seed, run.time_to(_MARK), f"{run.speed:,.0f}")


if __name__ == "__main__":
    main()
