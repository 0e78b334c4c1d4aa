"""The runner and the update, without the loop round them."""

import contextlib

import numpy as np
import pytest

from a2c.acting.policy import Policy
from a2c.acting.pool import ThreadPool
from a2c.acting.runner import Runner
from a2c.acting.worker import Worker
from a2c.algorithms.base import build_algorithm
from a2c.algorithms.gradients import GradientFunction
from a2c.algorithms.losses import Coefficients
from a2c.framework import tf
from a2c.mixing.handover import Handover
from a2c.networks.base import build_network
from a2c.networks.features.entities import entity_features, unit_slots
from a2c.networks.features.routes import route_features
from a2c.networks.weights import values_of
from a2c.rollout import Minibatch
from a2c.training.learner import Learner
from a2c.training.schedule import Rates
from common.config.settings import Settings
from common.runs.counters import Counts, Episode, Moments
from common.runs.metrics import Metrics
from minigames.envs.vector import MinigameVectorEnv
from minigames.spec.maps import MAPS
from minigames.units import MARINE
from tests.helpers import TINY, same_arrays


def runner_for(**changes):
    settings = Settings(**TINY | changes)
    runner = Runner(settings, build_network(settings), np.arange(settings.games))
    runner.start({})
    return runner


@pytest.mark.parametrize(("step_mul", "length"), [(1920, 1), (960, 2), (700, 3), (480, 4)])
def test_each_episode_is_counted_once_and_trained_on_apart(small, step_mul, length):
    runner = runner_for(
        map="CollectMineralShards", step_mul=step_mul, gamma=1, gae_lambda=1, nsteps=12
    )
    rollout, counts = runner.run(Handover(1))
    assert sorted((e.step, e.game) for e in counts.episodes) == [
        (t, game) for t in range(length - 1, 12, length) for game in range(6)
    ]
    assert (rollout.starts == (np.arange(12) % length == 0)[:, None]).all()
    assert [e.behaviour == "script" for e in counts.episodes[:6]] == [
        True,
        True,
        False,
        False,
        False,
        False,
    ]
    # Undiscounted, a first step's target is its episode's score, but pysc2 never pays that step.
    assert rollout.steps.returns[::length].ravel().tolist() == [
        e.score * (length > 1) for e in counts.episodes
    ]


def test_an_unfinished_episode_bootstraps_from_the_next_observations_value(small):
    runner = runner_for(step_mul=1, gamma=0.5, nsteps=1)
    runner.policy._network.reward_scale.assign([3.0, 1.0])
    rollout, _ = runner.run(Handover())
    expected = 0.5 * runner.policy.values(runner.observation)[:, 0]
    assert expected.min() > 1
    np.testing.assert_allclose(rollout.steps.returns[0], expected)


def test_staggering_spreads_the_games_out_and_counts_no_cut_episode(small):
    runner = runner_for(stagger=1, nsteps=1, gamma=1, gae_lambda=1)
    results = [runner.run(Handover()) for _ in range(26)]
    starts = np.concatenate([rollout.starts for rollout, _ in results])
    ends = [(t, e.game) for t, (_, counts) in enumerate(results) for e in counts.episodes]
    assert len({np.flatnonzero(game)[1] for game in starts.T}) >= 5
    assert len(ends) >= 6 and all(t >= 11 and starts[t - 11, game] for t, game in ends)
    assert sum(counts.advantages.count for _, counts in results) == 6 * 26


@pytest.mark.parametrize("minibatch", [Minibatch(), Minibatch(1, 3, seed=5)])
def test_a_gradient_is_the_same_however_the_games_are_shared_out(small, monkeypatch, minibatch):
    monkeypatch.setattr("a2c.acting.pool.usable_cores", lambda: 4)
    results = []
    for threads in (1, 4):
        settings = Settings(**TINY | dict(threads=threads, nsteps=50, algo="ppo"))
        with contextlib.closing(ThreadPool(settings, build_network(settings))) as pool:
            pool.start({}, 0)
            episodes = pool.collect(Handover(1, labels=True)).episodes
            gradient = pool.gradient(minibatch, Coefficients(1, 1, 1, 0.1))
            results.append((gradient, sorted(episodes), pool.state()))
            assert len(pool.workers) == threads and gradient.sums["kl"] < 1e-4
    (one, *one_rest), (four, *four_rest) = results
    np.testing.assert_allclose(one.flat, four.flat, rtol=1e-3, atol=1e-4 * abs(one.flat).max())
    assert one.steps == four.steps == pytest.approx(300 / minibatch.total, abs=2)
    assert one_rest[0] == four_rest[0] and same_arrays(one_rest[1], four_rest[1])


