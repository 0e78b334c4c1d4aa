"""Networks that take a moment to trace, for tests of everything else."""

from a2c.distributions import Grids
from a2c.framework import tf
from a2c.networks.base import SUMMARY_SIZE, Heads, Network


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
