"""A pool whose workers are Ray actors. Weights go out, and gradients come back, by a tree."""

import logging
import math
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import ray

from a2c.acting.pool import merge, share_of, share_out
from a2c.algorithms.gradients import Gradient, add_gradients
from a2c.algorithms.losses import Coefficients
from a2c.cluster.actor import Actor, result_of
from a2c.cluster.connection import INLINE
from a2c.mixing.handover import Handover
from a2c.networks.base import Network
from a2c.networks.weights import FlatWeights
from a2c.rollout import Minibatch
from common.config.extensions import class_of
from common.config.settings import OPTIONS, Settings
from common.config.user_code import is_code, load_code
from common.config.user_imports import was_imported_here
from common.evaluation.demonstrations import Demonstration
from common.runs.counters import Counts, add_counts
from minigames.backends import rules_version
from minigames.errors import GameFailure, UserError
from minigames.records import Arrays

_PLACING_SECONDS, _REPLACING_SECONDS, _CLOSING_SECONDS = 30, 10, 1
_WAKING_SECONDS = 0.2
_CHILDREN = 4  # Each actor in the tree has at most this many children.

_ENVIRONMENT = INLINE | {
    # A worker has one core, where TensorFlow's thread pools would only fight.
    "TF_NUM_INTRAOP_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
    # Ray would kill a real game's process before that could close the game.
    "RAY_kill_child_processes_on_worker_exit": "false",
}
_RemoteActor = ray.remote(
    num_cpus=1,
    scheduling_strategy="SPREAD",
    enable_task_events=False,
    runtime_env={"env_vars": _ENVIRONMENT},
)(Actor)

log = logging.getLogger("sc2-a2c")


def _with_code(settings: Settings) -> Settings:
    """The user's classes travel by value, since the other machines need not have their files."""
    loaded: dict[str, Any] = {
        name: load_code(value, name)
        for name, value in vars(settings).items()
        if OPTIONS[name].code and is_code(value)
    }
    for code in loaded.values():
        name = class_of(code.target).__module__
        # The package of a user's folder takes the files beside the class along.
        module = sys.modules.get(name.partition(".")[0] if was_imported_here(name) else name)
        file = getattr(module, "__file__", None)
        if was_imported_here(name) or (file and "site-packages" not in file):
            ray.cloudpickle.register_pickle_by_value(module)
    return Settings(**vars(settings) | loaded)


