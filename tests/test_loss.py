"""Returns, distributions and the loss, against hand arithmetic and slow references."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from a2c.algorithms.loss import LossWeights, Steps, a2c_loss
from a2c.algorithms.returns import lambda_returns, unbroken
from a2c.distributions import EXCLUDED, Grids, LogisticMixture, sample
from a2c.framework import tf
from a2c.networks.base import Heads


def column(*values):
    return np.array(values)[:, None]


@pytest.mark.parametrize(
    ("gae_lambda", "ended", "expected"),
    [
        (1, (0, 0, 0), (1 + 0.5 * 5.5, 2 + 0.5 * 7, 3 + 0.5 * 8)),  # Bootstraps from the 8.
        (1, (0, 1, 0), (1 + 0.5 * 2, 2, 7)),  # Nothing crosses the ending.
        (1, (1, 1, 1), (1, 2, 3)),  # Episodes of one step, the last on the boundary.
        (0, (0, 0, 0), (1 + 0.5 * 20, 2 + 0.5 * 30, 7)),
        (0.5, (0, 0, 0), (1 + 0.5 * (11.25 + 20) / 2, 2 + 0.5 * (7 + 30) / 2, 7)),
    ],
)
def test_returns_by_hand(gae_lambda, ended, expected):
    values, final = column(10.0, 20, 30), np.array([8.0])
    returns = lambda_returns(column(1.0, 2, 3), values, column(*ended) > 0, final, 0.5, gae_lambda)
    assert returns[:, 0].tolist() == list(expected)


@given(seed=st.integers(0, 10**6), gamma=st.floats(0, 1), gae_lambda=st.floats(0, 1))
def test_returns_less_values_are_the_gae_papers_sum_of_errors(seed, gamma, gae_lambda):
    rng = np.random.default_rng(seed)
    rewards, values, ended = (
        rng.normal(size=(6, 3)),
        rng.normal(size=(7, 3)),
        rng.random((6, 3)) < 0.3,
    )
    errors = rewards + gamma * values[1:] * ~ended - values[:-1]
    expected = np.zeros((6, 3))
    for t, game in np.ndindex(6, 3):
        for later in range(t, 6):
            expected[t, game] += (gamma * gae_lambda) ** (later - t) * errors[later, game]
            if ended[later, game]:
                break
    returns = lambda_returns(rewards, values[:-1], ended, values[-1], gamma, gae_lambda)
    np.testing.assert_allclose(returns - values[:-1], expected, atol=1e-9)


def test_a_crash_voids_its_own_episode_and_no_other():
    whole = unbroken(column(0, 0, 0, 1, 0) > 0, column(0, 1, 0, 0, 0) > 0)
    assert whole[:, 0].tolist() == [True, True, False, False, True]


def test_the_loss_by_hand():
    """A policy step that used xy0, a scripted one that used xy1, and one from a crashed game."""
    base_logits = tf.Variable([[math.log(3), 0, EXCLUDED]] * 3)
    target_logits, value = tf.Variable(tf.zeros([3, 2, 1024])), tf.Variable([1.0, 1, 1])
    steps = Steps(
        actions=tf.constant([[0, 5, 6], [1, 7, 8], [0, 0, 0]]),
        used=tf.constant([[1.0, 0], [0, 1], [1, 1]]),
        returns=tf.constant([5.0, 9, 9]),
        advantages=tf.constant([4.0, -8, 8]),
        own=tf.constant([1.0, 0, 0]),
        taught=tf.constant([0.0, 1, 0]),
    )
    with tf.GradientTape() as tape:
        heads = Heads(base_logits, Grids(target_logits), value)
        loss, sums = a2c_loss(heads, steps, LossWeights(0.5, 0.1, 2), tf.constant([1.0, 2]))
    pixel, base_entropy = math.log(1024), -0.75 * math.log(0.75) - 0.25 * math.log(0.25)
    policy = (4 - 1) / 2 * (pixel - math.log(0.75))
    value_loss, imitation = ((1 - 5) / 2) ** 2 / 2, pixel - math.log(0.25)
    expected = dict(policy_loss=policy, value_loss=value_loss, imitation_loss=imitation)
    expected |= dict(entropy_base=base_entropy, entropy_xy0=pixel, entropy_xy1=0)
    assert {name: float(part) for name, part in sums.items()} == pytest.approx(expected, rel=1e-5)
    total = policy + 0.5 * value_loss + 2 * imitation - 0.1 * (base_entropy + pixel)
    assert float(loss) == pytest.approx(total, rel=1e-5)
    to_base, to_targets, to_value = map(
        np.array, tape.gradient(loss, [base_logits, target_logits, value])
    )
    assert to_base[1, 1] < 0  # Toward the script's choice, whatever its advantage.
    assert (abs(to_targets).sum(-1) > 0).tolist() == [[True, False], [False, True], [False, False]]
    assert to_value.tolist() == [-0.5, 0, 0]


def bumps(copies):
    fields = ([0.0, 1, EXCLUDED], [3.2, 31.5, 9], [20.7, -2, 9], [-1.0, 0.5, 0])
    return LogisticMixture(*(tf.tile(tf.constant([[field]]), [copies, 2, 1]) for field in fields))


def test_a_mixture_of_bumps_is_a_distribution_that_its_samples_follow():
    probabilities = bumps(1).probabilities().numpy()[0, 0]
    assert probabilities.sum() == pytest.approx(1, abs=1e-5)
    assert probabilities.reshape(32, 32)[20, 3] > 100 * probabilities.reshape(32, 32)[3, 20]
    every = tf.tile(tf.range(1024)[:, None], [1, 2])
    np.testing.assert_allclose(np.exp(bumps(1024).log_prob(every))[:, 1], probabilities, atol=1e-6)
    uniforms = np.random.default_rng(0).uniform(1e-6, 1 - 1e-6, (50_000, 2, 3)).astype(np.float32)
    drawn = np.bincount(bumps(50_000).sample(uniforms).numpy().ravel(), minlength=1024) / 100_000
    assert abs(drawn - probabilities).max() < 0.005


def test_an_excluded_choice_is_never_sampled_even_at_the_extremes():
    logits = tf.constant([[EXCLUDED, 0.3, EXCLUDED, -2, EXCLUDED]] * 2)
    assert sample(logits, tf.constant([0.0, 1.0])).numpy().tolist() == [1, 3]
