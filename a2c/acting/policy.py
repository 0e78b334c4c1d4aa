"""A network as an `Agent`."""

import functools
from collections.abc import Callable
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from a2c.distributions import UNIFORMS_PER_TARGET, most_likely, sample
from a2c.framework import Tensors, tf
from a2c.networks.base import Heads, Network
from a2c.tensorflow_internals import Compiled
from common.evaluation.random_agent import GameRngs
from common.evaluation.scoring import Player
from minigames.records import SIZE, Arrays, Observation

_BLOCK = 64  # Larger batches go through in blocks, so that one compiled function serves them all.


class Decision(NamedTuple):
    actions: np.ndarray  # int32 [B, parts]
    log_probs: np.ndarray  # [B, parts]
    values: np.ndarray  # [B, 2]: if the policy plays on, and if the script does.
    features: Arrays  # [B, ...]


def uniforms_for(network: Network) -> int:
    """How many random numbers one action takes."""
    return 1 + (network.action_parts - 1) * UNIFORMS_PER_TARGET


def forward(
    network: Network, observation: Tensors, state: tf.Tensor
) -> tuple[Tensors, Heads, Callable[[tf.Tensor], tf.Tensor]]:
    """One step's features and heads, and a function from its actions to the next state."""
    memory, history = tf.split(state, [network.memory_size, network.history_size], 1)
    observation = observation | {"history": history}
    features = network.features(observation)
    heads, memory = network.unroll(features, memory, tf.zeros([1, tf.shape(state)[0]], tf.bool))

    def state_after(actions: tf.Tensor) -> tf.Tensor:
        return tf.concat([memory, network.next_history(observation, actions)], 1)

    return features, heads, state_after


def choose(heads: Heads, uniforms: tf.Tensor | None) -> tf.Tensor:
    """Actions [B, parts]: sampled with `uniforms`, or without them the most likely."""
    if uniforms is None:
        base = tf.argmax(heads.base_logits, -1, tf.int32)
        targets = most_likely(heads.targets_for(base))
    else:
        base = sample(heads.base_logits, uniforms[:, 0])
        targets = heads.targets_for(base).sample(
            tf.reshape(
                uniforms[:, 1:], [-1, uniforms.shape[1] // UNIFORMS_PER_TARGET, UNIFORMS_PER_TARGET]
            )
        )
    return tf.concat([base[:, None], targets], 1)


def describe(heads: Heads, base: tf.Tensor) -> Tensors:
    """With the targets' distributions for the base actions `base` [B]."""
    return {
        "base_probabilities": tf.nn.softmax(heads.base_logits),
        "target_probabilities": tf.reshape(
            heads.targets_for(base).probabilities(), [-1, 2, SIZE, SIZE]
        ),
        "value": heads.value,
    }


def _compiled(network: Network, games: int, greedy: bool) -> Callable[..., Any]:
    """(observation, memory, uniforms) to a decision's parts, the next memory and a description.

    Only a single game is described. It is what the viewer plays, which then needs no other graph.
    """

    def step(
        observation: Tensors, memory: tf.Tensor, uniforms: tf.Tensor, forced: tf.Tensor
    ) -> Any:
        features, heads, state_after = forward(network, observation, memory)
        actions = tf.where(forced[:, :1] >= 0, forced, choose(heads, None if greedy else uniforms))
        of_script = heads.value if heads.script_value is None else heads.script_value
        values = tf.stack([heads.value, of_script], 1)
        description = describe(heads, actions[:, 0]) if games == 1 else {}
        if description:  # A base action that the network does not know has no probability.
            known = description["base_probabilities"]
            unknown = network.action_sizes[0] - known.shape[1]
            description["base_probabilities"] = tf.pad(known, [[0, 0], [0, unknown]])
        log_probs = heads.log_probs(actions)
        return [actions, log_probs, values, features, state_after(actions), description]

    purpose = "greedy" if greedy else "sample"
    if (games, purpose) not in network.compiled:
        memory = tf.TensorSpec([games, network.state_size])
        uniforms = tf.TensorSpec([games, uniforms_for(network)])
        forced = tf.TensorSpec([games, network.action_parts], tf.int32)
        specs = (network.input_specs(games), memory, uniforms, forced)
        network.compiled[games, purpose] = Compiled(step, specs, network.use_xla)
    return network.compiled[games, purpose]


def as_player(network: Network, greedy: bool = False, name: str = "trained") -> Player:
    make = functools.partial(Policy, network, greedy=greedy)
    at_once = 64 if network.interface.screen_layers else 256
    return Player(f"{name}, greedy" if greedy else name, make, network.interface, at_once)


class Policy:
    """Samples from the network, or if `greedy` takes the most likely action."""

    def __init__(self, network: Network, games: int, greedy: bool = False) -> None:
        self.rngs = GameRngs(games)
        self.memory = np.zeros((games, network.state_size), np.float32)
        self._network, self._greedy, self._uniforms = network, greedy, uniforms_for(network)
        self._unforced = np.full((games, network.action_parts), -1, np.int32)
        self._names = tuple(network.input_specs(games))
        self._step = _compiled(network, min(games, _BLOCK), greedy)

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self.rngs.seed(which, seeds)
        self.memory[which] = 0

    def decide(self, observation: Observation, forced: np.ndarray | None = None) -> Decision:
        """A game takes its row of `forced` [B, parts] as its action, unless that row is -1."""
        forced = self._unforced if forced is None else forced
        self._last = (
            self._inputs(observation),
            self.memory,
            self.rngs.uniform(self._uniforms),
            forced,
        )
        decision, memory, self._description = self._run(*self._last)
        self.memory = memory.copy()
        return decision._replace(actions=decision.actions.copy())

    def act(self, observation: Observation) -> np.ndarray:
        return self.decide(observation).actions

    def values(self, observation: Observation) -> np.ndarray:
        """[B, 2]. It looks without acting: neither the memory nor the random numbers move on."""
        uniforms = np.full((len(self.memory), self._uniforms), 0.5, np.float32)
        return self._run(self._inputs(observation), self.memory, uniforms, self._unforced)[0].values

    def overlay(self, game: int) -> Arrays:
        description = self._description
        if not description:  # The same random numbers choose the same action again.
            inputs = tf.nest.map_structure(itemgetter([game]), self._last)
            *_, description = _compiled(self._network, 1, self._greedy)(*inputs)
        return {name: part[0] for name, part in description.items()}

    def _inputs(self, observation: Observation) -> Observation:
        return {name: observation[name] for name in self._names}

    def _run(self, *inputs: Any) -> tuple[Decision, np.ndarray, Arrays]:
        outputs = self._step(*inputs) if len(self.memory) <= _BLOCK else self._blocks(inputs)
        *parts, memory, description = outputs
        return Decision(*parts), memory, description

    def _blocks(self, inputs: tuple[Any, ...]) -> list[Any]:
        games, outputs = len(self.memory), []
        for first in range(0, games, _BLOCK):
            block = np.arange(first, first + _BLOCK) % games  # The last is filled with repeats.
            outputs.append(self._step(*tf.nest.map_structure(itemgetter(block), inputs)))
        return tf.nest.map_structure(lambda *parts: np.concatenate(parts)[:games], *outputs)
