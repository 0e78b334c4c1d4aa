"""Between TensorFlow's variables and a checkpoint's arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from a2c.networks.base import Network, build_network
from common.runs.checkpoint import Checkpoint
from minigames.errors import UserError
from minigames.records import Arrays


def values_of(variables: Mapping[str, Any]) -> Arrays:
    return {name: np.array(variable.numpy()) for name, variable in variables.items()}


def assign(variables: Mapping[str, Any], values: Arrays) -> None:
    shapes = {name: tuple(variable.shape) for name, variable in variables.items()}
    if shapes != {name: value.shape for name, value in values.items()}:
        raise UserError(
            "The checkpoint's arrays do not fit the network that its settings describe."
        )
    for name, variable in variables.items():
        variable.assign(values[name])


def load_weights(network: Network, checkpoint: Checkpoint) -> None:
    if checkpoint.features_version != network.features_version:
        raise UserError("The checkpoint was trained on other input features than this release has.")
    assign(network.variables, checkpoint.weights)


def load_network(checkpoint: Checkpoint) -> Network:
    network = build_network(checkpoint.settings)
    load_weights(network, checkpoint)
    return network
