"""RMSProp, Adam, and SOAP: Adam in the eigenbasis of each layer's gradients (Vyas et al. 2024).

Weights and gradients are flat vectors, in which each layer is one matrix.
"""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from minigames.compiled import compiled
from minigames.records import Arrays

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.99, 1e-7
_REFRESH_STEPS = 20  # Between eigendecompositions.
_EARLY_REFRESHES = (2, 5, 10)  # The first bases come from few gradients, so they go sooner.
_LONGEST_SIDE = 320  # A longer side of a matrix keeps its axes, since its basis would cost more.


def _layer_shapes(shapes: Mapping[str, tuple[int, ...]]) -> dict[str, tuple[int, int]]:
    """A layer's bias becomes one more row of its kernel. Each is named for its first weight."""

    def layer(name: str) -> tuple[str, int]:
        return name.partition("/")[0], (1, *shapes[name])[-1]

    matrices = {}
    for (_, columns), group in itertools.groupby(shapes, layer):
        names = list(group)
        matrices[names[0]] = sum(math.prod(shapes[name]) for name in names) // columns, columns
    return matrices


def split(flat: np.ndarray, shapes: Mapping[str, tuple[int, ...]]) -> Arrays:
    """Views of a flat vector."""
    ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
    parts = zip(shapes.items(), np.split(flat, ends[:-1]), strict=True)
    return {name: part.reshape(shape) for (name, shape), part in parts}


@compiled
def _adam(
    gradient: np.ndarray, mean: np.ndarray, variance: np.ndarray, momentum: Any, correction: Any
) -> None:
    """Turns the gradient into the direction. One pass matters with millions of weights."""
    for i in range(len(gradient)):
        mean[i] += np.float32(1 - momentum) * (gradient[i] - mean[i])
        variance[i] += np.float32(1 - _BETA_2) * (gradient[i] * gradient[i] - variance[i])
        gradient[i] = correction * mean[i] / (np.sqrt(variance[i]) + np.float32(_EPSILON))


class _Eigenbasis:
    """Of a matrix's rows (side 0) and of its columns (side 1)."""

    def __init__(self, shape: tuple[int, int]) -> None:
        sides = {side: size for side, size in enumerate(shape) if 1 < size <= _LONGEST_SIDE}
        self.covariances = {side: np.zeros((n, n), np.float32) for side, n in sides.items()}
        self.bases = {side: np.eye(n, dtype=np.float32) for side, n in sides.items()}

    @property
    def has_seen(self) -> bool:
        return any(map(np.any, self.covariances.values()))

    def observe(self, gradient: np.ndarray) -> None:
        for side, covariance in self.covariances.items():
            covariance *= _BETA_2
            covariance += gradient.T @ gradient if side else gradient @ gradient.T

    def refresh(self) -> None:
        for side, covariance in self.covariances.items():
            self.bases[side][:] = np.linalg.eigh(covariance)[1]

    def project(self, matrix: np.ndarray) -> np.ndarray:
        for side, basis in self.bases.items():
            matrix = matrix @ basis if side else basis.T @ matrix
        return matrix

    def restore(self, matrix: np.ndarray) -> np.ndarray:
        for side, basis in self.bases.items():
            matrix = matrix @ basis.T if side else basis @ matrix
        return matrix


class Optimiser:
    """RMSProp is Adam without momentum. SOAP keeps the moments in each layer's eigenbasis."""

    def __init__(self, shapes: Mapping[str, tuple[int, ...]], name: str) -> None:
        self._momentum, soap = _BETA_1 * (name != "rmsprop"), name == "soap"
        self._shapes, self._layers = shapes, _layer_shapes(shapes)
        self._steps = np.zeros((), np.int64)
        self._mean = np.zeros(sum(map(math.prod, shapes.values())), np.float32)
        self._variance = np.zeros_like(self._mean)
        bases = {name: _Eigenbasis(shape) for name, shape in self._layers.items() if soap}
        self._bases = {name: basis for name, basis in bases.items() if basis.bases}

    def direction(self, gradient: np.ndarray) -> np.ndarray:
        """What to subtract from the weights, for a learning rate of 1."""
        gradients = split(gradient, self._layers)
        if self._bases and not (self._steps or any(b.has_seen for b in self._bases.values())):
            self._follow(gradients, refresh=True)  # The first gradient only gives the first bases.
            return np.zeros_like(gradient)
        direction = gradient.copy()
        layers = split(direction, self._layers)
        for name, basis in self._bases.items():
            layers[name][:] = basis.project(layers[name])
        self._steps += 1
        steps = int(self._steps)
        correction = math.sqrt(1 - _BETA_2**steps) / (1 - self._momentum**steps)
        _adam(direction, self._mean, self._variance, self._momentum, np.float32(correction))
        for name, basis in self._bases.items():
            layers[name][:] = basis.restore(layers[name])
        # Only now, so that a gradient is never projected on a basis that it helped to make.
        self._follow(gradients, refresh=steps % _REFRESH_STEPS == 0 or steps in _EARLY_REFRESHES)
        return direction

    def _follow(self, gradients: Arrays, refresh: bool) -> None:
        means = split(self._mean, self._layers) if refresh else {}
        for name, basis in self._bases.items():
            basis.observe(gradients[name])
            if refresh:
                unrotated = basis.restore(means[name]).copy()
                basis.refresh()
                means[name][:] = basis.project(unrotated)

    def state(self) -> Arrays:
        """Views of everything that it remembers: writing to them restores it."""
        state: Arrays = {"steps": self._steps}
        for moment, flat in (("mean", self._mean), ("variance", self._variance)):
            state |= {f"{moment}/{n}": part for n, part in split(flat, self._shapes).items()}
        for name, basis in self._bases.items():
            state |= {f"covariance{side}/{name}": c for side, c in basis.covariances.items()}
            state |= {f"basis{side}/{name}": vectors for side, vectors in basis.bases.items()}
        return state
