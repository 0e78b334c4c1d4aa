"""The Ray actor. It reads and writes no run files: all that it needs comes with each call.

Actors form a tree. Each passes a job on to its children and adds their results to its own, so the
trainer's work does not grow with their number.
"""

from __future__ import annotations  # Ray would evaluate them, before TensorFlow is imported.

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import ray
from ray.exceptions import RayError, RayTaskError

from a2c.mixing.handover import Handover
from common.config.settings import Settings
from common.runs.counters import Counts, add_counts
from minigames.backends import rules_version
from minigames.errors import UserError
from minigames.records import Arrays

if TYPE_CHECKING:
    from a2c.acting.worker import Worker
    from a2c.algorithms.gradients import Gradient
    from a2c.algorithms.losses import Coefficients
    from a2c.rollout import Minibatch


def result_of(call: ray.ObjectRef) -> Any:
    """None if its worker is lost."""
    try:
        return ray.get(call)
    except RayTaskError as error:
        raise error.cause if isinstance(error.cause, UserError) else error from None
    except RayError:
        return None


class Actor:
    """Plays one share of the games, and any that it has taken over from lost workers.

    TensorFlow is imported on the first `start`, so that `ready` answers soon.
    """

    def __init__(self, settings: Settings, demonstrations: Sequence[Any] = ()) -> None:
        self._settings, self._demonstrations = settings, demonstrations
        self._workers: dict[int, Worker] = {}
        self._children: list[Any] = []
        self._counts: dict[int, tuple[int, Counts]] = {}  # Each share's last, with its ticket.

    def ready(self) -> bool:
        return True

    def adopt(self, children: list[Any]) -> bool:
        self._children = children
        return True

    def start(
        self,
        share: int,
        numbers: np.ndarray,
        state: Arrays,
        episodes_played: int,
        versions: tuple[int, int],
    ) -> tuple[str, str | None]:
        """Returns the backend's label and the game's version."""
        from a2c.acting.worker import Worker
        from a2c.algorithms.base import build_algorithm
        from a2c.algorithms.gradients import GradientFunction
        from a2c.networks.base import build_network
        from a2c.networks.weights import FlatWeights
        from a2c.process import tune_process

        if not self._workers:
            tune_process(self._settings, cores=1)
            network = build_network(self._settings)
            self._weights = FlatWeights(network)
            self._gradient = GradientFunction(network, build_algorithm(self._settings))
        if (self._gradient.network.features_version, rules_version()) != versions:
            raise UserError("A machine in the cluster has another release of sc2-a2c.")
        worker = self._workers[share] = Worker(
            self._settings, self._gradient, numbers, self._demonstrations
        )
        worker.runner.start(state, episodes_played)
        return worker.runner.identity()

    def collect(
        self, share: int | None, weights: np.ndarray, handover: Handover, ticket: int
    ) -> tuple[Counts, list[int]]:
        """Of one share, or with None of this actor's branch. Also says which shares answered.

        A share that is asked twice with one `ticket`, because its parent was lost, plays only once.
        """

        def own(share: int) -> Counts:
            if self._counts.get(share, (None,))[0] != ticket:
                self._counts[share] = ticket, self._workers[share].collect(handover)
            return self._counts[share][1]

        return self._relay("collect", share, weights, (handover, ticket), own, add_counts)

    def gradient(
        self,
        share: int | None,
        weights: np.ndarray | None,
        minibatch: Minibatch,
        coefficients: Coefficients,
    ) -> tuple[Gradient, list[int]]:
        """Like `collect`. `weights` is None if they have not changed since the last call."""
        from a2c.algorithms.gradients import add_gradients

        def own(share: int) -> Gradient:
            return self._workers[share].gradient(minibatch, coefficients)

        return self._relay(
            "gradient", share, weights, (minibatch, coefficients), own, add_gradients
        )

    def _relay[T](
        self,
        job: str,
        share: int | None,
        weights: np.ndarray | None,
        arguments: tuple[Any, ...],
        own: Callable[[int], T],
        add: Callable[[list[T]], T],
    ) -> tuple[T, list[int]]:
        children, shares = (
            (self._children, sorted(self._workers)) if share is None else ([], [share])
        )
        calls = [getattr(child, job).remote(None, weights, *arguments) for child in children]
        if weights is not None:
            self._weights.set(weights)
        parts = list(map(own, shares))
        for part, theirs in filter(None, map(result_of, calls)):
            parts.append(part)
            shares += theirs
        return add(parts), shares

    def state(self, share: int) -> Arrays:
        return self._workers[share].runner.state()

    def close(self) -> None:
        for worker in self._workers.values():
            worker.runner.env.close()
