"""What every network shares: memory, the base-action mask and the value's scale."""

import abc
import pkgutil
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from a2c.distributions import EXCLUDED, Targets, pick
from a2c.framework import Tensors, keras, tf
from common.config.defaults import POLICIES
from common.config.settings import Settings
from minigames.envs.spaces import observation_space
from minigames.records import PLAYER, names_of
from minigames.spec.maps import find_map

SUMMARY_SIZE = 64
_LOOP_COLUMN = names_of(PLAYER).index("loop")


class Heads(NamedTuple):
    """`targets` may be a function of the base action [B]."""

    base_logits: tf.Tensor  # [B, base actions]
    targets: Targets | Callable[[tf.Tensor], Targets]
    value: tf.Tensor  # [B]
    script_value: tf.Tensor | None = None  # [B]: if the script plays on. Scripted steps train it.

    def targets_for(self, base: tf.Tensor) -> Targets:
        return self.targets(base) if callable(self.targets) else self.targets

    def log_probs(self, actions: tf.Tensor) -> tf.Tensor:
        """[B, 3] for actions [B, 3]: of the base action and of each target."""
        base = pick(tf.nn.log_softmax(self.base_logits), actions[:, 0])
        return tf.concat(
            [base[:, None], self.targets_for(actions[:, 0]).log_prob(actions[:, 1:])], 1
        )


