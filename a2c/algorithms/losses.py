"""The loss that every algorithm shares, as a pure function of N steps.

docs/learning.md has it as an equation. Everything is a sum over steps, so workers' results add up.
"""

from collections.abc import Callable
from typing import NamedTuple

from a2c.distributions import entropy
from a2c.framework import Tensors, tf
from a2c.networks.base import Heads
from a2c.rollout import Array, Steps

# (log-probabilities now, those when acting, normalised advantages), each [N], to a loss [N].
type PolicyLoss = Callable[[tf.Tensor, tf.Tensor, tf.Tensor], tf.Tensor]


class Coefficients(NamedTuple):
    """The weight of each term, and statistics of the whole rollout that normalise them."""

    policy: Array
    value: Array
    imitation: Array
    entropy: Array
    advantage_mean: Array = 0.0
    advantage_deviation: Array = 1.0
    value_deviation: Array = 1.0


def value_loss(heads: Heads, steps: Steps) -> tuple[tf.Tensor, tf.Tensor]:
    """Half the squared error, and its number of steps. Scripted steps need a `script_value`."""
    value, mask = heads.value, steps.policy_mask
    if heads.script_value is not None:
        value = tf.where(steps.script_mask > 0, heads.script_value, value)
        mask += steps.script_mask
    return tf.reduce_sum(mask * tf.square(value - steps.returns)) / 2, tf.reduce_sum(mask)


def imitation_loss(heads: Heads, steps: Steps) -> tuple[tf.Tensor, tf.Tensor]:
    """Minus the log-probability of the script's actions, and their number."""
    log_probs = heads.log_prob(steps.labels, steps.labels_used)
    return -tf.reduce_sum(steps.label_mask * log_probs), tf.reduce_sum(steps.label_mask)


def total_loss(
    heads: Heads, steps: Steps, policy_loss: PolicyLoss, weights: Coefficients
) -> tuple[tf.Tensor, Tensors]:
    """The loss, and its named parts. Scripted steps are off-policy, so get no policy gradient."""
    tf.debugging.assert_shapes(
        [(steps.actions[:, 1:], ("N", "K")), (steps.used, ("N", "K")), (heads.value, ("N",))]
    )
    chosen, log_probs = steps.policy_mask, heads.log_prob(steps.actions, steps.used)
    advantages = (steps.advantages - weights.advantage_mean) / weights.advantage_deviation
    # A scripted step's ratio can overflow, and multiplying that by 0 would give NaN.
    now = tf.where(chosen > 0, log_probs, tf.stop_gradient(log_probs))
    terms = tf.where(chosen > 0, policy_loss(now, steps.log_probs, advantages), 0.0)
    log_ratios = chosen * (log_probs - steps.log_probs)
    base_entropy = entropy(heads.base_logits)
    target_entropy = heads.targets_for(steps.actions[:, 0]).entropy() * steps.used
    sums = {
        "policy_loss": tf.reduce_sum(terms),
        "kl": tf.reduce_sum(tf.math.expm1(tf.minimum(log_ratios, 20)) - log_ratios),
        "entropy_base": tf.reduce_sum(chosen * base_entropy),
    }
    sums |= {f"{name}_steps": tf.reduce_sum(chosen) for name in sums}
    sums["value_loss"], sums["value_loss_steps"] = value_loss(heads, steps)
    sums["imitation_loss"], sums["imitation_loss_steps"] = imitation_loss(heads, steps)
    bonus = sums["entropy_base"] + tf.reduce_sum(chosen[:, None] * target_entropy)
    loss = (
        weights.policy * sums["policy_loss"]
        + weights.value * sums["value_loss"] / weights.value_deviation**2
        + weights.imitation * sums["imitation_loss"]
        - weights.entropy * bonus
    )
    return loss, sums
