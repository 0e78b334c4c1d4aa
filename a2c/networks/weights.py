"""Between a network's variables and arrays: a checkpoint's, or one flat vector."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from a2c.framework import tf
from a2c.networks.base import Network, build_network
from a2c.tensorflow_internals import Compiled
from common.config.settings import Settings
from common.runs.checkpoint import Checkpoint
from minigames.errors import UserError
from minigames.records import Arrays


def values_of(variables: Mapping[str, Any]) -> Arrays:
    return {name: np.array(variable.numpy()) for name, variable in variables.items()}


def check_fit(ours: Mapping[str, Any], stored: Arrays) -> None:
    shapes = {name: tuple(part.shape) for name, part in ours.items()}
    if shapes != {name: part.shape for name, part in stored.items()}:
        raise UserError(
            "The checkpoint's arrays do not fit the network that its settings describe."
        )


def load_weights(network: Network, checkpoint: Checkpoint) -> None:
    if checkpoint.features_version != network.features_version:
        raise UserError("The checkpoint was trained on other input features than this release has.")
    check_fit(network.variables, checkpoint.weights)
    for name, variable in network.variables.items():
        variable.assign(checkpoint.weights[name])


def load_network(checkpoint: Checkpoint, **changes: Any) -> Network:
    """`changes` to its settings may name its `policy` again, or give a `map` or a `variation`."""
    network = build_network(Settings(**vars(checkpoint.settings) | changes))
    load_weights(network, checkpoint)
    return network


def _parts(sizes: Mapping[str, int]) -> tuple[list[slice], list[slice]]:
    """Where the policy's weights lie in the flat vector, and where the critic's do."""
    parts: tuple[list[slice], list[slice]] = [], []
    end = 0
    for is_critic, names in itertools.groupby(sizes, lambda n: n.startswith(("value", "critic"))):
        start, end = end, end + sum(sizes[name] for name in names)
        parts[is_critic].append(slice(start, end))
    return parts


class FlatWeights:
    """All of a network's variables as one vector: the trainable ones come first."""

    def __init__(self, network: Network) -> None:
        variables = list(network.variables.values())
        sizes = [variable.shape.num_elements() for variable in variables]
        trained = sizes[: len(network.trainable)]
        self.trainable_size = sum(trained)
        self.shapes = {name: tuple(weight.shape) for name, weight in network.trainable.items()}
        self.policy_parts, self.critic_parts = _parts(dict(zip(self.shapes, trained, strict=True)))

        def get() -> tf.Tensor:
            return tf.concat([tf.reshape(variable, [-1]) for variable in variables], 0)

        def assign(flat: tf.Tensor) -> tf.Tensor:
            for part, variable in zip(tf.split(flat, sizes), variables, strict=True):
                variable.assign(tf.reshape(part, variable.shape))
            return flat[0]

        def move(direction: tf.Tensor, rate: tf.Tensor) -> tf.Tensor:
            for part, variable in zip(tf.split(direction, trained), variables, strict=False):
                variable.assign_sub(rate * tf.reshape(part, variable.shape))
            return rate

        specs = [tf.TensorSpec([sum(trained)]), tf.TensorSpec([])]
        self.move = Compiled(move, specs, xla=False)
        self._get = Compiled(get, [], xla=False)
        self.set = Compiled(assign, [tf.TensorSpec([sum(sizes)])], xla=False)

    def get(self) -> np.ndarray:
        return self._get().copy()
