"""A network as an `Agent`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from a2c.distributions import UNIFORMS_PER_TARGET, sample
from a2c.framework import Tensors, compile_for, tf
from a2c.networks.base import Heads, Network
from common.evaluation.random_agent import GameRngs
from minigames.records import SIZE, Arrays, Observation

UNIFORMS = 1 + 2 * UNIFORMS_PER_TARGET


class Decision(NamedTuple):
    actions: np.ndarray  # int32 [B, 3]
    log_probs: np.ndarray  # [B, 3], of each part of the action.
    values: np.ndarray  # [B]
    features: Arrays  # [B, ...]


def forward(
    network: Network, observation: Tensors, memory: tf.Tensor
) -> tuple[Tensors, Heads, tf.Tensor]:
    """One step's features and heads, and the next memory."""
    features = network.features(observation)
    no_start = tf.zeros([1, tf.shape(memory)[0]], tf.bool)
    return features, *network.unroll(features, memory, no_start)


def choose(heads: Heads, uniforms: tf.Tensor | None) -> tf.Tensor:
    """Actions [B, 3]: sampled with uniform uniforms [B, 7], or without them the most likely."""
    if uniforms is None:
        base = tf.argmax(heads.base_logits, -1, tf.int32)
        targets = tf.argmax(heads.targets.probabilities(), -1, tf.int32)
    else:
        base = sample(heads.base_logits, uniforms[:, 0])
        targets = heads.targets.sample(tf.reshape(uniforms[:, 1:], [-1, 2, UNIFORMS_PER_TARGET]))
    return tf.concat([base[:, None], targets], 1)


def describe(heads: Heads) -> Tensors:
    return {
        "base_probabilities": tf.nn.softmax(heads.base_logits),
        "target_probabilities": tf.reshape(heads.targets.probabilities(), [-1, 2, SIZE, SIZE]),
        "value": heads.value,
    }


def _compiled(network: Network, games: int, purpose: str) -> Callable[..., Any]:
    """(observation, memory, uniforms) to the outputs for "sample", "greedy" or "describe"."""

    def step(observation: Tensors, memory: tf.Tensor, uniforms: tf.Tensor) -> Any:
        features, heads, memory = forward(network, observation, memory)
        if purpose == "describe":
            return describe(heads)
        actions = choose(heads, None if purpose == "greedy" else uniforms)
        return actions, heads.log_probs(actions), heads.value, memory, features

    if (games, purpose) not in network.compiled:
        memory, uniforms = (
            tf.TensorSpec([games, network.memory_size]),
            tf.TensorSpec([games, UNIFORMS]),
        )
        specs = (network.input_specs(games), memory, uniforms)
        network.compiled[games, purpose] = compile_for(step, specs, network.use_xla)
    return network.compiled[games, purpose]


class Policy:
    """Samples from the network, or if `greedy` takes the most likely action."""

    def __init__(self, network: Network, games: int, greedy: bool = False) -> None:
        self.rngs = GameRngs(games)
        self.memory = np.zeros((games, network.memory_size), np.float32)
        self._network = network
        self._names = tuple(network.input_specs(games))
        self._step = _compiled(network, games, "greedy" if greedy else "sample")

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self.rngs.seed(which, seeds)
        self.memory[which] = 0

    def decide(self, observation: Observation) -> Decision:
        self._last_inputs = (self._inputs(observation), self.memory, self.rngs.uniform(UNIFORMS))
        actions, log_probs, values, memory, features = self._step(*self._last_inputs)
        self.memory = memory.copy()
        return Decision(actions.copy(), log_probs, values, features)

    def act(self, observation: Observation) -> np.ndarray:
        return self.decide(observation).actions

    def values(self, observation: Observation) -> np.ndarray:
        """Looks without acting: neither the memory nor the rngs move on."""
        uniforms = np.full((len(self.memory), UNIFORMS), 0.5, np.float32)
        return self._step(self._inputs(observation), self.memory, uniforms)[2]

    def overlay(self, game: int) -> Arrays:
        inputs = tf.nest.map_structure(lambda part: part[game : game + 1], self._last_inputs)
        return {
            name: part[0] for name, part in _compiled(self._network, 1, "describe")(*inputs).items()
        }

    def _inputs(self, observation: Observation) -> Observation:
        return {name: observation[name] for name in self._names}
