"""Times train.py from its start, for each seed. Other flags go to train.py."""

import argparse
import contextlib
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.tables import header, program, row
from common.metrics_log import read_rows


def _disk(folder: Path) -> int:
    """Less the metrics, which grow with the run."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    return sum(
        p.stat().st_size for p in files if p.name != "metrics.csv" and "tfevents" not in p.name
    )


def measure(arguments: list[str], seed: int, marks: list[float], cold: bool, folder: Path) -> None:
    began, memory = time.monotonic(), []
    reached: dict[float, str] = {}
    with tempfile.TemporaryDirectory() as cache:
        command = program("train", *arguments, "--seed", seed, "--run_dir", folder, "--json")
        environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if cold else {})
        trainer = psutil.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
        )
        while trainer.poll() is None:
            with contextlib.suppress(psutil.Error, OSError):
                memory.append(trainer.memory_info().rss / 2**20)
                best = max(
                    (r["a2c_score"] or 0 for r in read_rows(folder / "metrics.csv")[-5:]), default=0
                )
                reached = {
                    mark: f"{time.monotonic() - began:.0f} s" for mark in marks if best >= mark
                } | reached
            time.sleep(0.5)
    seconds, result = time.monotonic() - began, json.loads(trainer.stdout.read())
    speeds = [r["steps_per_second"] or 0 for r in read_rows(folder / "metrics.csv")[1:]]
    row(
        *(seed, f"{result['score']:.1f}", f"{seconds:.0f} s"),
        *(reached.get(mark, "never") for mark in marks),
        f"{len(speeds) / sum(1 / speed for speed in speeds):,.0f}",
        *(
            f"{max(memory[: len(memory) // 3]):.0f} MB",
            f"{max(memory):.0f} MB",
            f"{_disk(folder) / 2**20:.1f} MB",
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--marks", type=float, nargs="*", default=[], help="scores to time")
    parser.add_argument("--cold", action="store_true", help="compile afresh, as after an install")
    parser.add_argument("--keep", type=Path, help="a folder to keep the runs in")
    flags, arguments = parser.parse_known_args()
    marks = (f"Passes {mark:g}" for mark in flags.marks)
    header(
        "Seed", "Score", "Whole command", *marks, "Steps/s", "Memory, first third", "Peak", "Disk"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for seed in flags.seeds:
            measure(
                arguments,
                seed,
                flags.marks,
                flags.cold,
                (flags.keep or Path(scratch)) / f"seed-{seed}",
            )


if __name__ == "__main__":
    main()
