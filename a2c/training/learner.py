"""One update: for each of the algorithm's minibatches, a gradient and a step of the optimiser."""

import itertools
import math
from collections.abc import Mapping
from typing import Protocol

import numpy as np
import threadpoolctl

from a2c.acting.rollout import Minibatch
from a2c.algorithms.catalogue import build_algorithm
from a2c.algorithms.losses import Coefficients
from a2c.algorithms.normalisation import moments
from a2c.algorithms.optimiser import Optimiser, split
from a2c.networks.base import Network
from a2c.networks.weights import FlatWeights
from a2c.training.gradients import Gradient
from a2c.training.schedule import Rates
from common.config.settings import Settings
from common.runs.metrics import add_sums
from minigames.errors import Diverged
from minigames.records import Arrays

_REWARD_RATE = 0.002  # How fast the value's scale follows the rewards, once it has settled.
_DIAGNOSTIC_STEPS = 512


class GradientSource(Protocol):
    def __call__(self, minibatch: Minibatch, *weights: Coefficients) -> Gradient: ...


class Learner:
    """`updates_seen` counts those behind the network's reward scale, in earlier runs too."""

    def __init__(self, settings: Settings, network: Network, updates_seen: int = 0) -> None:
        self._settings, self._algorithm = settings, build_algorithm(settings)
        self.weights, self._reward_scale = FlatWeights(network), network.reward_scale
        shapes = {name: tuple(weight.shape) for name, weight in network.trainable.items()}
        self._optimiser = Optimiser(shapes, soap=settings.optimiser == "soap")
        self._libraries = threadpoolctl.ThreadpoolController()
        self._updates_seen = np.array(updates_seen, np.int64)
        spans = split(np.arange(sum(map(math.prod, shapes.values()))), shapes)
        self._parts: dict[bool, list[slice]] = {False: [], True: []}  # The policy's, the critic's.
        for of_critic, names in itertools.groupby(
            spans, lambda n: n.startswith(("value", "critic"))
        ):
            first, *_, last = [int(end) for name in names for end in spans[name].ravel()[[0, -1]]]
            self._parts[of_critic].append(slice(first, last + 1))

    def state(self) -> Arrays:
        """Views of all that it holds besides the network: writing to them restores it."""
        return self._optimiser.state() | {"updates_seen": self._updates_seen}

    def update(
        self, gradient_of: GradientSource, counts: Mapping[str, float], rates: Rates, number: int
    ) -> dict[str, float]:
        """`counts` are the rollouts' sums, and `number` the updates so far. Returns more sums."""
        coefficients, sums = self._coefficients(counts, rates), []
        # With nothing else to hold it, a trunk that the critic shares would drift.
        only_critic = not (rates.policy or rates.imitation)
        for minibatch in self._algorithm.minibatches(number):
            gradient = gradient_of(minibatch, coefficients)
            norm = self._step(gradient, rates.learning, only_critic)
            sums += [gradient.sums, {"gradient_norm": norm, "gradient_steps": 1}]
        self._follow_rewards(counts)
        return add_sums(sums)

    def diagnose(
        self, gradient_of: GradientSource, counts: Mapping[str, float], rates: Rates
    ) -> dict[str, float]:
        """After an update: each term's gradient norm and the KL, on a sample of its rollouts."""
        sample = Minibatch(0, math.ceil(counts["steps"] / _DIAGNOSTIC_STEPS))
        coefficients, terms = self._coefficients(counts, rates), Coefficients._fields[:4]
        alone = (coefficients._replace(**{t: 0 for t in terms if t != term}) for term in terms)
        gradient = gradient_of(sample, *alone)
        norms = np.sqrt(np.square(gradient.flat, dtype=float).reshape(len(terms), -1).sum(1))
        figures = {
            f"{term}_gradient_norm": float(norm) / max(gradient.steps, 1)
            for term, norm in zip(terms, norms, strict=True)
        }
        if gradient.sums.get("policy_loss_steps"):
            figures["kl"] = gradient.sums["kl"] / gradient.sums["policy_loss_steps"]
        return figures

    def _coefficients(self, counts: Mapping[str, float], rates: Rates) -> Coefficients:
        mean, deviation = moments(counts, "advantages", "policy_steps")
        return Coefficients(
            policy=rates.policy,
            value=self._settings.value_weight,
            imitation=rates.imitation,
            entropy=rates.entropy,
            advantage_mean=mean,
            advantage_deviation=deviation,
            value_deviation=moments(counts, "errors", "whole_steps")[1],
        )

    def _step(self, gradient: Gradient, learning_rate: float, only_critic: bool) -> float:
        # The matrices are small, and idle BLAS threads would spin on the workers' cores.
        with self._libraries.limit(limits=1, user_api="blas"), np.errstate(all="ignore"):
            mean, norm = self._clipped(gradient)
            if not math.isfinite(norm + sum(gradient.sums.values())):
                raise Diverged(
                    "The loss is not finite, so training has stopped. The last checkpoint is kept;"
                    " try --resume with a lower --lr."
                )
            if not gradient.steps:
                return norm
            direction = self._optimiser.direction(mean)
        for part in self._parts[False] if only_critic else ():
            direction[part] = 0
        self.weights.move(direction, np.float32(learning_rate))
        return norm

    def _clipped(self, gradient: Gradient) -> tuple[np.ndarray, float]:
        """The mean gradient, and its norm before clipping.

        The policy's part and the critic's are clipped apart, so that neither sets the other's pace.
        """
        flat, steps, norms = gradient.flat, max(gradient.steps, 1), []
        mean = np.empty_like(flat)
        for parts in self._parts.values():
            norm = math.sqrt(sum(float(flat[part] @ flat[part]) for part in parts)) / steps
            scale = min(1, self._settings.max_grad_norm / (norm + 1e-12)) / steps
            for part in parts:
                np.multiply(flat[part], scale, out=mean[part])
            norms.append(norm)
        return mean, math.hypot(*norms)

    def _follow_rewards(self, counts: Mapping[str, float]) -> None:
        """At first a plain average of the updates so far, which forgets the starting value."""
        if counts["whole_steps"] >= 2:
            self._updates_seen += 1
            rate, scale = max(_REWARD_RATE, 1 / self._updates_seen), self._reward_scale.numpy()
            scale += rate * (moments(counts, "rewards", "whole_steps") - scale)
            self._reward_scale.assign(scale, read_value=False)
