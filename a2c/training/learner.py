"""One update: for each of the algorithm's minibatches, a gradient and a step of the optimiser."""

import math
from collections.abc import Callable

import numpy as np
import threadpoolctl

from a2c.algorithms.base import build_algorithm
from a2c.algorithms.gradients import Gradient
from a2c.algorithms.losses import Coefficients
from a2c.algorithms.optimiser import Optimiser
from a2c.networks.base import Network
from a2c.networks.weights import FlatWeights
from a2c.rollout import Minibatch
from a2c.training.schedule import Rates
from common.config.settings import Settings
from common.runs.counters import Counts, Mean, Moments, add_by_name
from common.runs.metrics import check_own_name
from minigames.errors import Diverged
from minigames.records import Arrays

_REWARD_RATE = 0.002  # How fast the value's scale follows the rewards, once it has settled.
_DIAGNOSTIC_STEPS = 512
_TERMS = ("policy", "value", "imitation", "entropy")
_REPORTED = ("policy_loss", "value_loss", "imitation_loss", "entropy_base", "kl")

GradientSource = Callable[[Minibatch, Coefficients], Gradient]


class Learner:
    """`updates_seen` counts those behind the network's reward scale, in earlier runs too."""

    def __init__(self, settings: Settings, network: Network, updates_seen: int = 0) -> None:
        self._settings, self._algorithm = settings, build_algorithm(settings)
        self.weights, self._reward_scale = FlatWeights(network), network.reward_scale
        self._optimiser = Optimiser(self.weights.shapes, settings.optimiser)
        self._libraries = threadpoolctl.ThreadpoolController()
        self._updates_seen = np.array(updates_seen, np.int64)

    def update(
        self, gradient_of: GradientSource, counts: Counts, rates: Rates, number: int
    ) -> dict[str, Mean]:
        """`number` counts the updates so far. Returns the metrics of this one."""
        coefficients, means = self._coefficients(counts, rates), []
        for minibatch in self._algorithm.minibatches(number):
            gradient = gradient_of(minibatch, coefficients)
            # The matrices are small, and idle BLAS threads would spin on the workers' cores.
            with self._libraries.limit(limits=1, user_api="blas"), np.errstate(all="ignore"):
                norm = self._step(gradient, rates)
            means += [_means_of(gradient), {"gradient_norm": Mean(norm)}]
        self._follow_rewards(counts.rewards)
        return {name: mean for name, mean in add_by_name(means).items() if name != "kl"}

    def _coefficients(self, counts: Counts, rates: Rates) -> Coefficients:
        return Coefficients(
            policy=rates.policy,
            value=self._settings.value_weight,
            imitation=rates.imitation,
            entropy=rates.entropy,
            advantage_mean=counts.advantages.mean,
            advantage_deviation=counts.advantages.deviation,
            value_deviation=counts.value_errors.deviation,
        )

    def _step(self, gradient: Gradient, rates: Rates) -> float:
        mean, norm = self._clipped(gradient)
        if not math.isfinite(norm + sum(gradient.sums.values())):
            raise Diverged(
                "The loss is not finite, so training has stopped. The last checkpoint is kept;"
                " try --resume with a lower --lr."
            )
        if gradient.steps:
            direction = self._optimiser.direction(mean)
            if not (rates.policy or rates.imitation or rates.entropy or self._has_own_loss):
                for part in self.weights.policy_parts:  # The critic alone would make them drift.
                    direction[part] = 0
            self.weights.move(direction, np.float32(rates.learning))
        return norm

    def _clipped(self, gradient: Gradient) -> tuple[np.ndarray, float]:
        """The mean gradient, and its norm before clipping.

        The policy's part and the critic's are clipped apart, so that neither sets the other's pace.
        """
        flat, steps, norms = gradient.flat, max(gradient.steps, 1), []
        mean = np.empty_like(flat)
        for parts in (self.weights.policy_parts, self.weights.critic_parts):
            norm = math.sqrt(sum(float(flat[part] @ flat[part]) for part in parts)) / steps
            scale = min(1, self._settings.max_grad_norm / (norm + 1e-12)) / steps
            for part in parts:
                np.multiply(flat[part], scale, out=mean[part])
            norms.append(norm)
        return mean, math.hypot(*norms)

    @property
    def _has_own_loss(self) -> bool:
        """A user who sets `policy_weight` to 0 may train the policy by a loss of their own."""
        return not self._settings.policy_weight and self._algorithm.replaces("loss")

    def _follow_rewards(self, rewards: Moments) -> None:
        """At first a plain average of the updates so far, which forgets the starting value."""
        if rewards.count > 1:
            self._updates_seen += 1
            rate, scale = max(_REWARD_RATE, 1 / self._updates_seen), self._reward_scale.numpy()
            scale += rate * ((rewards.mean, rewards.deviation) - scale)
            self._reward_scale.assign(scale, read_value=False)

    def diagnose(
        self, gradient_of: GradientSource, counts: Counts, rates: Rates
    ) -> dict[str, Mean]:
        """After an update: each term's gradient norm and the KL, on a sample of its rollouts."""
        sample = Minibatch(0, math.ceil(counts.steps / _DIAGNOSTIC_STEPS))
        coefficients, means = self._coefficients(counts, rates), {}
        for term in _TERMS:
            alone = coefficients._replace(**{other: 0 for other in _TERMS if other != term})
            gradient = gradient_of(sample, alone)
            norm = math.sqrt(np.square(gradient.flat, dtype=float).sum())
            means[f"{term}_gradient_norm"] = Mean(norm, gradient.steps)
        return means | {"kl": _means_of(gradient).get("kl", Mean(0, 0))}

    def state(self) -> Arrays:
        """Views of all that it holds besides the network: writing to them restores it."""
        return self._optimiser.state() | {"updates_seen": self._updates_seen}


def _means_of(gradient: Gradient) -> dict[str, Mean]:
    """A loss's sum NAME is a mean over NAME_steps if it reports that, or else over all steps."""
    sums = gradient.sums
    counts = {f"{name}_steps" for name in sums}
    return {
        name if name in _REPORTED else check_own_name(name): Mean(
            total, sums.get(f"{name}_steps", gradient.steps)
        )
        for name, total in sums.items()
        if name not in counts
    }
