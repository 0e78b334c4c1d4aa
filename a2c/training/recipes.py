"""The two recipes: what changes as `progress` goes from 0 to 1. A user can replace any method."""

import math

from a2c.mixing import handover
from common.config.settings import Settings

_LOWEST_RATE = 0.03  # As a share of the first.
_RAMP_UPDATES = 10  # The optimiser's first steps rest on few gradients.
_EARLY_UPDATES = 300  # After these, noise limits the score, so the rate falls as a square root.


class FromScratch:
    """The script teaches, imitation fades, and then the policy gradient finishes the job."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def learning_rate(self, progress: float, updates: int) -> float:
        """`updates` counts those since the recipe began."""
        if self.settings.lr_schedule == "constant":
            return self.settings.lr
        ramp = min((updates + 1) / _RAMP_UPDATES, 1)
        fall = max(1 - progress, _LOWEST_RATE) / math.sqrt(1 + updates / _EARLY_UPDATES)
        return self.settings.lr * ramp * fall

    def entropy_weight(self, progress: float) -> float:
        return self.settings.entropy_weight * (1 - progress)

    def imitation_weight(self, progress: float) -> float:
        return self.settings.imitation_weight * handover.imitation_share(self.settings, progress)

    def script_share(self, progress: float) -> float:
        return handover.script_share(self.settings, progress)


class FineTuning(FromScratch):
    """For trained weights. By default it has no entropy bonus, and no teacher."""

    def learning_rate(self, progress: float, updates: int) -> float:
        return self.settings.finetune_rate * super().learning_rate(progress, updates)
