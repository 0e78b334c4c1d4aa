"""The A2C loss with imitation, as a pure function of N steps."""

from typing import NamedTuple

from a2c.acting.rollout import Steps
from a2c.distributions import entropy, pick
from a2c.framework import Tensors, tf
from a2c.networks.base import Heads


class LossWeights(NamedTuple):
    value: float
    entropy: float
    imitation: float


def a2c_loss(
    heads: Heads,
    steps: Steps,
    weights: LossWeights,
    advantage_scale: tf.Tensor,
) -> tuple[tf.Tensor, Tensors]:
    """The loss and its parts, as sums over the steps, so that workers' results add up.

    `advantage_scale`, a mean and a deviation, comes from earlier updates for the same reason.
    Scripted steps are off-policy, and count only as examples to imitate.
    """
    tf.debugging.assert_shapes(
        [(steps.actions, ("N", 3)), (steps.used, ("N", 2)), (heads.value, ("N",))]
    )
    target_log_probs = heads.targets.log_prob(steps.actions[:, 1:]) * steps.used
    log_prob = pick(tf.nn.log_softmax(heads.base_logits), steps.actions[:, 0])
    log_prob += tf.reduce_sum(target_log_probs, 1)
    advantages = (steps.advantages - advantage_scale[0]) / advantage_scale[1]
    base_entropy = entropy(heads.base_logits)
    spread = base_entropy + tf.reduce_sum(heads.targets.spread() * steps.used, 1)
    error = (heads.value - steps.returns) / advantage_scale[1]
    sums = {
        "policy_loss": -tf.reduce_sum(steps.policy_mask * advantages * log_prob),
        "value_loss": tf.reduce_sum(steps.policy_mask * tf.square(error)) / 2,
        "imitation_loss": -tf.reduce_sum(steps.teacher_mask * log_prob),
        "entropy_base": tf.reduce_sum(steps.policy_mask * base_entropy),
        "entropy_xy0": -tf.reduce_sum(steps.policy_mask * target_log_probs[:, 0]),
        "entropy_xy1": -tf.reduce_sum(steps.policy_mask * target_log_probs[:, 1]),
    }
    loss = (
        sums["policy_loss"]
        + weights.value * sums["value_loss"]
        + weights.imitation * sums["imitation_loss"]
        - weights.entropy * tf.reduce_sum(steps.policy_mask * spread)
    )
    return loss, sums
