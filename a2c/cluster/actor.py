"""The Ray actor. It reads and writes no run files: all that it needs comes with each call.

Actors form a tree. Each passes a job on to its children and adds their results to its own, so the
trainer's work does not grow with their number.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import ray
from ray.exceptions import RayError, RayTaskError

from a2c.training.schedule import Teaching
from common.config.settings import Settings
from minigames.backends import rules_version
from minigames.errors import UserError
from minigames.records import Arrays

if TYPE_CHECKING:
    from a2c.acting.rollout import Minibatch
    from a2c.acting.tally import Tally
    from a2c.acting.worker import Worker
    from a2c.training.gradients import Gradient

T = TypeVar("T")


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
        self._tallies: dict[int, tuple[int, Tally]] = {}  # Each share's last, with its ticket.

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
        quota: int,
        episodes_played: int,
        versions: tuple[int, int],
    ) -> tuple[str, str | None]:
        """Returns the backend's label and the game's version."""
        from a2c.acting.worker import Worker
        from a2c.algorithms.catalogue import build_algorithm
        from a2c.networks.base import build_network
        from a2c.networks.weights import FlatWeights
        from a2c.training.gradients import GradientFunction
        from a2c.training.process import tune_process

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
        worker.runner.start(state, quota, episodes_played)
        return worker.runner.identity()

    def collect(
        self, share: int | None, weights: np.ndarray, teaching: Teaching, ticket: int
    ) -> tuple["Tally", list[int]]:
        """Of one share, or with None of this actor's whole branch. Also says which shares answered.

        A share that is asked twice with one `ticket`, because its parent was lost, plays only once.
        """
        from a2c.acting.tally import add_tallies

        def own(share: int) -> "Tally":
            if self._tallies.get(share, (None,))[0] != ticket:
                self._tallies[share] = ticket, self._workers[share].collect(teaching)
            return self._tallies[share][1]

        return self._relay("collect", share, weights, (teaching, ticket), own, add_tallies)

    def gradient(
        self,
        share: int | None,
        weights: np.ndarray | None,
        minibatch: "Minibatch",
        coefficients: Sequence[Any],
    ) -> tuple["Gradient", list[int]]:
        """Like `collect`. `weights` is None if they have not changed since the last call."""
        from a2c.training.gradients import add_gradients

        def own(share: int) -> "Gradient":
            return self._workers[share].gradient(minibatch, *coefficients)

        return self._relay(
            "gradient", share, weights, (minibatch, coefficients), own, add_gradients
        )

    def _relay(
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
