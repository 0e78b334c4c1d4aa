"""Returns, distributions and the loss, against hand arithmetic and slow references."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from a2c.algorithms.a2c import A2C
from a2c.algorithms.losses import Coefficients, total_loss
from a2c.algorithms.minibatches import as_single_steps, games_of, pieces, steps_of
from a2c.algorithms.optimiser import Optimiser
from a2c.algorithms.ppo import PPO
from a2c.algorithms.returns import lambda_returns, uncrashed, with_targets
from a2c.distributions import EXCLUDED, Grids, LogisticMixture, PointerMixture, sample
from a2c.framework import keras, tf
from a2c.networks.base import Heads
from a2c.rollout import Minibatch, Rollout, Steps, Transitions
from common.config.settings import Settings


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
    following, ended = column(20.0, 30, 8), column(*ended) > 0
    returns = lambda_returns(column(1.0, 2, 3), following, ended, ended & False, 0.5, gae_lambda)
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
    returns = lambda_returns(rewards, values[1:], ended, ended & False, gamma, gae_lambda)
    np.testing.assert_allclose(returns - values[:-1], expected, atol=1e-9)


@given(seed=st.integers(0, 10**6), gamma=st.floats(0, 1), gae_lambda=st.floats(0, 1))
def test_where_the_player_changes_a_return_bootstraps_from_its_own_players_value(
    seed, gamma, gae_lambda
):
    """The reference mixes every n-step return that stays within one player's unbroken stretch."""
    rng = np.random.default_rng(seed)
    rewards, values = rng.normal(size=(7, 3)), rng.normal(size=(8, 3, 2))
    ended, scripted = rng.random((2, 7, 3)) < [[[0.15]], [[0.5]]]
    blank = Transitions(*[np.zeros((7, 3, 2))] * len(Transitions._fields))
    taken = blank._replace(
        rewards=rewards,
        values=values[:-1],
        ended=ended,
        crashed=ended & False,
        scripted=scripted,
        labelled=scripted,
        log_probs=np.zeros((7, 3, 3)),
    )
    steps = with_targets(taken, values[-1], gamma, gae_lambda)
    for t, game in np.ndindex(7, 3):
        player, n_step_returns = int(scripted[t, game]), []
        for last in range(t, 7):
            earned = sum(gamma ** (i - t) * rewards[i, game] for i in range(t, last + 1))
            rest = 0 if ended[last, game] else values[last + 1, game, player]
            n_step_returns.append(earned + gamma ** (last + 1 - t) * rest)
            if ended[last, game] or last == 6 or scripted[last + 1, game] != player:
                break
        weights = [(1 - gae_lambda) * gae_lambda**n for n in range(len(n_step_returns) - 1)]
        expected = np.dot([*weights, 1 - sum(weights)], n_step_returns)
        assert steps.returns[t, game] == pytest.approx(expected, abs=1e-9)
        assert steps.advantages[t, game] == pytest.approx(expected - values[t, game, player])


def test_a_crash_voids_its_own_episode_and_no_other():
    valid = uncrashed(column(0, 0, 0, 1, 0) > 0, column(0, 1, 0, 0, 0) > 0)
    assert valid[:, 0].tolist() == [True, True, False, False, True]


PIXEL, BASE_ENTROPY = math.log(1024), -0.75 * math.log(0.75) - 0.25 * math.log(0.25)
ACTIONS = tf.constant([[0, 5, 6], [1, 7, 8], [0, 0, 0]])


def loss_by_hand(labels=ACTIONS, script_value=None, policy_loss=None):
    """A policy step that used xy0, a scripted one that used xy1, and one from a crashed game."""
    base_logits = tf.Variable([[math.log(3), 0, EXCLUDED]] * 3)
    target_logits, value = tf.Variable(tf.zeros([3, 2, 1024])), tf.Variable([1.0, 1, 1])
    steps = Steps(
        actions=tf.constant([[0, 5, 6], [1, 7, 8], [0, 0, 0]]),
        used=tf.constant([[1.0, 0], [0, 1], [1, 1]]),
        log_probs=tf.constant([math.log(0.375) - PIXEL, -500, 0]),
        **dict.fromkeys(("rewards", "ended", "values", "next_values"), tf.zeros(3)),
        returns=tf.constant([5.0, 9, 9]),
        advantages=tf.constant([4.0, -8, 8]),
        policy_mask=tf.constant([1.0, 0, 0]),
        script_mask=tf.constant([0.0, 1, 0]),
        labels=labels,
        label_mask=tf.constant([float(labels is not ACTIONS), 1, 0]),
        labels_used=tf.constant([[0.0, 0], [0, 1], [1, 1]]),
    )
    weights = Coefficients(
        1, 0.5, 2, 0.1, advantage_mean=1, advantage_deviation=2, value_deviation=2
    )
    with tf.GradientTape() as tape:
        heads = Heads(base_logits, Grids(target_logits), value, script_value)
        loss, sums = total_loss(heads, steps, policy_loss or A2C(Settings()).policy_loss, weights)
    gradients = map(np.array, tape.gradient(loss, [base_logits, target_logits, value]))
    return float(loss), {name: float(part) for name, part in sums.items()}, *gradients


