"""What changes over a run. All of it follows from the counters, so a resumed run needs no more."""

import math

from common.config.settings import Settings
from common.runs.metrics import Metrics

_LOWEST_RATE = 0.03  # As a share of `lr`.
_FADING = 0.5  # The script's games leave over this last share of its time.


def fraction_done(settings: Settings, steps: int, seconds: float, startup: float = 0) -> float:
    """A budget in minutes includes `startup`, so the schedules fit into what that leaves."""
    by_steps = steps / settings.timesteps if settings.timesteps else 0
    budget = 60 * (settings.minutes or math.inf)
    by_clock = 1 if seconds >= budget else max(seconds - startup, 0) / max(budget - startup, 1e-9)
    return min(max(by_steps, by_clock), 1.0)


def learning_rate(settings: Settings, fraction: float) -> float:
    """A larger budget puts a finished run back up the slope."""
    return settings.lr * max(1 - fraction, _LOWEST_RATE)


def script_quota(settings: Settings, fraction: float, metrics: Metrics) -> int:
    """How many games begin their next episode under the script.

    They hand over as the learner's score closes on the script's, and at the latest by `handover`
    of the budget. `kept_scripts` stay, as do all if the learner has no games of its own.
    """
    if settings.num_agents == 0:
        return settings.num_scripts
    share = (1 - fraction / settings.handover) / _FADING
    learner, script = metrics.score("a2c"), metrics.score("script")
    if learner is not None and script is not None and script > 0:
        share = min(share, (1 - learner / script) / 0.03)
    kept = min(settings.kept_scripts, settings.num_scripts)
    return kept + math.ceil((settings.num_scripts - kept) * min(max(share, 0), 1))