class Network(abc.ABC):
    """observation -> `prepare` -> features -> `encode` -> summary -> memory -> `decode` -> heads.

    B is the batch, and T the steps of a rollout.
    """

    needs_layers = False
    use_xla = True
    # Checkpoints record this. Change it with the meaning of the features, and migrate them.
    features_version = 1

    def __init__(self, settings: Settings) -> None:
        self.map = find_map(settings.map)
        self.width = settings.width
        self._seeds = np.random.default_rng(settings.seed)
        self._layers: dict[str, keras.Layer] = {}
        self._cells = [
            self.add(
                f"lstm{i}",
                keras.layers.LSTMCell(
                    SUMMARY_SIZE,
                    kernel_initializer=self.initializer(),
                    recurrent_initializer=self.initializer(),
                ),
            )
            for i in range(settings.lstm_layers)
        ]
        self.compiled: dict[Any, Any] = {}  # Kept here so that they go when the network does.
        self.memory_size = 2 * SUMMARY_SIZE * len(self._cells)
        self._gamma, self.step_mul = settings.gamma, settings.step_mul
        # The mean and deviation of one step's reward, which set the value's level and scale.
        self.reward_scale = tf.Variable([0.0, 1.0], trainable=False)

    @property
    @abc.abstractmethod
    def inputs(self) -> tuple[str, ...]:
        """The parts of an observation that `prepare` reads."""

    @abc.abstractmethod
    def prepare(self, observation: Tensors) -> Tensors:
        """Features [B, ...]. They use no weights, so a rollout keeps them for the update."""

    @abc.abstractmethod
    def encode(self, features: Tensors) -> tuple[Any, tf.Tensor]:
        """Whatever `decode` needs, and a summary [B, SUMMARY_SIZE] that passes through memory."""

    @abc.abstractmethod
    def decode(self, features: Tensors, body: Any, summary: tf.Tensor) -> Heads:
        """Unmasked logits, and a value of about unit scale."""

    def add(self, name: str, layer: keras.Layer) -> keras.Layer:
        """Makes a layer's weights part of training and checkpoints."""
        self._layers[name] = layer
        return layer

    def initializer(self, scale: float = 1.0) -> keras.Initializer:
        return keras.initializers.VarianceScaling(scale, seed=int(self._seeds.integers(2**31)))

    def dense(
        self, name: str, size: int, activation: str | None = None, scale: float = 1.0
    ) -> keras.Layer:
        return self.add(
            name, keras.layers.Dense(size, activation, kernel_initializer=self.initializer(scale))
        )

    def features(self, observation: Tensors) -> Tensors:
        loop = tf.cast(observation["player"][:, _LOOP_COLUMN], tf.float32)
        steps_left = tf.maximum(self.map.loops - loop, 0) / self.step_mul
        return self.prepare(observation) | {
            "available": tf.cast(observation["available"], tf.bool),
            "horizon": _discounted_steps(steps_left, self._gamma),
        }

    def unroll(
        self, features: Tensors, memory: tf.Tensor, starts: tf.Tensor
    ) -> tuple[Heads, tf.Tensor]:
        """Heads [T * B] and the final memory, for time-major features [T * B, ...].

        `memory` [B, memory_size] is from before the first step. It is zeroed wherever `starts`
        [T, B] marks an episode's first step.
        """
        body, summary = self.encode(features)
        if self._cells:
            remembered, memory = self._recall(summary, memory, starts)
            summary += remembered
        heads = self.decode(features, body, summary)
        heads = heads._replace(
            base_logits=tf.where(features["available"], heads.base_logits, EXCLUDED),
            value=self._in_points(heads.value, features["horizon"]),
        )
        if heads.script_value is not None:
            in_points = self._in_points(heads.script_value, features["horizon"])
            heads = heads._replace(script_value=in_points)
        return heads, memory

    def _in_points(self, output: tf.Tensor, horizon: tf.Tensor) -> tf.Tensor:
        """A head learns only how far a state is from earning the average until the timer ends."""
        return self.reward_scale[0] * horizon + self.reward_scale[1] * tf.sqrt(horizon) * output

    def _recall(
        self, summaries: tf.Tensor, memory: tf.Tensor, starts: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The cells' outputs [T * B, size] and their final memory. The loop is not unrolled."""

        def step(
            before: tuple[tf.Tensor, ...], now: tuple[tf.Tensor, ...]
        ) -> tuple[tf.Tensor, ...]:
            summary, start = now
            return self._remember(summary, tf.where(start[:, None], 0.0, before[1]))

        if starts.shape[0] == 1:
            output, memory = step((summaries, memory), (summaries, starts[0]))
            return output, memory
        summaries = tf.reshape(summaries, [*starts.shape, SUMMARY_SIZE])
        outputs, memories = tf.scan(step, (summaries, starts), (summaries[0], memory))
        return tf.reshape(outputs, [-1, SUMMARY_SIZE]), memories[-1]

    def _remember(self, signal: tf.Tensor, memory: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Memory is packed as h0, c0, h1, c1 and so on."""
        states, packed = tf.split(memory, 2 * len(self._cells), 1), []
        for i, cell in enumerate(self._cells):
            signal, state = cell(signal, states[2 * i : 2 * i + 2])
            packed += state
        return signal, tf.concat(packed, 1)

    def input_specs(self, games: int | None) -> dict[str, tf.TensorSpec]:
        space: Any = observation_space(self.map, self.needs_layers)
        names = dict.fromkeys((*self.inputs, "player", "available"))
        return {n: tf.TensorSpec((games, *space[n].shape), space[n].dtype, n) for n in names}

    @property
    def trainable(self) -> dict[str, tf.Variable]:
        layers = sorted(self._layers.items())
        return {f"{name}/{w.name}": w.value for name, layer in layers for w in layer.weights}

    @property
    def variables(self) -> dict[str, tf.Variable]:
        return self.trainable | {"reward_scale": self.reward_scale}


def _discounted_steps(steps: tf.Tensor, gamma: float) -> tf.Tensor:
    return steps if gamma == 1 else (1 - tf.pow(gamma, steps)) / (1 - gamma)


def build_network(settings: Settings) -> Network:
    network: Network = pkgutil.resolve_name(POLICIES[settings.policy])(settings)

    def first_call(observation: Tensors) -> None:
        memory = tf.zeros([1, network.memory_size])
        heads, _ = network.unroll(network.features(observation), memory, tf.ones([1, 1], tf.bool))
        heads.targets_for(tf.zeros([1], tf.int32))

    # Keras makes a layer's weights when it is first called. Tracing is enough.
    tf.function(first_call, autograph=False).get_concrete_function(network.input_specs(1))
    return network
