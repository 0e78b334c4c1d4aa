"""The trainings behind the docs. An arm is some settings, trained on a map with three seeds."""

import itertools
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import a2c
from common.config.defaults import SCHEMES
from common.runs.folder import RunFolder
from common.runs.metrics_log import read_rows
from minigames.spec.maps import MAPS

SEEDS = range(3)
SHARDS = "CollectMineralShards"
STUDIED = (SHARDS, "DefeatRoaches", "BuildMarines")  # With every scheme. Other maps have two.
_STUDY_GAMES = 32


class Arm(NamedTuple):
    name: str
    map: str
    settings: dict[str, Any]
    seeds: range = SEEDS

    def runs(self, root: Path) -> list[RunFolder]:
        return [RunFolder(root / self.name / self.map / str(seed)) for seed in self.seeds]

    def finished(self, root: Path) -> list[RunFolder]:
        return [run for run in self.runs(root) if run.exists() and "result" in run.read_record()]

    def scores(self, root: Path) -> list[float]:
        return [run.read_record()["result"]["score"] for run in self.finished(root)]


def study_episodes(name: str) -> int:
    return 16 if MAPS[name].loops > 5000 else 128


def study_arm(name: str, scheme: str) -> Arm:
    """Few games and few steps, as the real game allows."""
    usual = a2c.Settings(map=name)
    settings: dict[str, Any] = dict(
        mixing=scheme,
        timesteps=200_000 if name == SHARDS else 100_000,
        num_agents=_STUDY_GAMES * 3 // 4,
        num_scripts=_STUDY_GAMES // 4,
        validations=4 if name in STUDIED else 1,
        validation_episodes=study_episodes(name) // 4,
        eval_episodes=study_episodes(name),
    )
    if name == SHARDS and scheme != "none":  # The default weight suits a run 40 times as long.
        settings["imitation_weight"] = 1
    if usual.algo == "ppo":  # Minibatches keep their size.
        settings["minibatches"] = usual.minibatches * _STUDY_GAMES // usual.games
    return Arm(f"study-{scheme}", name, settings)


def schemes_on(name: str) -> list[str]:
    return list(SCHEMES) if name in STUDIED else ["games", "none"]


def _against_none(name: str, **budget: Any) -> list[Arm]:
    scoring = dict(validations=1, validation_episodes=1, eval_episodes=256)
    return [
        Arm(f"{name}-{s}", SHARDS, dict(mixing=s) | budget | scoring) for s in ("games", "none")
    ]


def _full_arm(arm: str, name: str, **settings: Any) -> Arm:
    """Seeds differ by more than episodes do, so few episodes are enough."""
    return Arm(arm, name, dict(eval_episodes=2 * study_episodes(name)) | settings)


TABLE = [_full_arm("default", name) for name in MAPS]
STUDY = [study_arm(name, scheme) for name in MAPS for scheme in schemes_on(name)]
LEADS = {
    "200,000 steps": [study_arm(SHARDS, scheme) for scheme in ("games", "none")],
    "2 million steps": _against_none("steps", timesteps=2_000_000),
    "Two minutes on two cores": _against_none("minutes", minutes=2, threads=2),
}
MIXED = [_full_arm("pysc2", name, interface="pysc2") for name in MAPS]
_ALONE: dict[str, Any] = dict(interface="pysc2", mixing="none")
_CHANGED_ALONE = {
    SHARDS: dict(timesteps=2_500_000),
    "FindAndDefeatZerglings": dict(timesteps=800_000),
    "DefeatRoaches": dict(num_agents=64, num_scripts=0, minibatches=8),
}
TEACHERLESS = [
    _full_arm("pysc2-none", name, **_ALONE, **_CHANGED_ALONE.get(name, {})) for name in MAPS
]
_PAPER = dict(policy="paper", timesteps=100_000, validations=1, validation_episodes=1)
PAPER = Arm("paper", "MoveToBeacon", _ALONE | _PAPER | dict(eval_episodes=32), range(5))
ARMS = [*TABLE, *STUDY, *itertools.chain(*LEADS.values()), *MIXED, *TEACHERLESS, PAPER]


def train(arm: Arm, seed: int, root: Path) -> a2c.Result:
    """Logs the processor's time for each update but the first, which compiles."""
    last = time.process_time()

    def log_time(progress: a2c.Progress) -> None:
        nonlocal last
        if progress.phase == "training" and progress.updates > 1:
            progress.log(update_seconds=time.process_time() - last)
        last = time.process_time()

    run = arm.runs(root)[seed]
    if run.exists():
        return a2c.resume(run.path, callback=log_time, progress=False)
    given: dict[str, Any] = dict(map=arm.map, seed=seed, threads=1) | arm.settings
    return a2c.train(a2c.Settings(**given), run.path, callback=log_time, progress=False)


def curve(run: RunFolder, column: str) -> np.ndarray:
    """[row, 3]: the steps, the processor's seconds and this column, wherever it has a value."""
    names = ("steps", "updates", "update_seconds", column)
    table = np.array([[row.get(name) for name in names] for row in read_rows(run.metrics)], float)
    table[:, 2] = np.nancumsum(np.diff(table[:, 1], prepend=0) * table[:, 2])
    return table[np.isfinite(table[:, 3])][:, [0, 2, 3]]