def test_the_loss_by_hand():
    loss, sums, to_base, to_targets, to_value = loss_by_hand()
    policy, imitation = (4 - 1) / 2 * (PIXEL - math.log(0.75)), PIXEL - math.log(0.25)
    expected = dict(policy_loss=policy, value_loss=8, imitation_loss=imitation, kl=1 - math.log(2))
    expected |= dict(entropy_base=BASE_ENTROPY)
    expected |= {f"{name}_steps": 1 for name in expected}
    assert sums == pytest.approx(expected, rel=1e-4)
    assert loss == pytest.approx(
        policy + 0.5 * 8 / 4 + 2 * imitation - 0.1 * (BASE_ENTROPY + PIXEL)
    )
    assert to_base[1, 1] < 0  # Toward the script's choice, whatever its advantage.
    assert (abs(to_targets).sum(-1) > 0).tolist() == [[True, False], [False, True], [False, False]]
    assert to_value.tolist() == [-0.5, 0, 0]


def test_labels_teach_on_the_policys_steps_and_scripted_steps_train_the_scripts_value():
    labels = tf.constant([[1, 0, 0], [1, 7, 8], [0, 0, 0]])
    _, sums, *_ = loss_by_hand(labels, script_value=tf.constant([99.0, 6, 99]))
    assert sums["imitation_loss"] == pytest.approx(PIXEL - 2 * math.log(0.25))
    assert (sums["imitation_loss_steps"], sums["value_loss_steps"]) == (2, 2)
    assert sums["value_loss"] == (4**2 + 3**2) / 2


def test_a_policy_loss_sees_a_scripted_steps_log_probability_and_may_overflow_on_it():
    seen = []

    def unclipped(log_probs, old_log_probs, advantages):
        seen.append(log_probs)
        return -tf.exp(log_probs - old_log_probs) * advantages

    loss, _, *gradients = loss_by_hand(policy_loss=unclipped)
    assert float(seen[0][1]) == pytest.approx(math.log(0.25) - PIXEL)
    assert math.isfinite(loss) and all(np.isfinite(part).all() for part in gradients)


def test_ppo_stops_pushing_a_ratio_that_has_left_the_clip_in_its_favour():
    log_ratios = tf.Variable(np.log([1, 1.5, 0.5, 1.5, 0.5]), dtype=tf.float32)
    with tf.GradientTape() as tape:
        loss = PPO(Settings(clip=0.2)).policy_loss(log_ratios, 0, tf.constant([2.0, 1, 1, -1, -1]))
    np.testing.assert_allclose(loss, [-2, -1.2, -0.5, 1.5, 0.8], rtol=1e-6)
    np.testing.assert_allclose(tape.gradient(loss, log_ratios), [-2, 0, -0.5, 1.5, 0], rtol=1e-6)


@given(
    length=st.integers(1, 9), games=st.integers(1, 9), total=st.integers(1, 5), memory=st.booleans()
)
def test_minibatches_take_each_step_once_in_pieces_of_one_shape(length, games, total, memory):
    numbers, ones = np.arange(length * games).reshape(length, games), np.ones((length, games))
    steps = Steps(*[ones] * len(Steps._fields))
    rollout = Rollout({"n": numbers}, np.ones((games, int(memory))), ones, steps)
    taken, shapes = [], set()
    for number in range(total):
        minibatch, ours = Minibatch(number, total, seed=3), 2 * np.arange(games)
        if memory:
            parts = pieces(rollout, games_of(minibatch, 2 * games)[ours], 8)
        else:
            parts = pieces(as_single_steps(rollout), steps_of(minibatch, length, ours).ravel(), 8)
        for piece in parts:
            taken += piece.features["n"][piece.steps.policy_mask > 0].tolist()
            shapes.add(piece.starts.shape)
    assert sorted(taken) == list(range(length * games))
    assert [shape[0] for shape in shapes] == [length if memory else 1]


def test_games_that_stay_together_meet_others_in_each_epoch():
    ppo = PPO(Settings(algo="ppo", epochs=3, minibatches=4))
    groups = {tuple(np.flatnonzero(games_of(part, 32))) for part in ppo.minibatches(0)}
    assert len(groups) == 12 and {sum(game % 2 for game in group) for group in groups} == {4}


def test_adam_is_keras_adam():
    rng, ours = np.random.default_rng(0), np.zeros(6, np.float32)
    optimiser, theirs = (
        Optimiser({"a/kernel": (2, 2), "a/bias": (2,)}, "adam"),
        keras.Variable(ours),
    )
    reference = keras.optimizers.Adam(0.1, beta_2=0.99)
    for gradient in rng.normal(size=(20, 6)).astype(np.float32):
        ours -= 0.1 * optimiser.direction(gradient.copy())
        reference.apply([tf.constant(gradient)], [theirs])
    np.testing.assert_allclose(ours, theirs.numpy(), atol=1e-4)


