"""How far a run has come. Every schedule is a function of its recipe's progress, from 0 to 1."""

import math
from typing import NamedTuple

from common.config.defaults import defaults_for
from common.config.settings import Settings
from common.runs.metrics import Metrics

_TRAINED_SHARE = 0.25  # Weights count as trained after this share of a default run's steps.
_NEARLY_OVER = 0.9  # Past this progress, a recipe has too little learning rate left to stretch.


class Origin(NamedTuple):
    """Where the recipe began: the share of the budget that had been used, and the updates made."""

    used: float = 0.0
    updates: int = 0

    def progress(self, used: float) -> float:
        return max((used - self.used) / (1 - self.used), 0) if self.used < 1 else 1


def budget_used(settings: Settings, steps: int, seconds: float, startup: float = 0) -> float:
    """A budget in minutes includes `startup`, so the schedules fit into what that leaves."""
    by_steps = steps / settings.timesteps if settings.timesteps else 0
    budget = 60 * (settings.minutes or math.inf)
    by_clock = 1 if seconds >= budget else max(seconds - startup, 0) / max(budget - startup, 1e-9)
    return min(max(by_steps, by_clock), 1.0)


def used_by(metrics: Metrics, settings: Settings) -> float:
    return budget_used(settings, metrics.steps, metrics.seconds, metrics.startup_seconds)


def is_trained(settings: Settings, steps_behind: int, steps_ahead: float) -> bool:
    """Whether to fine-tune. A learning rate that suits random weights wrecks trained ones."""
    usual = defaults_for(vars(settings) | {"backend": "sim"})["timesteps"]
    return steps_behind >= min(_TRAINED_SHARE * usual, steps_ahead)


def with_new_budget(
    origin: Origin, before: Settings, after: Settings, metrics: Metrics, inherited_steps: int
) -> tuple[Origin, bool]:
    """The recipe's origin under `after`'s budget, and whether fine-tuning begins there."""
    progress, used = origin.progress(used_by(metrics, before)), used_by(metrics, after)
    if used == 1:
        return origin, False
    if progress < _NEARLY_OVER:  # The rest of the recipe stretches over the rest of the budget.
        return origin._replace(used=(used - progress) / (1 - progress)), False
    ahead = metrics.steps * (1 - used) / used if used else math.inf
    if after.recipe == "finetune" or (
        after.recipe == "auto" and is_trained(after, inherited_steps + metrics.steps, ahead)
    ):
        return Origin(used, metrics.updates), True
    return Origin(), False  # A short trial goes on as if it had had this budget all along.
