"""This checkout beside another, such as an earlier release, through what both offer to users.

The window needs a display: run it under xvfb-run on a machine with none.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.tables import ROOT, header, row

# Each program prints one or more figures. `began` is when its process did.
_PRELUDE = """
import os, sys, time, psutil
began = psutil.Process().create_time()
def done(*figures):
    print(*figures, flush=True)
    os._exit(0)
"""
_FIRST_UPDATE = """
import a2c
a2c.train(a2c.Settings(), callback=lambda p: p.updates and done(time.time() - began))
"""
_FIRST_FRAME = """
import enjoy
os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
import pygame
pygame.display.flip = lambda: done(time.time() - began)
enjoy.command([])
"""
# Steps/s of a batch of games under random actions, whose choosing is not timed.
_GAMES = """
import gymnasium, numpy as np
from minigames.envs import wrappers
def speed(name, games, steps, wrap=lambda env: env, **options):
    env = wrap(gymnasium.make_vec(f"minigames:sc2/{name}-v0", num_envs=games, **options))
    observation, rng, spent = env.reset(seed=0)[0], np.random.default_rng(0), []
    for _ in range(steps + 1):
        mask = observation["available"] if isinstance(observation, dict) else np.ones((games, 2))
        bases = (rng.random(mask.shape) * mask).argmax(1)
        actions = np.column_stack([bases, rng.integers(1024, size=(games, 2))])
        before = time.perf_counter()
        observation = env.step(actions)[0]
        spent.append(time.perf_counter() - before)
    return games * steps / sum(spent[1:])
"""
_IMAGES = """
images = dict(wrap=wrappers.image_observations, layers=True)
done(*(speed("CollectMineralShards", n, 30_000 // n, **images) for n in (8, 128, 1024)))
"""
_BATCHES = 'done(*(speed("CollectMineralShards", n, 240) for n in (16, 512, 4096)))'
_SCRIPT = """
import a2c
a2c.evaluate("script", "CollectMineralShards", 1)
before = time.perf_counter()
score = a2c.evaluate("script", "CollectMineralShards", 256).mean
done(256 * 240 / (time.perf_counter() - before), score)
"""
# From an update at which the script has handed over: steps/s, the idle share of the cores, and
# the milliseconds of CPU for each update: the process's, and its main thread's.
_TRAINING = """
import a2c
marks = []
def report(p):
    if p.updates >= 5:
        clocks = time.perf_counter(), time.process_time(), time.thread_time()
        marks.append((*clocks, p.steps, p.updates))
        wall, cpu, main, steps, updates = (b - a for a, b in zip(marks[0], marks[-1]))
        if wall > 8:
            idle = 1 - cpu / wall / len(os.sched_getaffinity(0))
            print(steps / wall, 100 * idle, 1000 * cpu / updates, 1000 * main / updates)
            return True
if __name__ == "__main__":
    a2c.train(a2c.Settings(timesteps=1e9, {0}), callback=report, {1})
"""
_TO_SCORE = """
import a2c
marks = []
def report(p):
    if p.steps >= 200_000:  # By now each release plays as it does for most of its run.
        marks.append((time.time(), p.steps))
    if (p.score or 0) >= 177:
        (first, before), (now, steps) = marks[0], marks[-1]
        done(now - began, (steps - before) / (now - first))
a2c.train(a2c.Settings(seed={0}), callback=report)
"""
_ALONE = "num_scripts=0, num_agents=128"
_IN_PYSC2 = "num_scripts=0, num_agents=64, interface='pysc2', screen=32"
_ON_RAY = "num_scripts=0, num_agents=512, policy='units', optimiser='adam'"

# Programs, each with the runs that its median is over, and the names of its figures.
MEASURES: dict[str, list[tuple[str, int, list[Any]]]] = {
    "start": [(_FIRST_UPDATE, 3, ["First update, s"]), (_FIRST_FRAME, 3, ["First frame, s"])],
    "simulator": [
        (_GAMES + f"done(speed({name!r}, 128, {steps}))", 3, [f"{name}, steps/s"])
        for name, steps in (
            ("DefeatRoaches", 480),
            ("FindAndDefeatZerglings", 720),
            ("CollectMineralsAndGas", 840),
            ("BuildMarines", 1800),
        )
    ],
    "batches": [
        (_GAMES + _IMAGES, 3, [f"Images from {n:,} games, steps/s" for n in (8, 128, 1024)]),
        (_GAMES + _BATCHES, 3, [f"{n:,} games of shards, steps/s" for n in (16, 512, 4096)]),
        (_SCRIPT, 3, ["The shards script, steps/s", "Its score"]),
    ],
    "pysc2": [
        (_TRAINING.format(_IN_PYSC2, ""), 3, ["Training in the pysc2 interface, steps/s"]),
    ],
    "training": [
        (_TRAINING.format(f"{_ALONE}, policy='units'", ""), 3, ["`units`, steps/s", "Idle, %"]),
        (_TRAINING.format(_ALONE, ""), 3, ["The default network, steps/s", "Idle, %"]),
        (_TRAINING.format("policy='fullyconv'", ""), 3, ["`fullyconv`, steps/s", "Idle, %"]),
    ],
    "ray": [
        (
            _TRAINING.format(_ON_RAY, f"ray_workers={workers}"),
            1,
            [f"{workers} Ray workers, steps/s", None, "CPU for an update, ms", "Its own thread's"],
        )
        for workers in (2, 16)
    ],
    "scores": [
        (_TO_SCORE.format(seed), 1, [f"Seed {seed} passes 177, s", f"Seed {seed}, steps/s"])
        for seed in range(3)
    ],
}


def _figures(checkout: Path, program: str) -> list[float]:
    with tempfile.TemporaryDirectory() as scratch:
        done = subprocess.run(
            [sys.executable, "-c", _PRELUDE + program],
            cwd=scratch,
            env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
            capture_output=True,
            text=True,
        )
    if done.returncode:
        raise SystemExit(done.stderr[-2000:])
    return [float(word) for word in done.stdout.splitlines()[-1].split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other checkout")
    parser.add_argument("measures", nargs="*", default=list(MEASURES), help=", ".join(MEASURES))
    flags = parser.parse_args()
    header("Measure", "The other", "This", "Ratio")
    for program, repeats, names in (one for name in flags.measures for one in MEASURES[name]):
        runs = [[_figures(c, program) for c in (flags.other, ROOT)] for _ in range(repeats)]
        for place, name in enumerate(names):
            if name:
                theirs, ours = (
                    statistics.median(run[side][place] for run in runs) for side in (0, 1)
                )
                shown = (
                    f"{value:,.0f}" if value > 99 else f"{value:.1f}" for value in (theirs, ours)
                )
                row(name, *shown, f"{ours / theirs:.2f}")


if __name__ == "__main__":
    main()