def test_soap_is_the_papers_algorithm():
    """Algorithm 3 of Vyas et al. 2024, in which a gradient enters the bases only after its step."""
    gradients = np.random.default_rng(0).normal(size=(45, 3, 3))
    optimiser = Optimiser({"a/kernel": (2, 3), "a/bias": (3,)}, "soap")
    mean, variance, left, right = np.zeros((4, 3, 3))
    rows = columns = np.eye(3)
    for step, gradient in enumerate(gradients):
        expected = np.zeros((3, 3))
        if step:
            mean = 0.9 * mean + 0.1 * gradient
            variance = 0.99 * variance + 0.01 * (rows.T @ gradient @ columns) ** 2
            rotated = rows.T @ mean @ columns / (1 - 0.9**step)
            expected = rows @ (rotated / np.sqrt(variance / (1 - 0.99**step))) @ columns.T
        left, right = 0.99 * left + gradient @ gradient.T, 0.99 * right + gradient.T @ gradient
        if step in (0, 2, 5, 10, 20, 40):
            rows, columns = np.linalg.eigh(left)[1], np.linalg.eigh(right)[1]
        direction = optimiser.direction(np.float32(gradient).ravel())
        np.testing.assert_allclose(direction.reshape(3, 3), expected, atol=2e-3)


def test_soap_solves_a_regression_whose_correlated_inputs_hold_adam_back():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(200, 1)) + 0.05 * rng.normal(size=(200, 8))
    targets, errors = inputs @ rng.normal(size=(8, 3)), []
    for soap in (False, True):
        optimiser, weights = (
            Optimiser({"a/kernel": (8, 3)}, "soap" if soap else "adam"),
            np.zeros((8, 3)),
        )
        for _ in range(150):
            gradient = np.float32(inputs.T @ (inputs @ weights - targets)).ravel()
            weights -= 0.05 * optimiser.direction(gradient).reshape(8, 3)
        errors.append(np.square(inputs @ weights - targets).mean())
    assert errors[1] < errors[0] / 10


def mixture(copies):
    fields = ([0.0, 1, EXCLUDED], [3.2, 31.5, 9], [20.7, -2, 9], [-1.0, 0.5, 0])
    return LogisticMixture(*(tf.tile(tf.constant([[field]]), [copies, 2, 1]) for field in fields))


def pointer(copies):
    pixels = tf.tile(tf.constant([[[700, 5, 9]]]), [copies, 1, 1])
    return PointerMixture(mixture(copies), tf.fill([copies, 2, 3], -0.5), pixels)


@pytest.mark.parametrize("make", [mixture, pointer])
def test_a_mixture_is_a_distribution_that_its_samples_follow(make):
    probabilities = make(1).probabilities().numpy()[0, 0]
    assert probabilities.sum() == pytest.approx(1, abs=1e-5)
    assert probabilities.reshape(32, 32)[20, 3] > 100 * probabilities.reshape(32, 32)[3, 20]
    every = tf.tile(tf.range(1024)[:, None], [1, 2])
    np.testing.assert_allclose(np.exp(make(1024).log_prob(every))[:, 1], probabilities, atol=1e-6)
    uniforms = np.random.default_rng(0).uniform(1e-6, 1 - 1e-6, (50_000, 2, 3)).astype(np.float32)
    drawn = np.bincount(make(50_000).sample(uniforms).numpy().ravel(), minlength=1024) / 100_000
    assert abs(drawn - probabilities).max() < 0.005


@pytest.mark.parametrize("centre", [2.5, 25.0, 26.0])
def test_a_target_pulls_a_narrow_component_toward_it_from_any_distance(centre):
    """The slope of a log-sigmoid's tail is the sharpness, here 10. At a pixel's edge it is half."""
    x = tf.Variable([[[centre]] * 2])
    with tf.GradientTape() as tape:
        narrow = LogisticMixture(0 * x, x, 0 * x + 7.5, 0 * x + math.log(0.1))
        log_prob = narrow.log_prob(tf.constant([[32 * 7 + 25] * 2]))
    slope = float(tape.gradient(log_prob, x)[0, 0, 0])
    assert slope == pytest.approx({2.5: 10, 25.0: 5, 26.0: -5}[centre], abs=0.01)


def test_an_excluded_choice_is_never_sampled_even_at_the_extremes():
    logits = tf.constant([[EXCLUDED, 0.3, EXCLUDED, -2, EXCLUDED]] * 2)
    assert sample(logits, tf.constant([0.0, 1.0])).numpy().tolist() == [1, 3]


def test_rmsprop_divides_each_gradient_by_its_recent_size():
    optimiser, squares = Optimiser({"a/kernel": (2, 2)}, "rmsprop"), np.zeros(4)
    for step, gradient in enumerate(np.random.default_rng(0).normal(size=(20, 4)), 1):
        squares = 0.99 * squares + 0.01 * gradient**2
        expected = gradient / np.sqrt(squares / (1 - 0.99**step))
        np.testing.assert_allclose(optimiser.direction(np.float32(gradient)), expected, rtol=1e-3)
