"""What every network shares: memory, the base-action mask and the value's scale."""

import abc
import pkgutil
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from a2c import graphs
from a2c.distributions import EXCLUDED, Targets, pick
from a2c.framework import Tensors, keras, tf
from common.config.defaults import POLICIES
from common.config.settings import Settings
from common.config.user_code import is_code, load_code
from minigames.envs.spaces import action_space, observation_space
from minigames.errors import UserError
from minigames.records import PLAYER, names_of
from minigames.spec.interfaces import pysc2_interface, table_interface

SUMMARY_SIZE = 64
# In each interface: the part of an observation that has the clock, its column, and the mask.
_CLOCK_AND_MASK = {
    "table": ("player", names_of(PLAYER).index("loop"), "available"),
    "pysc2": ("game_loop", 0, "available_actions"),
}
# The settings that a built-in network's graphs depend on.
_SHAPING = (
    "map",
    "variation",
    "step_mul",
    "interface",
    "screen",
    "minimap",
    "width",
    "lstm_layers",
)


class Heads(NamedTuple):
    """`targets` may be a function of the base action [B]."""

    base_logits: tf.Tensor  # [B, base actions], which in the pysc2 interface are its functions.
    targets: Targets | Callable[[tf.Tensor], Targets]
    value: tf.Tensor  # [B]
    script_value: tf.Tensor | None = None  # [B]: if the script plays on. Scripted steps train it.

    def targets_for(self, base: tf.Tensor) -> Targets:
        return self.targets(base) if callable(self.targets) else self.targets

    def log_probs(self, actions: tf.Tensor) -> tf.Tensor:
        """[B, parts] for actions [B, parts]: of the base action and of each target."""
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
    piece_steps = 256  # A gradient is taken on this many steps at a time.
    # Checkpoints record this. Change it with the meaning of the features, and migrate them.
    features_version = 1

    def __init__(self, settings: Settings) -> None:
        self.map = settings.spec
        self.interface = (
            pysc2_interface(settings.screen, settings.minimap)
            if settings.interface == "pysc2"
            else table_interface(self.map.fog, self.needs_layers)
        )
        self.action_parts = len(action_space(self.map, self.interface).nvec)
        self._clock, self._loop_column, self._mask = _CLOCK_AND_MASK[settings.interface]
        shape = [type(self), *(getattr(settings, name) for name in _SHAPING)]
        self.key = str(shape) if is_built_in(self) else None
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
        self.gamma = tf.Variable(settings.gamma, trainable=False)  # So a sweep shares its graphs.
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
        loop = tf.cast(observation[self._clock][:, self._loop_column], tf.float32)
        steps_left = tf.maximum(self.map.loops - loop, 0) / self.step_mul
        return self.prepare(observation) | {
            "available": tf.cast(observation[self._mask], tf.bool),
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
        space: Any = observation_space(self.map, self.interface)
        names = dict.fromkeys((*self.inputs, self._clock, self._mask))
        if missing := [name for name in names if name not in space.spaces]:
            raise UserError(
                f"The network reads {missing[0]!r}, but these observations have only"
                f" {', '.join(space.spaces)}."
            )
        return {n: tf.TensorSpec((games, *space[n].shape), space[n].dtype, n) for n in names}

    def compile(
        self, purpose: str | None, function: Callable[..., Any], specs: Sequence[Any], xla: bool
    ) -> graphs.Compiled:
        """`purpose` tells this function from the network's others. None has it traced anew."""
        key = self.key and purpose and f"{self.key} {purpose}"
        return graphs.Compiled(function, specs, xla, self.variables | {"gamma": self.gamma}, key)

    def build(self) -> None:
        """Keras makes a layer's weights when it is first called, or told its input's shape."""
        if self.key and (kept := graphs.recall(self.key)):
            for name, config in kept[0]["layers"].items():
                self._layers[name].build_from_config(config)
            return

        def first_call(observation: Tensors) -> None:
            memory, starts = tf.zeros([1, self.memory_size]), tf.ones([1, 1], tf.bool)
            heads, _ = self.unroll(self.features(observation), memory, starts)
            heads.targets_for(tf.zeros([1], tf.int32))

        tf.function(first_call, autograph=False).get_concrete_function(self.input_specs(1))
        if self.key:
            configs = {name: layer.get_build_config() for name, layer in self._layers.items()}
            graphs.remember(self.key, {"layers": configs}, {})

    @property
    def trainable(self) -> dict[str, tf.Variable]:
        layers = sorted(self._layers.items())
        return {f"{name}/{w.name}": w.value for name, layer in layers for w in layer.weights}

    @property
    def variables(self) -> dict[str, tf.Variable]:
        return self.trainable | {"reward_scale": self.reward_scale}


def _discounted_steps(steps: tf.Tensor, gamma: tf.Tensor) -> tf.Tensor:
    return tf.where(gamma < 1, (1 - tf.pow(gamma, steps)) / tf.maximum(1 - gamma, 1e-9), steps)


def is_built_in(part: object) -> bool:
    """Only for our own networks and algorithms is it known what their graphs depend on."""
    return type(part).__module__.startswith("a2c.")


def network_class(policy: str) -> type[Network]:
    if not is_code(policy):
        return pkgutil.resolve_name(POLICIES[policy])
    kind = load_code(policy, "policy").target
    if not (isinstance(kind, type) and issubclass(kind, Network)):
        raise UserError(f"--policy: {policy} is not a subclass of a2c.networks.base.Network.")
    return kind


def build_network(settings: Settings) -> Network:
    network = network_class(settings.policy)(settings)
    network.build()
    return network
