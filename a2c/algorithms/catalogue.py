"""What an algorithm is, and finding one by name."""

import pkgutil
from typing import Protocol

from a2c.acting.rollout import Minibatch
from a2c.algorithms.losses import PolicyLoss
from common.config.defaults import ALGORITHMS
from common.config.settings import Settings


class Algorithm(Protocol):
    """All that differs between algorithms. Each is made from the settings."""

    policy_loss: PolicyLoss

    def minibatches(self, update: int) -> list[Minibatch]:
        """The parts of a rollout to take steps on, in order."""


def build_algorithm(settings: Settings) -> Algorithm:
    return pkgutil.resolve_name(ALGORITHMS[settings.algo])(settings)
