"""A run's counters and averages. docs/metrics.md says what each means."""

import collections
import dataclasses
import statistics
from collections.abc import Iterable, Mapping
from typing import NamedTuple

BEHAVIOURS = ("a2c", "script")
WINDOW = 100

# Each mean over a report's interval: the sum that it divides, and the count that it divides by.
_MEANS = {
    "policy_loss": ("policy_loss", "policy_loss_steps"),
    "value_loss": ("value_loss", "value_steps"),
    "imitation_loss": ("imitation_loss", "imitation_steps"),
    "entropy_base": ("entropy_base", "policy_loss_steps"),
    "entropy_xy0": ("entropy_xy0", "used_xy0"),
    "entropy_xy1": ("entropy_xy1", "used_xy1"),
    "no_op_share": ("no_ops", "policy_steps"),
    "select_share": ("selects", "policy_steps"),
    "gradient_norm": ("gradient_norm", "gradient_steps"),
    "learning_rate": ("learning_rate", "updates"),
    "steps_per_second": ("steps", "seconds"),
    "imitation_weight": ("imitation_weight", "updates"),
}
_TOTALS = ("steps", "seconds", "updates", "episodes", "crashes", "scripted_games")
COUNTERS = (
    *_TOTALS,
    *(f"{b}_{what}" for b in BEHAVIOURS for what in ("steps", "episodes", "score")),
)
_DIAGNOSTICS = ("kl", *(f"{t}_gradient_norm" for t in ("policy", "value", "imitation", "entropy")))
COLUMNS = (*COUNTERS, "validation_score", *_MEANS, "explained_variance", *_DIAGNOSTICS)

Row = dict[str, float | None]


class Episode(NamedTuple):
    """Sorting these gives the order in which they ended, however the games are shared out."""

    step: int  # Within its rollout.
    game: int
    scripted: bool
    score: int


def _zeros() -> dict[str, int]:
    return dict.fromkeys(BEHAVIOURS, 0)


def _no_scores() -> dict[str, list[int]]:
    return {behaviour: [] for behaviour in BEHAVIOURS}


@dataclasses.dataclass
class Metrics:
    """Plain data, so that a checkpoint can hold it as JSON."""

    updates: int = 0
    crashes: int = 0
    seconds: float = 0.0
    startup_seconds: float = 0.0  # Until the end of the first update.
    scripted_games: int = 0
    behaviour_steps: dict[str, int] = dataclasses.field(default_factory=_zeros)
    behaviour_episodes: dict[str, int] = dataclasses.field(default_factory=_zeros)
    windows: dict[str, list[int]] = dataclasses.field(default_factory=_no_scores)
    interval: dict[str, float] = dataclasses.field(default_factory=dict)  # Sums since the last row.
    diagnostics: dict[str, float] = dataclasses.field(default_factory=dict)  # For the next row.
    reported_steps: int = 0

    @property
    def steps(self) -> int:
        return sum(self.behaviour_steps.values())

    @property
    def episodes(self) -> int:
        return sum(self.behaviour_episodes.values())

    def score(self, behaviour: str) -> float | None:
        window = self.windows[behaviour]
        return statistics.fmean(window) if window else None

    def add_update(self, sums: Mapping[str, float], episodes: Iterable[Episode]) -> None:
        self.updates += 1
        self.crashes += int(sums["crashes"])
        self.scripted_games = int(sums["scripted_games"])
        self.behaviour_steps["script"] += int(sums["script_steps"])
        self.behaviour_steps["a2c"] += int(sums["steps"] - sums["script_steps"])
        for episode in sorted(episodes):
            behaviour = BEHAVIOURS[episode.scripted]
            self.behaviour_episodes[behaviour] += 1
            self.windows[behaviour].append(episode.score)
        for window in self.windows.values():
            del window[:-WINDOW]
        self.interval = add_sums([self.interval, sums, {"updates": 1}])

    def take_row(self, validation_score: float | None) -> Row:
        """Ends the interval. What has not been measured yet is None, never zero."""
        row: Row = {name: getattr(self, name) for name in _TOTALS}
        for behaviour in BEHAVIOURS:
            row[f"{behaviour}_steps"] = self.behaviour_steps[behaviour]
            row[f"{behaviour}_episodes"] = self.behaviour_episodes[behaviour]
            row[f"{behaviour}_score"] = self.score(behaviour)
        row["validation_score"] = validation_score
        for name, (total, count) in _MEANS.items():
            row[name] = (
                self.interval.get(total, 0) / self.interval[count]
                if self.interval.get(count)
                else None
            )
        row["explained_variance"] = _explained_variance(self.interval)
        row |= {name: self.diagnostics.get(name) for name in _DIAGNOSTICS}
        self.interval, self.diagnostics, self.reported_steps = {}, {}, self.steps
        return row


def losses_of(sums: Mapping[str, float]) -> dict[str, float]:
    """One update's means. Any other sum that an algorithm names *_loss is taken over all steps."""
    counts = dict(_MEANS.values())
    return {
        name: value / count
        for name, value in sums.items()
        if (name.endswith("_loss") or name == "entropy_base")
        and (count := sums.get(counts.get(name, "value_steps")))
    }


def _explained_variance(sums: Mapping[str, float]) -> float | None:
    """The share of the returns' variance that the values account for."""
    if not sums.get("policy_steps"):
        return None
    errors, returns = (
        sums[f"{name}_squared"] - sums[name] ** 2 / sums["policy_steps"]
        for name in ("advantages", "returns")
    )
    return 1 - errors / returns if returns > 0 else None


def add_sums(parts: Iterable[Mapping[str, float]]) -> dict[str, float]:
    total: dict[str, float] = collections.defaultdict(float)
    for part in parts:
        for name, value in part.items():
            total[name] += value
    return dict(total)
