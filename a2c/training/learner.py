"""The update: a compiled gradient for each rollout, and one step of Adam for their sum."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from a2c.acting.rollout import Rollout
from a2c.algorithms.loss import LossWeights, a2c_loss
from a2c.framework import Tensors, compile_for, keras, tf
from a2c.networks.base import Network
from common.config.settings import Settings
from minigames.errors import UserError

_ADVANTAGE_RATE, _REWARD_RATE = 0.1, 0.002  # How fast the running scales follow the data.
_SMALLEST_DEVIATION = 1e-2


def _flatten_time(part: tf.Tensor) -> tf.Tensor:
    return tf.reshape(part, [-1, *part.shape[2:]])


def _sizes(variables: list[tf.Variable]) -> list[int]:
    return [math.prod(variable.shape) for variable in variables]


def _joined(parts: list[tf.Tensor]) -> tf.Tensor:
    return tf.concat([tf.reshape(part, [-1]) for part in parts], 0)


def _parted(flat: tf.Tensor, like: list[tf.Variable]) -> list[tf.Tensor]:
    parts = zip(tf.split(flat, _sizes(like)), like, strict=True)
    return [tf.reshape(part, variable.shape) for part, variable in parts]


class Learner:
    def __init__(self, settings: Settings, network: Network) -> None:
        self.network = network
        self._settings = settings
        self._weights = list(network.trainable.values())
        self.advantage_scale = tf.Variable([0.0, 1.0], trainable=False)
        self._optimizer = keras.optimizers.Adam(settings.lr, beta_2=0.99, epsilon=1e-6)
        self._optimizer.build(self._weights)
        specs = [tf.TensorSpec(shape) for shape in ([sum(_sizes(self._weights))], [], [2, 3])]
        self._apply = compile_for(self._apply_graph, specs, xla=True)
        self._shared = [*network.variables.values(), self.advantage_scale]
        self._gradients: dict[tuple[int, ...], Callable[..., Any]] = {}

    @property
    def variables(self) -> dict[str, Any]:
        """All that it holds besides the network."""
        adam = {f"adam{i}": variable for i, variable in enumerate(self._optimizer.variables)}
        return adam | {"advantage_scale": self.advantage_scale}

    def get_weights(self) -> np.ndarray:
        """All that `gradient` depends on, as one vector for learners elsewhere to `follow`."""
        return self._pack()

    def set_weights(self, packed: np.ndarray) -> None:
        self._unpack(packed)

    def gradient(self, rollout: Rollout) -> tuple[np.ndarray, dict[str, float]]:
        """The flat gradient of the summed loss, and the loss's parts. Threads may share this."""
        shape = rollout.starts.shape
        if shape not in self._gradients:
            spec = tf.nest.map_structure(
                lambda part: tf.TensorSpec(part.shape, part.dtype), rollout
            )
            self._gradients[shape] = compile_for(self._gradient_graph, [spec], self.network.use_xla)
        gradient, sums = self._gradients[shape](rollout)
        return gradient, {name: float(value) for name, value in sums.items()}

    def apply(self, gradient: np.ndarray, sums: Mapping[str, float], lr: float) -> float:
        """Takes the workers' gradients and sums, added up. Returns the mean gradient's norm."""
        gradient = gradient / np.float32(sums["steps"])
        norm = math.sqrt(np.square(gradient, dtype=float).sum())
        if not math.isfinite(norm + sum(sums.values())):
            raise UserError(
                "The loss is not finite, so training has stopped. The last checkpoint is kept;"
                " try --resume with a lower --lr."
            )
        moments = [
            _moments(sums, "advantages", _ADVANTAGE_RATE),
            _moments(sums, "rewards", _REWARD_RATE),
        ]
        gradient *= min(1, self._settings.max_grad_norm / (norm + 1e-12))
        self._apply(gradient, np.float32(lr), np.array(moments, np.float32))
        return norm

    @functools.cached_property
    def _pack(self) -> Callable[[], np.ndarray]:
        return compile_for(lambda: _joined(self._shared), [], xla=True)

    @functools.cached_property
    def _unpack(self) -> Callable[[np.ndarray], Any]:
        def unpack(packed: tf.Tensor) -> tf.Tensor:
            for part, variable in zip(_parted(packed, self._shared), self._shared, strict=True):
                variable.assign(part)
            return packed[0]

        return compile_for(unpack, [tf.TensorSpec([sum(_sizes(self._shared))])], xla=True)

    def _gradient_graph(self, rollout: Rollout) -> tuple[tf.Tensor, Tensors]:
        settings, network = self._settings, self.network
        features, steps = tf.nest.map_structure(_flatten_time, (rollout.features, rollout.steps))
        weights = LossWeights(
            settings.value_weight, settings.entropy_weight, settings.imitation_weight
        )
        with tf.GradientTape() as tape:
            heads, _ = network.unroll(features, rollout.memory, rollout.starts)
            loss, sums = a2c_loss(heads, steps, weights, self.advantage_scale)
        return _joined(tape.gradient(loss, self._weights)), sums

    def _apply_graph(self, gradient: tf.Tensor, lr: tf.Tensor, moments: tf.Tensor) -> tf.Tensor:
        self._optimizer.learning_rate = lr
        self._optimizer.apply(_parted(gradient, self._weights), self._weights)
        updates = tf.cast(self._optimizer.iterations, tf.float32)
        for i, scale in enumerate((self.advantage_scale, self.network.reward_scale)):
            # At first a plain average of the updates so far, which forgets the starting value.
            rate = tf.maximum(moments[i, 2], tf.sign(moments[i, 2]) / (updates + 1))
            scale.assign_add(rate * (moments[i, :2] - scale))
        return lr


def _moments(sums: Mapping[str, float], name: str, rate: float) -> tuple[float, float, float]:
    """The mean and deviation over the policy's own steps, and how far to move toward them."""
    if sums["policy_steps"] < 2:
        return 0.0, 1.0, 0.0
    mean = sums[name] / sums["policy_steps"]
    variance = sums[f"{name}_squared"] / sums["policy_steps"] - mean**2
    return mean, math.sqrt(max(variance, _SMALLEST_DEVIATION**2)), rate
