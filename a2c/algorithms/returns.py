"""Discounted, bootstrapped targets. Arrays are time-major: T steps of B games."""

import numpy as np

from a2c.acting.rollout import Steps, Transitions


def lambda_returns(
    rewards: np.ndarray,
    values: np.ndarray,
    ended: np.ndarray,
    final_values: np.ndarray,
    gamma: float,
    gae_lambda: float,
) -> np.ndarray:
    """The value targets [T, B]. Less `values`, they are the generalised advantage estimates.

    Args:
        rewards: [T, B], earned by each step.
        values: [T, B], of the observation before each step.
        ended: [T, B], whether the step ended its episode. Nothing passes back across one that did.
        final_values: [B], of the observation after the last step.
        gamma: The discount.
        gae_lambda: 1 gives n-step returns that bootstrap at the rollout's end; 0, one-step returns.
    """
    assert rewards.shape == values.shape == ended.shape == (len(rewards), *final_values.shape)
    returns = np.empty_like(values)
    future = final_values
    for t in reversed(range(len(rewards))):
        returns[t] = rewards[t] + np.where(ended[t], 0, gamma * future)
        future = gae_lambda * returns[t] + (1 - gae_lambda) * values[t]
    return returns


def uncrashed(crashed: np.ndarray, ended: np.ndarray) -> np.ndarray:
    """[T, B]: False for every step of an episode that a crash cut short within the rollout."""
    whole = np.empty_like(crashed)
    doomed = np.zeros_like(crashed[0])
    for t in reversed(range(len(crashed))):
        doomed = crashed[t] | (doomed & ~ended[t])
        whole[t] = ~doomed
    return whole


def with_targets(
    taken: Transitions, final_values: np.ndarray, gamma: float, gae_lambda: float
) -> Steps:
    """A rollout's steps, with their returns, advantages and masks."""
    ended = taken.ended | taken.crashed
    returns = lambda_returns(taken.rewards, taken.values, ended, final_values, gamma, gae_lambda)
    whole = uncrashed(taken.crashed, taken.ended)
    return Steps(
        actions=taken.actions,
        used=taken.used.astype(np.float32),
        log_probs=taken.log_probs[..., 0] + (taken.log_probs[..., 1:] * taken.used).sum(-1),
        returns=returns,
        advantages=returns - taken.values,
        policy_mask=(whole & ~taken.scripted).astype(np.float32),
        script_mask=(whole & taken.scripted & ~taken.untaught).astype(np.float32),
        labels=taken.labels,
        labels_used=taken.labels_used.astype(np.float32),
        label_mask=(whole & taken.labelled & ~taken.untaught).astype(np.float32),
    )
