"""What changes over a run. It follows from the counters and the stage, so a checkpoint holds it.

The recipe runs a course from 0 to 1: the script teaches, imitation anneals to nothing, and the
learning rate falls. A new run covers the course over its budget. Trained weights join it late.
"""

import math
from typing import NamedTuple

from common.config.defaults import defaults_for
from common.config.settings import Settings
from common.runs.metrics import Metrics

_LOWEST_RATE = 0.03  # As a share of the stage's first.
_RAMP_UPDATES = 10  # The optimiser's first steps rest on few gradients.
_EARLY_UPDATES = 300  # After these, noise limits the score, so the rate falls as a square root.
_SCRIPTED_SHARE = 0.5  # Of the hand-over, by which the script's own games have left.
_ANNEALING_POWER = 4  # Imitation outweighs the policy gradient until its weight is very small.
_TRAINED_SHARE = 0.25  # Of a default run's steps. Weights with fewer still have use for the script.


class Stage(NamedTuple):
    """The run since its budget was last set: where that began, on the course and in the budget."""

    course: float = 0.0
    fraction: float = 0.0
    updates: int = 0

    def progress(self, fraction: float) -> float:
        done = (fraction - self.fraction) / (1 - self.fraction) if self.fraction < 1 else 1
        return max(done, 0)

    def course_at(self, fraction: float) -> float:
        return self.course + (1 - self.course) * self.progress(fraction)


class Teaching(NamedTuple):
    quota: int = 0  # Games that begin their next episode under the script.
    labels: bool = False  # Whether the script says what it would do in the policy's games.


class Rates(NamedTuple):
    """The learning rate, and the weights of the loss's terms."""

    learning: float
    policy: float
    imitation: float
    entropy: float


def fraction_done(settings: Settings, steps: int, seconds: float, startup: float = 0) -> float:
    """A budget in minutes includes `startup`, so the schedules fit into what that leaves."""
    by_steps = steps / settings.timesteps if settings.timesteps else 0
    budget = 60 * (settings.minutes or math.inf)
    by_clock = 1 if seconds >= budget else max(seconds - startup, 0) / max(budget - startup, 1e-9)
    return min(max(by_steps, by_clock), 1.0)


def maturity(settings: Settings, trained_steps: int) -> float:
    """How far along the course weights with so many steps behind them can be."""
    usual = defaults_for(vars(settings) | {"backend": "sim"})["timesteps"]
    return min(trained_steps / (_TRAINED_SHARE * usual), 1.0)


def first_stage(settings: Settings, inherited_steps: int) -> Stage:
    """Starting from other weights is like extending the run that made them."""
    behind = inherited_steps / (inherited_steps + (settings.timesteps or math.inf))
    return Stage(max(maturity(settings, inherited_steps), behind))


def resumed_stage(
    stage: Stage, before: Settings, after: Settings, metrics: Metrics, inherited_steps: int
) -> Stage:
    """A new budget begins a new stage. Only a short run's course moves back to make room."""
    if (before.timesteps, before.minutes) == (after.timesteps, after.minutes):
        return stage
    was, now = (
        fraction_done(settings, metrics.steps, metrics.seconds, metrics.startup_seconds)
        for settings in (before, after)
    )
    course = min(stage.course_at(was), maturity(after, inherited_steps + metrics.steps))
    return Stage(max(course, now, stage.course), now, metrics.updates)


def rates(settings: Settings, stage: Stage, fraction: float, updates: int) -> Rates:
    first = settings.lr * max(1 - stage.course, settings.finetune_rate)
    ramp = min((updates - stage.updates + 1) / _RAMP_UPDATES, 1)
    fall = max(1 - stage.progress(fraction), _LOWEST_RATE) / math.sqrt(1 + updates / _EARLY_UPDATES)
    course, warm = stage.course_at(fraction), updates >= settings.critic_warmup
    return Rates(
        learning=first * ramp * fall,
        policy=settings.policy_weight * warm,
        imitation=settings.imitation_weight * _imitation_share(settings, course),
        entropy=settings.entropy_weight * warm * (1 - course),
    )


def _imitation_share(settings: Settings, course: float) -> float:
    if settings.num_scripts == 0:
        return 0.0
    if settings.kept_scripts or settings.num_agents == 0:
        return 1.0
    return max(1 - course / settings.handover, 0) ** _ANNEALING_POWER


def teaching(settings: Settings, stage: Stage, fraction: float, metrics: Metrics) -> Teaching:
    """Scripted games hand over in time, or sooner as the learner's score closes on the script's.

    `kept_scripts` stay, as do all if the learner has no games of its own.
    """
    if settings.num_agents == 0:
        return Teaching(settings.num_scripts)
    course = stage.course_at(fraction)
    share = 2 * (1 - course / (settings.handover * _SCRIPTED_SHARE))  # They leave in its last half.
    learner, script = metrics.score("a2c"), metrics.score("script")
    if learner is not None and script is not None and script > 0:
        share = min(share, (1 - learner / script) / 0.03)
    kept = min(settings.kept_scripts, settings.num_scripts)
    quota = kept + math.ceil((settings.num_scripts - kept) * min(max(share, 0), 1))
    return Teaching(quota, settings.imitation_weight * _imitation_share(settings, course) > 0)
