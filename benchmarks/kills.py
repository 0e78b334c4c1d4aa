"""Kills a trainer 50 times at random moments, and checks that it ends as an unbroken run does."""

import random
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.tables import header, program, row
from common.runs.folder import RunFolder
from common.runs.metrics_log import read_rows

KILLS = 50
SETTINGS = (
    "--map=MoveToBeacon",
    "--width=8",
    "--nsteps=4",
    "--report_steps=2000",
    "--validations=1",
)

# train.py, saving after every update so that many of the kills land in the middle of a save.
_EAGER = "import train, a2c.training.trainer; a2c.training.trainer.SAVE_SECONDS = 0; train.main()"


def _saved_steps(folder: RunFolder) -> int:
    checkpoint = folder.latest()
    return checkpoint.steps if checkpoint else 0


def main() -> None:
    rng, lost, mid_save = random.Random(0), 0, 0
    with tempfile.TemporaryDirectory() as scratch:
        killed, whole = RunFolder(Path(scratch, "killed")), RunFolder(Path(scratch, "whole"))
        settings = (*SETTINGS, "--timesteps=800_000")
        for kill in range(KILLS):
            python, _, *flags = program(
                "train", "--run_dir", killed.path, *(["--resume"] if kill else settings)
            )
            before = _saved_steps(killed)
            with subprocess.Popen(
                [python, "-c", _EAGER, *flags], stderr=subprocess.PIPE, text=True
            ) as trainer:
                assert trainer.stderr
                if kill % 3 == 2:  # At any moment of starting up.
                    time.sleep(rng.uniform(0, 4))
                else:
                    next(line for line in trainer.stderr if "learner" in line)
                    time.sleep(rng.uniform(0, 0.5))
                lost += trainer.poll() is not None
                trainer.kill()
            lost += _saved_steps(killed) < before
            mid_save += any(
                p.stat().st_mtime > time.time() - 1 for p in killed.path.glob(".partial-*")
            )
        reached = _saved_steps(killed)
        for folder, flags in ((killed, ["--resume"]), (whole, list(settings))):
            subprocess.run(
                program("train", "--run_dir", folder.path, *flags), check=True, capture_output=True
            )
        ours, theirs = (getattr(folder.latest(), "weights", {}) for folder in (killed, whole))
        curves = [
            [(r["steps"], r["a2c_score"]) for r in read_rows(f.metrics)] for f in (killed, whole)
        ]
        header(
            "Kills", "In mid-save", "Steps by the last", "Runs lost", "Same weights", "Same curve"
        )
        same = bool(ours) and all(np.array_equal(ours[name], theirs[name]) for name in theirs)
        row(KILLS, mid_save, f"{reached:,}", lost, same, curves[0] == curves[1])


if __name__ == "__main__":
    main()
