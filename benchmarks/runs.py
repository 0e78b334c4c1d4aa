"""Runs train.py as a user would, and watches it from outside."""

import contextlib
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks.tables import program
from common.runs.metrics import Row
from common.runs.metrics_log import read_rows


class Run(NamedTuple):
    folder: Path
    result: dict[str, Any]
    rows: list[Row]
    seconds: float  # Of the whole command.
    reached: dict[float, float]  # When the learner's last 100 episodes passed each mark.
    memory: list[float]  # Megabytes, twice a second.

    @property
    def speed(self) -> float:
        """Steps/s of acting and learning. The first row is left out, since it compiles."""
        speeds = [row["steps_per_second"] or 0 for row in self.rows[1:]]
        return len(speeds) / sum(1 / speed for speed in speeds)

    def time_to(self, mark: float) -> str:
        return f"{self.reached[mark]:.0f} s" if mark in self.reached else "never"


@contextlib.contextmanager
def folder_for_runs(keep: Path | None = None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        yield keep or Path(scratch)


def train(
    folder: Path,
    *arguments: object,
    marks: Sequence[float] = (),
    until_marks: bool = False,
) -> Run:
    """`until_marks` stops it at the last mark."""
    began, memory = time.monotonic(), []
    reached: dict[float, float] = {}
    with tempfile.TemporaryFile("w+") as said:
        command = program("train", *arguments, "--run_dir", folder, "--json")
        trainer = psutil.Popen(command, stdout=subprocess.PIPE, stderr=said)
        while trainer.poll() is None:
            with contextlib.suppress(psutil.Error, OSError):
                memory.append(trainer.memory_info().rss / 2**20)
                if len(reached) < len(marks):
                    scores = [row["a2c_score"] or 0 for row in read_rows(folder / "metrics.csv")]
                    passed = (mark for mark in marks if max(scores, default=0) >= mark)
                    reached = dict.fromkeys(passed, time.monotonic() - began) | reached
                    if until_marks and len(reached) == len(marks):
                        trainer.terminate()
            time.sleep(0.5)
        if trainer.returncode and not (until_marks and reached):
            said.seek(0)
            raise SystemExit(said.read()[-2000:])
    seconds, result = time.monotonic() - began, json.loads(trainer.stdout.read())
    return Run(folder, result, read_rows(folder / "metrics.csv"), seconds, reached, memory)


def brief(steps: int) -> tuple[object, ...]:
    """Flags for a run that is only for its speed."""
    return (
        *("--timesteps", steps, "--report_steps", steps // 8),
        *("--validations", 1, "--validation_episodes", 1, "--eval_episodes", 1),
    )
