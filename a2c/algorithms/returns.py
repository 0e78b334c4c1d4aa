"""Discounted, bootstrapped targets. Arrays are time-major: T steps of B games."""

import numpy as np

from a2c.rollout import Steps, Transitions


def lambda_returns(
    rewards: np.ndarray,
    next_values: np.ndarray,
    ended: np.ndarray,
    scripted: np.ndarray,
    gamma: float,
    gae_lambda: float,
) -> np.ndarray:
    """The value targets [T, B]. Less the values, they are the generalised advantage estimates.

    Args:
        rewards: [T, B], earned by each step.
        next_values: [T, B], of the observation after each step, if whoever acted played on.
        ended: [T, B], whether the step ended its episode. Nothing passes back across one that did.
        scripted: [T, B], who acted. Where the player changes, a return stops and bootstraps, so
            that neither player is credited with what the other earns.
        gamma: The discount.
        gae_lambda: 1 gives n-step returns that bootstrap at the rollout's end; 0, one-step returns.
    """
    assert rewards.shape == next_values.shape == ended.shape == scripted.shape
    returns = np.empty_like(next_values)
    for t in reversed(range(len(rewards))):
        future = next_values[t]
        if t + 1 < len(rewards):
            onward = gae_lambda * returns[t + 1] + (1 - gae_lambda) * future
            future = np.where(scripted[t] == scripted[t + 1], onward, future)
        returns[t] = rewards[t] + np.where(ended[t], 0, gamma * future)
    return returns


def uncrashed(crashed: np.ndarray, ended: np.ndarray) -> np.ndarray:
    """[T, B]: False for every step of an episode that a crash cut short within the rollout."""
    valid = np.empty_like(crashed)
    doomed = np.zeros_like(crashed[0])
    for t in reversed(range(len(crashed))):
        doomed = crashed[t] | (doomed & ~ended[t])
        valid[t] = ~doomed
    return valid


def with_targets(
    taken: Transitions, final_values: np.ndarray, gamma: float, gae_lambda: float
) -> Steps:
    """A rollout's steps, with their returns, advantages and masks. `final_values` is [B, 2]."""
    ended, valid = taken.ended | taken.crashed, uncrashed(taken.crashed, taken.ended)
    following = np.concatenate([taken.values[1:], final_values[None]])
    own_values, own_following = (
        np.where(taken.scripted, both[..., 1], both[..., 0]) for both in (taken.values, following)
    )
    returns = lambda_returns(taken.rewards, own_following, ended, taken.scripted, gamma, gae_lambda)
    return Steps(
        actions=taken.actions,
        used=taken.used.astype(np.float32),
        log_probs=taken.log_probs[..., 0] + (taken.log_probs[..., 1:] * taken.used).sum(-1),
        rewards=taken.rewards,
        ended=ended.astype(np.float32),
        values=taken.values[..., 0],
        next_values=np.where(ended, 0, following[..., 0]),
        returns=returns,
        advantages=returns - own_values,
        policy_mask=(valid & ~taken.scripted).astype(np.float32),
        script_mask=(valid & taken.scripted & taken.labelled).astype(np.float32),
        labels=taken.labels,
        labels_used=taken.labels_used.astype(np.float32),
        label_mask=(valid & taken.labelled).astype(np.float32),
    )
