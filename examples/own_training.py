"""A teacher, a network, a loss and rewards of your own, on MoveToBeacon.

The same as flags: python train.py --map MoveToBeacon --policy examples/own_training.py:Tiny ...
"""

import gymnasium

import a2c
from a2c.algorithms.ppo import PPO
from a2c.distributions import Grids
from a2c.framework import tf
from a2c.networks.base import SUMMARY_SIZE, Heads, Network


class Teacher:
    can_label = True  # It remembers nothing, so it can also say what the policy should have done.

    def act(self, observation):
        return observation.action("moves", observation.find("beacon")[0])


class Tiny(Network):
    inputs = ("units",)

    def __init__(self, settings):
        super().__init__(settings)
        self.hidden = self.dense("hidden", SUMMARY_SIZE, "relu")
        self.base = self.dense("base", len(self.map.rows), scale=0.01)
        self.lines = self.dense("lines", 64, scale=0.01)
        self.value = self.dense("value", 1, scale=0.01)

    def prepare(self, observation):
        """Features use no weights. These are the first two units' columns and rows, one-hot."""
        places = tf.one_hot(tf.cast(observation["units"][:, :2, 1:3], tf.int32), 32)
        return {"places": tf.reshape(places, [-1, 128])}

    def encode(self, features):
        return None, self.hidden(features["places"])

    def decode(self, features, body, summary):
        rows, columns = tf.split(self.lines(summary), 2, 1)
        target = tf.reshape(rows[:, :, None] + columns[:, None, :], [-1, 1, 1024])
        both = Grids(tf.tile(target, [1, 2, 1]))
        return Heads(self.base(summary), both, self.value(summary)[:, 0])


class CautiousPPO(PPO):
    """PPO with a penalty on the KL divergence as well as the clip."""

    def loss(self, heads, steps, weights):
        loss, sums = super().loss(heads, steps, weights)
        penalty = 0.1 * weights.policy * sums["kl"]
        return loss + penalty, sums | {"penalty_loss": penalty}


class CostOfTime(gymnasium.RewardWrapper):
    def reward(self, reward):
        return reward - 0.01


def report(progress):
    if progress.phase == "training" and progress.updates % 50 == 1:
        largest = max(abs(weight.numpy()).max() for weight in progress.network.trainable.values())
        print(progress.steps, progress.losses, f"largest weight {largest:.2f}")


if __name__ == "__main__":
    settings = a2c.Settings(
        map="MoveToBeacon", script=Teacher, policy=Tiny, algo=CautiousPPO, wrapper=CostOfTime
    )
    result = a2c.train(settings, callback=report)
    print(a2c.evaluate(result, episodes=10, policy=Tiny))