class RayPool:
    """Every update has every game. A lost worker's share begins new episodes somewhere else.

    `waiting` is called often while that is arranged, and may raise to stop the run.
    """

    def __init__(
        self,
        settings: Settings,
        network: Network,
        workers: int,
        waiting: Callable[[], None],
        demonstrations: Sequence[Demonstration] = (),
    ) -> None:
        self._settings, self._network, self._waiting = _with_code(settings), network, waiting
        self._demonstrations = demonstrations
        self._weights = FlatWeights(network)
        self._sent = self._weights.get()  # The weights that the workers have.
        self._shares = share_out(settings.games, workers)
        self._actors: dict[int, Any] = {}  # Each share's actor.
        self._roots: dict[int, Any] = {}
        self._played = self._losses = self._ticket = 0
        self._in_step = True  # False from a loss until all shares have made the same update.
        self.label = ""
        self.game_version: str | None = None

    def start(self, state: Arrays, episodes_played: int) -> None:
        everyone = range(len(self._shares))
        self._played = episodes_played
        self._actors = self._spawn(everyone, _PLACING_SECONDS)
        if len(self._actors) < len(self._shares):
            raise UserError(
                f"Ray found free cores for only {len(self._actors)} of {len(self._shares)} workers."
            )
        # One that is lost already is replaced at the first update.
        self._start(everyone, state)
        log.info("Playing on %s Ray worker%s.", len(everyone), "s" * (len(everyone) > 1))

    def collect(self, handover: Handover) -> Counts:
        weights = self._sent = self._weights.get()
        self._ticket += 1
        arguments, cut_short = (weights, handover, self._ticket), 0
        parts, owing = self._ask("collect", arguments, arguments)
        while owing:
            cut_short += self._reassign(owing)
            more, owing = self._ask_each("collect", arguments, owing)
            parts += more
        self._in_step = True
        counts = add_counts(parts)
        if counts.crashes:
            log.warning("A worker's game failed, and was restarted.")
        self._played += len(counts.episodes) + counts.crashes
        return counts._replace(crashes=counts.crashes + cut_short)

    def gradient(self, minibatch: Minibatch, weights: Coefficients) -> Gradient:
        """A worker lost since the rollout adds nothing, and the next rollout replaces it."""
        before, self._sent = self._sent, self._weights.get()
        news = None if np.array_equal(before, self._sent) else self._sent
        parts, _ = self._ask(
            "gradient", (news, minibatch, weights), (self._sent, minibatch, weights)
        )
        size = self._weights.trainable_size
        return add_gradients(parts or [Gradient(np.zeros(size, np.float32), 0, {})])

    def state(self) -> Arrays:
        """Empty if any games are missing, so that a resumed run begins new episodes."""
        if not self._in_step:
            return {}
        states = self._gather({s: actor.state.remote(s) for s, actor in self._actors.items()})
        return (
            merge(list(states.values()), self._shares) if len(states) == len(self._actors) else {}
        )

    def close(self) -> None:
        actors = set(self._actors.values())
        if actors:
            closing = [actor.close.remote() for actor in actors]
            ray.wait(closing, num_returns=len(closing), timeout=_CLOSING_SECONDS)
        for actor in actors:
            ray.kill(actor)

    def _ask(
        self, job: str, arguments: tuple[Any, ...], if_orphaned: tuple[Any, ...]
    ) -> tuple[list[Any], list[int]]:
        """Sums that cover every share that is still there, and the shares that are lost."""
        calls = {n: getattr(root, job).remote(None, *arguments) for n, root in self._roots.items()}
        answers = self._gather(calls).values()
        owing = self._actors.keys() - {share for _, shares in answers for share in shares}
        more, lost = self._ask_each(job, if_orphaned, sorted(owing))
        return [part for part, _ in answers] + more, lost

    def _ask_each(
        self, job: str, arguments: tuple[Any, ...], shares: list[int]
    ) -> tuple[list[Any], list[int]]:
        answers = self._gather(
            {s: getattr(self._actors[s], job).remote(s, *arguments) for s in shares}
        )
        return [part for part, _ in answers.values()], [s for s in shares if s not in answers]

    def _arrange(self) -> None:
        actors = list(dict.fromkeys(self._actors[share] for share in sorted(self._actors)))
        roots = 1 if len(actors) > 2 else len(actors)  # Two actors need no tree.
        self._roots, below = dict(enumerate(actors[:roots])), actors[roots:]
        self._gather(
            {
                n: actor.adopt.remote(below[n * _CHILDREN :][:_CHILDREN])
                for n, actor in enumerate(actors)
            }
        )

    def _start(self, shares: Iterable[int], state: Arrays) -> None:
        versions, calls = (self._network.features_version, rules_version()), {}
        for share in shares:
            numbers = self._shares[share]
            calls[share] = self._actors[share].start.remote(
                share, numbers, share_of(state, numbers), self._played, versions
            )
        for identity in self._gather(calls).values():
            self.label, self.game_version = identity
        self._arrange()

    def _spawn(self, shares: Iterable[int], seconds: float) -> dict[int, Any]:
        """A new actor for each share that the cluster finds a core for in time."""
        actors = {
            share: _RemoteActor.remote(self._settings, self._demonstrations) for share in shares
        }
        ready = self._gather({s: actor.ready.remote() for s, actor in actors.items()}, seconds)
        for share in actors.keys() - ready.keys():
            ray.kill(actors.pop(share))
        return actors

    def _reassign(self, lost: list[int]) -> int:
        """Gives shares to new workers, or to the least busy. Returns their number of games."""
        self._in_step = False
        dead = {self._actors[share] for share in lost}
        for actor in dead:
            ray.kill(actor)  # It may only have been out of reach.
        self._losses += len(dead)
        if self._losses > self._settings.max_restarts:
            raise GameFailure(
                "Ray workers have been lost more often than max_restarts"
                f" ({self._settings.max_restarts}) allows."
            )
        for share in lost:
            del self._actors[share]
        self._actors |= self._spawn(lost, _REPLACING_SECONDS if self._actors else _PLACING_SECONDS)
        if not self._actors:
            raise GameFailure("Every Ray worker is lost, and the cluster has no core for another.")
        for share in lost:
            busy = list(self._actors.values())
            self._actors.setdefault(share, min(busy, key=busy.count))
        log.warning(
            "Lost %s of the Ray workers. Going on with %s.",
            len(dead),
            len(set(self._actors.values())),
        )
        games = sum(len(self._shares[share]) for share in lost)
        self._played += games
        self._start(lost, {})
        return games

    def _gather(self, calls: dict[int, ray.ObjectRef], seconds: float = math.inf) -> dict[int, Any]:
        """Each share's result, leaving out those whose worker is lost or late."""
        watching = seconds < math.inf or not self._in_step
        deadline, pending = time.monotonic() + seconds, list(calls.values()) if watching else []
        while pending and time.monotonic() < deadline:
            _, pending = ray.wait(pending, num_returns=len(pending), timeout=_WAKING_SECONDS)
            if not self._in_step:
                self._waiting()
        results = {share: result_of(call) for share, call in calls.items() if call not in pending}
        return {share: result for share, result in results.items() if result is not None}
