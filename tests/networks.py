"""Networks that take a moment to trace, for tests of everything else."""

from a2c.distributions import Grids
from a2c.framework import tf
from a2c.networks.base import SUMMARY_SIZE, Heads, Network, build_network
from a2c.networks.weights import values_of
from common.config.defaults import POLICIES

# All the settings that `Small` reads.
_ITS_SETTINGS = (
    *("spec", "interface", "screen", "minimap", "step_mul", "base_actions"),
    *("width", "lstm_layers", "gamma", "seed"),
)
_BUILT = {}


class Small(Network):
    inputs = ("units",)
    use_xla = False

    def __init__(self, settings):
        super().__init__(settings)
        self.embed = self.dense("embed", self.width, "tanh")
        self.summarise = self.dense("summarise", SUMMARY_SIZE, "tanh")
        self.lines, self.base = self.dense("lines", 64), self.dense("base", len(self.map.rows))
        self.value = self.dense("value", 1)

    def prepare(self, observation):
        places = tf.cast(observation["units"][:, :2, 1:3], tf.float32) / 32
        return {"places": tf.reshape(places, [-1, 4])}

    def encode(self, features):
        return None, self.summarise(self.embed(features["places"]))

    def decode(self, features, body, summary):
        lines = self.lines(summary)
        grid = tf.reshape(lines[:, :32, None] + lines[:, None, 32:], [-1, 1, 1024])
        return Heads(self.base(summary), Grids(tf.tile(grid, [1, 2, 1])), self.value(summary)[:, 0])


def _traced_once(settings):
    """Runs that are alike share one `Small`, which gets its first weights back for each."""
    if settings.policy != "attention" or settings.without_features:
        return build_network(settings)
    key = repr([getattr(settings, name) for name in _ITS_SETTINGS])
    if key not in _BUILT:
        network = build_network(settings)
        _BUILT[key] = network, values_of(network.variables)
    network, first = _BUILT[key]
    for name, variable in network.variables.items():
        variable.assign(first[name])
    return network


def use_small_network(patch):
    """Until `patch` is undone, `Small` is the default network, and runs draw no curve."""
    patch.setitem(POLICIES, "attention", "tests.networks:Small")
    patch.setattr("a2c.training.trainer.build_network", _traced_once)
    patch.setattr("viewer.curve.draw_curve", lambda *_: None)
