"""A run's counters and averages. docs/metrics.md says what each means."""

import dataclasses
import re
import statistics
from collections.abc import Mapping
from typing import Any

from common.runs.counters import BEHAVIOURS, POLICY, SCRIPT, Counts, Mean, add_by_name
from minigames.errors import UserError

WINDOW = 100
MAX_OWN_METRICS = 200

_TOTALS = ("steps", "seconds", "updates", "episodes", "crashes", "scripted_games")
COUNTERS = (
    *_TOTALS,
    *(f"{b}_{what}" for b in (POLICY, SCRIPT) for what in ("steps", "episodes", "score")),
)
# fmt: off
COLUMNS = (
    *COUNTERS, "validation_score", "policy_loss", "value_loss", "imitation_loss", "entropy_base",
    "entropy_xy0", "entropy_xy1", "no_op_share", "select_share", "gradient_norm", "learning_rate",
    "steps_per_second", "imitation_weight", "explained_variance", "kl", "policy_gradient_norm",
    "value_gradient_norm", "imitation_gradient_norm", "entropy_gradient_norm", "shared_episodes",
    "shared_score", "label_share",
)
# fmt: on

Row = dict[str, float | None]


def check_own_name(name: Any) -> str:
    """A user's metric becomes a column, where a spreadsheet must not take it for a formula."""
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][\w./-]{0,63}", name)):
        raise UserError(f"A metric's name is a word of up to 64 characters, not {name!r}.")
    if name in COLUMNS:
        raise UserError(f"There is already a metric called {name}. Log yours by another name.")
    return name


def own_means(values: Mapping[str, Any]) -> dict[str, Mean]:
    """What a wrapper or a callback logs."""
    try:
        return {check_own_name(name): Mean(float(value)) for name, value in values.items()}
    except TypeError, ValueError, AttributeError:
        raise UserError(
            f"Metrics are logged as names with one number each, not {values}."
        ) from None


@dataclasses.dataclass
class Metrics:
    updates: int = 0
    crashes: int = 0
    seconds: float = 0.0
    startup_seconds: float = 0.0  # Until the end of the first update.
    scripted_games: int = 0
    behaviour_steps: dict[str, int] = dataclasses.field(default_factory=dict)
    behaviour_episodes: dict[str, int] = dataclasses.field(default_factory=dict)
    windows: dict[str, list[int]] = dataclasses.field(default_factory=dict)  # The last scores.
    interval: dict[str, Mean] = dataclasses.field(default_factory=dict)  # Since the last row.
    reported_steps: int = 0

    def __post_init__(self) -> None:
        self.behaviour_steps = {POLICY: 0, SCRIPT: 0} | self.behaviour_steps
        self.behaviour_episodes = dict.fromkeys(BEHAVIOURS, 0) | self.behaviour_episodes
        self.windows = {behaviour: [] for behaviour in BEHAVIOURS} | self.windows

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> Metrics:
        """The inverse of dataclasses.asdict."""
        interval = {name: Mean(**mean) for name, mean in content["interval"].items()}
        return cls(**{**content, "interval": interval})

    @property
    def steps(self) -> int:
        return sum(self.behaviour_steps.values())

    @property
    def episodes(self) -> int:
        return sum(self.behaviour_episodes.values())

    def score(self, behaviour: str) -> float | None:
        window = self.windows[behaviour]
        return statistics.fmean(window) if window else None

    def add_update(self, counts: Counts) -> None:
        self.updates += 1
        self.crashes += counts.crashes
        self.scripted_games = counts.scripted_games
        self.behaviour_steps[SCRIPT] += counts.script_steps
        self.behaviour_steps[POLICY] += counts.steps - counts.script_steps
        for episode in sorted(counts.episodes):
            self.behaviour_episodes[episode.behaviour] += 1
            self.windows[episode.behaviour].append(episode.score)
        for window in self.windows.values():
            del window[:-WINDOW]
        self.log(counts.means)
        if counts.returns.count > 1:
            explained = counts.returns.variance - counts.advantages.variance
            self.log({"explained_variance": Mean(explained, counts.returns.variance)})

    def log(self, means: Mapping[str, Mean]) -> None:
        self.interval = add_by_name([self.interval, means])

    def take_row(self, validation_score: float | None) -> Row:
        """The row for the steps since the last one. What was not measured is None, never zero."""
        row: Row = dict.fromkeys(COLUMNS) | {name: getattr(self, name) for name in _TOTALS}
        row |= {f"{b}_steps": steps for b, steps in self.behaviour_steps.items()}
        row |= {f"{b}_episodes": count for b, count in self.behaviour_episodes.items()}
        row |= {f"{b}_score": self.score(b) for b in BEHAVIOURS}
        row |= {name: mean.value for name, mean in self.interval.items()}
        self.interval, self.reported_steps = {}, self.steps
        return row | {"validation_score": validation_score}
