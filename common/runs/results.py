"""What training tells its caller: progress on the way, and a result at the end."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

from common.config.settings import Settings
from common.runs.folder import RunFolder


@dataclasses.dataclass(frozen=True)
class Progress:
    """`phase` is "starting", "training", "validating" or "evaluating". Unknown scores are None."""

    settings: Settings
    phase: str
    label: str  # Of the backend: "simulated", for one.
    fraction: float  # Of the budget.
    steps: int
    script_steps: int
    updates: int
    episodes: int
    seconds: float
    scripted_games: int
    score: float | None  # The mean of the learner's last 100 episodes.
    script_score: float | None
    best_score: float | None  # In validation.
    losses: dict[str, float] = dataclasses.field(default_factory=dict)  # Of the last update.
    network: Any = dataclasses.field(default=None, repr=False, compare=False)
    # progress.log(name=value) adds a metric of your own.
    log: Any = dataclasses.field(default=None, repr=False, compare=False)


# Called after each update and often while evaluating. Returning True saves and stops the run.
Callback = Callable[[Progress], bool | None]


@dataclasses.dataclass(frozen=True)
class Result:
    """`score` is the mean of `evaluation`, of the best checkpoint. A stopped run has neither."""

    run_dir: Path
    map: str
    finished: bool
    steps: int
    script_steps: int
    updates: int
    episodes: int
    seconds: float
    steps_per_second: float
    score: float | None
    evaluation: dict[str, Any] | None

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"run_dir": str(self.run_dir)}

    def _repr_png_(self) -> bytes | None:
        """In a notebook, a result displays its curve."""
        curve = RunFolder(self.run_dir).curve
        return curve.read_bytes() if curve.exists() else None
