"""The loss's gradient on a minibatch, taken in pieces of one small shape.

So neither memory nor compile time grows with the rollout, and each piece stays in the cache.
"""

import functools
import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from a2c.algorithms.base import Algorithm
from a2c.algorithms.losses import Coefficients
from a2c.algorithms.minibatches import as_single_steps, games_of, pieces, steps_of
from a2c.framework import Tensors, tf
from a2c.networks.base import Network
from a2c.rollout import Minibatch, Rollout
from a2c.tensorflow_internals import Compiled
from common.runs.counters import add_by_name


class Gradient(NamedTuple):
    """Of the loss summed over `steps`, so that workers' gradients add up."""

    flat: np.ndarray
    steps: int
    sums: dict[str, float]  # Whatever the loss reports.


def add_gradients(parts: Sequence[Gradient]) -> Gradient:
    flat = functools.reduce(np.add, [part.flat for part in parts])
    return Gradient(flat, sum(part.steps for part in parts), add_by_name(p.sums for p in parts))


class GradientFunction:
    """Threads may share one."""

    def __init__(self, network: Network, algorithm: Algorithm) -> None:
        self.network, self._algorithm = network, algorithm
        self._minibatches = algorithm.minibatches(0)[0].total
        self._compiled: dict[tuple[int, ...], Compiled] = {}
        self._lock = threading.Lock()

    def __call__(
        self, rollout: Rollout, games: np.ndarray, minibatch: Minibatch, weights: Coefficients
    ) -> Gradient:
        """`games` are the numbers of the rollout's games."""
        # Memory is replayed from a rollout's start, so it needs each game's steps in order.
        if self.network.memory_size or self._algorithm.needs_trajectories:
            chosen = games_of(minibatch, self._algorithm.settings.games)[games]
        else:
            chosen = steps_of(minibatch, len(rollout.starts), games).ravel()
            rollout = as_single_steps(rollout)
        size = min(self.network.piece_steps, math.ceil(rollout.starts.size / self._minibatches))
        total = None
        for piece in pieces(rollout, chosen, size):
            flat, sums = self._compile(piece)(piece, np.array(weights, np.float32))
            part = Gradient(flat, 0, {name: float(value) for name, value in sums.items()})
            total = add_gradients([total, part]) if total else part
        assert total
        return total._replace(steps=int(chosen.sum()) * len(rollout.starts))

    def _of_piece(self, piece: Rollout, weights: tf.Tensor) -> list[tf.Tensor | Tensors]:
        count = math.prod(piece.starts.shape)
        features, steps = tf.nest.map_structure(
            lambda part: tf.reshape(part, [count, *part.shape[2:]]), (piece.features, piece.steps)
        )
        with tf.GradientTape() as tape:
            heads, _ = self.network.unroll(features, piece.memory, piece.starts)
            loss, sums = self._algorithm.loss(heads, steps, Coefficients(*tf.unstack(weights)))
        variables = list(self.network.trainable.values())
        parts = tape.gradient(loss, variables, unconnected_gradients="zero")
        flat = tf.concat([tf.reshape(part, [-1]) for part in parts], 0)
        return [flat, {name: tf.reduce_sum(value) for name, value in sums.items()}]

    def _compile(self, piece: Rollout) -> Compiled:
        shape = piece.starts.shape
        with self._lock:
            if shape not in self._compiled:
                spec = tf.nest.map_structure(lambda x: tf.TensorSpec(x.shape, x.dtype), piece)
                specs = [spec, tf.TensorSpec([len(Coefficients._fields)])]
                self._compiled[shape] = Compiled(self._of_piece, specs, self.network.use_xla)
            return self._compiled[shape]