def test_threads_beyond_the_cores_make_no_more_workers(small, monkeypatch):
    monkeypatch.setattr("a2c.acting.pool.usable_cores", lambda: 2)
    settings = Settings(threads=256)
    with contextlib.closing(ThreadPool(settings, build_network(settings))) as pool:
        assert len(pool.workers) == 2


def test_a_second_network_has_the_first_ones_graph_and_its_own_weights():
    """The graph's name is what XLA's compiled code is found by."""
    settings = [Settings(**TINY, seed=seed) for seed in (0, 1)]
    observation, _ = MinigameVectorEnv("MoveToBeacon", 3).reset(seed=0)
    first, second = (Policy(build_network(each), 3) for each in settings)
    assert first._step._name == second._step._name
    assert (first.values(observation) != second.values(observation)).all()


def worker_and_learner(**changes):
    settings = Settings(**TINY | dict(algo="a2c") | changes)
    network = build_network(settings)
    gradient = GradientFunction(network, build_algorithm(settings))
    worker = Worker(settings, gradient, np.arange(settings.games))
    worker.runner.start({})
    return worker, Learner(settings, network), network


@pytest.mark.parametrize(
    ("name", "policy"),
    [
        *((name, "attention") for name in ("FindAndDefeatZerglings", "CollectMineralsAndGas")),
        ("DefeatZerglingsAndBanelings", "units"),
        ("DefeatRoaches", "fullyconv"),
    ],
)
def test_a_network_can_learn_the_scripts_moves_by_heart(name, policy):
    worker, learner, _ = worker_and_learner(map=name, policy=policy, step_mul=8, nsteps=3, width=16)
    counts = worker.collect(Handover(1))
    losses = [
        learner.update(worker.gradient, counts, Rates(0.01, 0, 1, 0), 0)["imitation_loss"].value
        for _ in range(60)
    ]
    assert losses[0] > 1 and min(losses) < 0.25 * losses[0]


def test_while_the_critic_warms_up_alone_nothing_else_moves(small):
    worker, learner, network = worker_and_learner()
    before, counts = values_of(network.trainable), worker.collect(Handover())
    for update in range(2):
        learner.update(worker.gradient, counts, Rates(0.01, 0, 0, 0), update)
    after = values_of(network.trainable)
    assert {n for n in after if (after[n] != before[n]).any()} == {"value/kernel", "value/bias"}


def test_a_large_army_shares_tokens_and_no_marine_is_dropped():
    env = MinigameVectorEnv("DefeatRoaches")
    observation, _ = env.reset(seed=0)
    observation["units"][0, 4:44] = 0
    observation["units"][0, 4:44, :4] = [(MARINE, i // 2, i, 45) for i in range(40)]
    before = entity_features(env.map, tf.nest.map_structure(tf.constant, observation), 8)
    assert before["geometry"][0, 0].numpy().sum() == sum(unit_slots(MAPS["DefeatRoaches"]).values())
    observation["units"][0, 43, 3] = 1  # The easternmost marine is hurt.
    after = entity_features(env.map, tf.nest.map_structure(tf.constant, observation), 8)
    assert (before["tokens"][0, -1] != after["tokens"][0, -1]).numpy().any()


def test_scores_are_of_each_behaviours_last_100_episodes():
    metrics, counts = Metrics(), Counts([], 10, 4, 0, 0, *[Moments()] * 4, {})
    assert metrics.score("a2c") is None
    own = [Episode(0, game, "a2c", game) for game in reversed(range(150))]
    metrics.add_update(counts._replace(episodes=own))
    metrics.add_update(counts._replace(episodes=[Episode(0, 0, "script", 7)]))
    assert (metrics.score("a2c"), metrics.score("script")) == (99.5, 7)
    assert (metrics.episodes, metrics.behaviour_steps) == (151, {"a2c": 12, "script": 8})


def test_the_shards_features_are_the_same_in_a_large_batch_and_a_small_one():
    env = MinigameVectorEnv("CollectMineralShards", 32)
    env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(30):
        observation = env.step(env.action_space.sample())[0]
    large, small = (
        route_features(env.map, {name: tf.constant(part[:n]) for name, part in observation.items()})
        for n in (32, 4)
    )
    assert np.ptp(small["tokens"][..., -11:], axis=1).min() > 0
    np.testing.assert_allclose(large["tokens"][:4], small["tokens"], atol=1e-5)
