"""What every network shares: memory, the base-action mask and the value's scale."""

import abc
import dataclasses
import random
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from a2c.distributions import EXCLUDED, Targets, pick
from a2c.framework import CPU, Tensors, keras, tf
from a2c.networks.keras_layers import check_layer, named_weights
from common.config.defaults import POLICIES
from common.config.extensions import load_class
from common.config.settings import Settings
from minigames.errors import UserError

SUMMARY_SIZE = 64


class Heads(NamedTuple):
    """`targets` may be a function of the base action [B]."""

    base_logits: tf.Tensor  # [B, base actions], which in the pysc2 interface are its functions.
    targets: Targets | Callable[[tf.Tensor], Targets]
    value: tf.Tensor  # [B]
    script_value: tf.Tensor | None = None  # [B]: if the script plays on. Scripted steps train it.
    extras: Mapping[str, tf.Tensor] = {}  # Outputs [B, ...] of your own, for your loss to read.

    def targets_for(self, base: tf.Tensor) -> Targets:
        return self.targets(base) if callable(self.targets) else self.targets

    def log_probs(self, actions: tf.Tensor) -> tf.Tensor:
        """[B, parts] for actions [B, parts]: of the base action and of each target."""
        base = pick(tf.nn.log_softmax(self.base_logits), actions[:, 0])
        return tf.concat(
            [base[:, None], self.targets_for(actions[:, 0]).log_prob(actions[:, 1:])], 1
        )

    def log_prob(self, actions: tf.Tensor, used: tf.Tensor) -> tf.Tensor:
        """[B], of the base action together with those of its targets that were `used` [B, K]."""
        parts = self.log_probs(actions)
        return parts[:, 0] + tf.reduce_sum(parts[:, 1:] * used, 1)


class Network(abc.ABC):
    """observation -> `prepare` -> features -> `encode` -> summary -> memory -> `decode` -> heads.

    B is the batch, and T the steps of a rollout.
    """

    needs_layers = False
    use_xla = True
    piece_steps = 256  # A gradient is taken on this many steps at a time.
    # Checkpoints record this. Change it with the meaning of the features, and migrate them.
    features_version = 1
    history_size = 0  # Of the vector that `next_history` keeps from each step for the next.

    def __init__(self, settings: Settings) -> None:
        self._spec = spec = settings.spec
        # A network from before its map's table grew knows only the table's first base actions.
        self.map = dataclasses.replace(spec, rows=spec.rows[: settings.base_actions or None])
        self.interface = settings.choose_interface(self.needs_layers)
        self.action_sizes = self.interface.action_sizes(spec)
        self.action_parts = len(self.action_sizes)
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
        self.step_mul = settings.step_mul
        self.gamma = tf.Variable(settings.gamma, trainable=False)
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

    def next_history(self, observation: Tensors, actions: tf.Tensor) -> tf.Tensor:
        """The next observation's "history" [B, history_size]. An episode's first one is zeros."""
        return observation["history"]

    def add(self, name: str, layer: keras.Layer) -> keras.Layer:
        """Makes a layer's weights part of training and checkpoints."""
        if name in self._layers or layer in self._layers.values():
            raise UserError(
                f"The network adds {name!r} twice. Add each layer once, by its own name."
            )
        # Keras numbers layers across the process, so XLA would compile each new network afresh.
        layer.name = f"layer{len(self._layers)}"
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

    def convolution(
        self, name: str, channels: int, side: int, activation: str | None = None, scale: float = 1.0
    ) -> keras.Layer:
        """It keeps the image's size."""
        layer = keras.layers.Conv2D(
            channels,
            side,
            padding="same",
            activation=activation,
            kernel_initializer=self.initializer(scale),
        )
        return self.add(name, layer)

    def features(self, observation: Tensors) -> Tensors:
        loop = tf.cast(observation[self.interface.clock_key][:, 0], tf.float32)
        steps_left = tf.maximum(self.map.loops - loop, 0) / self.step_mul
        if self.map.rows != self._spec.rows:
            known = {"available", "selects"} & observation.keys()
            observation = observation | {n: observation[n][:, : len(self.map.rows)] for n in known}
        return self.prepare(observation) | {
            "available": tf.cast(observation[self.interface.mask_key], tf.bool),
            "horizon": _discounted_steps(steps_left, self.gamma),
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
        space: Any = self.interface.observation_space(self._spec)
        names = dict.fromkeys((*self.inputs, self.interface.clock_key, self.interface.mask_key))
        if missing := [name for name in names if name not in space.spaces]:
            raise UserError(
                f"The network reads {missing[0]!r}, but these observations have only"
                f" {', '.join(space.spaces)}."
            )
        return {n: tf.TensorSpec((games, *space[n].shape), space[n].dtype, n) for n in names}

    def build(self) -> None:
        """Keras makes a layer's weights at its first call. A traced call would take seconds."""
        made: list[tf.Variable] = []

        def note(create: Callable[..., tf.Variable], **options: Any) -> tf.Variable:
            made.append(create(**options))
            return made[-1]

        blank = {name: tf.zeros(s.shape, s.dtype) for name, s in self.input_specs(1).items()}
        memory, starts = tf.zeros([1, self.memory_size]), tf.ones([1, 1], tf.bool)
        with tf.variable_creator_scope(note), tf.GradientTape() as tape:
            features = self.features(blank | {"history": tf.zeros([1, self.history_size])})
            heads, _ = self.unroll(features, memory, starts)
            heads.targets_for(tf.zeros([1], tf.int32))
        for name, layer in self._layers.items():
            check_layer(name, layer)
        known = {variable.ref() for variable in (*self.variables.values(), self.gamma)}
        for variable in (*made, *tape.watched_variables()):
            if variable.ref() not in known:
                raise UserError(
                    f"The network's variable {variable.name} would be neither trained nor saved."
                    " Pass its layer through self.add(name, layer)."
                )

    @property
    def state_size(self) -> int:
        """A game carries one vector from step to step: the memory, and then the history."""
        return self.memory_size + self.history_size

    @property
    def trainable(self) -> dict[str, tf.Variable]:
        return {n: w.value for n, w in named_weights(self._layers).items() if w.trainable}

    @property
    def variables(self) -> dict[str, tf.Variable]:
        """All that a checkpoint holds: the trainable weights, any frozen ones, the reward scale."""
        frozen = {n: w.value for n, w in named_weights(self._layers).items() if not w.trainable}
        return self.trainable | frozen | {"reward_scale": self.reward_scale}


def _discounted_steps(steps: tf.Tensor, gamma: tf.Tensor) -> tf.Tensor:
    return tf.where(gamma < 1, (1 - tf.pow(gamma, steps)) / tf.maximum(1 - gamma, 1e-9), steps)


def build_network(settings: Settings) -> Network:
    kind = load_class(settings.policy, "policy", POLICIES, Network)
    before = random.getstate()
    random.seed(settings.seed)  # Keras seeds from this any initialiser that was given no seed.
    try:
        with tf.device(CPU):
            network = kind(settings)
            network.build()
    finally:
        random.setstate(before)
    if settings.without_features and not hasattr(network, "without_features"):
        raise UserError("--without_features: this network does not name its features.")
    return network
