"""A mixing scheme, V-trace on scripted steps, an auxiliary head and a recipe, each of your own.

The same as flags: python train.py --algo examples/own_research.py:VTrace ...
"""

import a2c
from a2c.algorithms.a2c import A2C
from a2c.framework import tf
from a2c.mixing.schemes import Scheme
from a2c.networks.attention import AttentionNetwork
from a2c.training.recipes import FromScratch


class TakingTurns(Scheme):
    """The script and the policy take turns within each episode, and the script's turns shrink."""

    needs_labels = True  # Refuses a teacher that cannot join a game midway.

    def __init__(self, settings, period=20):
        super().__init__(settings)
        self.period = period

    def script_acts(self, games):
        return games.steps % self.period < games.share * self.period


class VTrace(A2C):
    """Adds the off-policy gradient of Espeholt et al. 2018 on the steps that the script took."""

    needs_trajectories = True

    def loss(self, heads, steps, weights):
        loss, sums = super().loss(heads, steps, weights)
        log_probs = heads.log_prob(steps.actions, steps.used)
        # The script is certain of its action, so there the ratio is the policy's probability.
        ratios = tf.where(steps.script_mask > 0, tf.exp(steps.log_probs), 1.0)
        errors = steps.rewards + self.settings.gamma * steps.next_values - steps.values
        discounts = self.settings.gamma * (1 - steps.ended)

        def earlier(later, step):
            ratio, error, discount = step
            return ratio * (error + discount * later)

        by_time = tuple(map(self.by_time, (ratios, errors, discounts)))
        advantages = tf.scan(earlier, by_time, tf.zeros_like(by_time[0][0]), reverse=True)
        advantages = tf.reshape(advantages, [-1]) / weights.advantage_deviation
        term = -tf.reduce_sum(steps.script_mask * advantages * log_probs)
        report = {"vtrace_loss": term, "vtrace_loss_steps": tf.reduce_sum(steps.script_mask)}
        return loss + weights.policy * term, sums | report


class WithRewardHead(AttentionNetwork):
    """The default network, with one more output."""

    def __init__(self, settings):
        super().__init__(settings)
        self.reward = self.dense("reward", 1, scale=0.01)

    def decode(self, features, body, summary):
        heads = super().decode(features, body, summary)
        return heads._replace(extras={"reward": self.reward(summary)[:, 0]})


class PredictsReward(A2C):
    """Trains that output to predict each step's reward."""

    def loss(self, heads, steps, weights):
        loss, sums = super().loss(heads, steps, weights)
        errors = tf.square(heads.extras["reward"] - steps.rewards)
        term = tf.reduce_sum((steps.policy_mask + steps.script_mask) * errors)
        return loss + term, sums | {"reward_loss": term}


class SteadyEntropy(FromScratch):
    """The usual recipe, with an entropy bonus that never falls."""

    def entropy_weight(self, progress):
        return self.settings.entropy_weight


if __name__ == "__main__":
    for parts in (
        dict(algo=VTrace, mixing=TakingTurns),
        dict(algo=PredictsReward, policy=WithRewardHead, recipe=SteadyEntropy),
    ):
        result = a2c.train(a2c.Settings(map="MoveToBeacon", **parts))
        print(result.score, result.run_dir / "metrics.csv")
