import contextlib
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil

from common.runs.checkpoint import load_checkpoint
from common.runs.folder import RunFolder
from minigames.records import CALL
from minigames.sim.backend import Simulator
from minigames.spec.interfaces import table_interface
from minigames.spec.variations import open_map

ROOT = Path(__file__).resolve().parents[1]
FIXTURES = ROOT / "tests" / "fixtures"

# Episodes of 12 steps, in 6 games, for 36 steps each.
TINY = dict(
    map="MoveToBeacon",
    step_mul=160,
    num_agents=4,
    num_scripts=2,
    nsteps=4,
    width=8,
    timesteps=216,
    report_steps=48,
    validations=2,
    validation_episodes=3,
    eval_episodes=3,
    critic_warmup=1,
    stagger=0,
)


def tiny(**changes):
    """TINY's settings with `changes`, less any of TINY's that those leave with nothing to do."""
    from common.config.idle import idle_settings
    from common.config.settings import Settings

    idle = idle_settings(Settings(**TINY | changes))
    return Settings(**{name: value for name, value in TINY.items() if name not in idle} | changes)


def copy_of_the_checkout(folder):
    junk = shutil.ignore_patterns(".*", "build", "__pycache__", "*.egg-info")

    def left_out(place, names):  # The package common/runs stays.
        return junk(place, names) | ({"runs"} if Path(place) == ROOT else set())

    return shutil.copytree(ROOT, folder, ignore=left_out)


def flags(settings):
    return [f"--{name}={value}" for name, value in settings.items()]


def command(program, *arguments, small=False):
    """`small` does for the new process what the fixture of that name does for this one."""
    launcher = [ROOT / "tests" / "with_small_network.py"] * small
    return [sys.executable, *map(str, [*launcher, ROOT / f"{program}.py", *arguments])]


def run(program, *arguments, small=False, **options):
    options = dict(capture_output=True, encoding="utf-8", errors="replace", timeout=300) | options
    return subprocess.run(command(program, *arguments, small=small), **options)


def run_json(program, *arguments, small=False):
    done = run(program, *arguments, "--json", small=small)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def assert_refused(done, cause):
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    last = done.stderr.strip().splitlines()[-1]
    assert last.startswith("Error: ") and cause in last, done.stderr


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def family(process):
    """The workers and the games under a process, each with a live parent."""
    found = {"workers": [], "games": []}
    for child in process.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            words = child.cmdline()
            if "spawn_main" in " ".join(words) or "-listen" in words:
                found["games" if "-listen" in words else "workers"].append(child)
    return found


def all_gone(processes):
    with contextlib.suppress(psutil.NoSuchProcess):
        return not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in processes)


def final_weights(run_dir):
    return load_checkpoint(RunFolder(Path(run_dir)).checkpoints()[0]).weights


def same_arrays(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[k], second[k]) for k in first)


class Scene:
    """One simulated game whose state a test can set up and read."""

    def __init__(self, name, seed=0, step_mul=1, layers=False, **options):
        spec = open_map(name)
        self.sim = Simulator(spec, 1, step_mul, table_interface(spec.fog, layers), **options)
        self.sim.start(np.ones(1, bool), np.array([seed]))
        self.game = self.sim.games.view(np.recarray)[0]
        self.units = self.sim.units[0].view(np.recarray)

    def slots(self, kind):
        return np.flatnonzero(self.units.kind == kind)

    def put(self, slot, x, y):
        self.units.x[slot], self.units.y[slot] = x, y

    def at(self, slot):
        return float(self.units.x[slot]), float(self.units.y[slot])

    def select(self, *slots):
        self.units.selected[:] = np.isin(np.arange(len(self.units)), slots)

    def selected(self):
        return np.flatnonzero(self.units.selected).tolist()

    def call(self, function, mode=0, x=0, y=0, x2=0, y2=0, index=0):
        self.sim.step(np.array([(function, mode, index, x, y, x2, y2)], CALL))

    def order(self, function, x=0.0, y=0.0, target=None, queued=False):
        from minigames.sim.calls import command_in_world

        tag = 0 if target is None else int(self.units.tag[target])
        return command_in_world(
            self.sim.games, self.sim.units, function, queued, float(x), float(y), tag
        )

    def wait(self, loops):
        self.sim.engine.advance(self.sim.games, self.sim.units, loops)
        self.sim.show(np.ones(1, bool))

    def loops_until(self, condition, most=3000):
        start = self.game.loop
        while not condition():
            assert self.game.loop - start < most and not self.game.ended
            self.wait(1)
        return self.game.loop - start


def xdotool(*arguments):
    done = subprocess.run(["xdotool", *map(str, arguments)], capture_output=True, text=True)
    return done.stdout.strip()


def window_titled(words):
    windows = xdotool("search", "--class", ".").split()
    return next((window for window in windows if words in xdotool("getwindowname", window)), None)


# A program that begins with this trains for a moment by default. What it passes still counts.
_BUDGET = {name: value for name, value in TINY.items() if name not in ("map", "step_mul")}
SHRINK_DEFAULTS = (
    "import common.config.settings as s; usual = s.defaults_for\n"
    f"s.defaults_for = lambda given: usual(given) | {_BUDGET}"
)


def run_program(path, *preludes):
    lines = [*preludes, f"import runpy; runpy.run_path({str(path)!r}, run_name='__main__')"]
    done = subprocess.run(
        [sys.executable, "-c", "\n".join(lines)],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout
