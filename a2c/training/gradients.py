"""The loss's gradient on any part of a rollout, in pieces of one small shape.

So neither memory nor compile time grows with the rollout, and each piece stays in the cache.
"""

import functools
import math
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from a2c.acting.rollout import Rollout, pieces
from a2c.algorithms.catalogue import Algorithm
from a2c.algorithms.losses import Coefficients
from a2c.framework import Tensors, tf
from a2c.networks.base import Network
from a2c.tensorflow_internals import Compiled
from common.runs.metrics import add_sums


class Gradient(NamedTuple):
    """Of the loss summed over `steps`, so that workers' gradients add up."""

    flat: np.ndarray
    steps: int
    sums: dict[str, float]


def add_gradients(parts: Sequence[Gradient]) -> Gradient:
    return Gradient(
        functools.reduce(np.add, [part.flat for part in parts]),
        sum(part.steps for part in parts),
        add_sums(part.sums for part in parts),
    )


class GradientFunction:
    """Threads may share one."""

    def __init__(self, network: Network, algorithm: Algorithm) -> None:
        self.network, self._algorithm = network, algorithm
        self._minibatches = algorithm.minibatches(0)[0].total
        self._compiled: dict[tuple[int, ...], Callable[..., Any]] = {}
        self._lock = threading.Lock()

    def __call__(self, rollout: Rollout, chosen: np.ndarray, weights: Coefficients) -> Gradient:
        """`chosen` [T, B] marks the steps. With memory, it must take or leave whole games."""
        coefficients, total = np.array(weights, np.float32), None
        steps = min(self.network.piece_steps, math.ceil(chosen.size / self._minibatches))
        for piece in pieces(rollout, chosen, steps):
            flat, sums = self._compile(piece)(piece, coefficients)
            part = Gradient(flat, 0, {name: float(value) for name, value in sums.items()})
            total = add_gradients([total, part]) if total else part
        assert total
        return total._replace(steps=int(chosen.sum()))

    def _compile(self, piece: Rollout) -> Callable[..., Any]:
        shape = piece.steps.labels.shape
        with self._lock:
            if shape not in self._compiled:
                spec = tf.nest.map_structure(lambda x: tf.TensorSpec(x.shape, x.dtype), piece)
                specs = [spec, tf.TensorSpec([len(Coefficients._fields)])]
                self._compiled[shape] = Compiled(self._graph, specs, self.network.use_xla)
            return self._compiled[shape]

    def _graph(self, piece: Rollout, coefficients: tf.Tensor) -> list[tf.Tensor | Tensors]:
        count = math.prod(piece.starts.shape)
        features, steps = tf.nest.map_structure(
            lambda part: tf.reshape(part, [count, *part.shape[2:]]), (piece.features, piece.steps)
        )
        weights = Coefficients(*tf.unstack(coefficients))
        with tf.GradientTape() as tape:
            heads, _ = self.network.unroll(features, piece.memory, piece.starts)
            loss, sums = self._algorithm.loss(heads, steps, weights)
        variables = list(self.network.trainable.values())
        parts = tape.gradient(loss, variables, unconnected_gradients="zero")
        return [tf.concat([tf.reshape(part, [-1]) for part in parts], 0), sums]
