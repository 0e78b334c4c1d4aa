"""The runner and the update, without the loop round them."""

import contextlib

import numpy as np
import pytest

from a2c.acting.pool import ThreadPool
from a2c.acting.rollout import Minibatch
from a2c.acting.runner import Runner
from a2c.acting.worker import Worker
from a2c.algorithms.catalogue import build_algorithm
from a2c.algorithms.losses import Coefficients
from a2c.framework import tf
from a2c.networks.base import build_network
from a2c.networks.features.entities import entity_features, unit_slots
from a2c.networks.features.routes import route_features
from a2c.networks.weights import values_of
from a2c.training import schedule
from a2c.training.gradients import GradientFunction
from a2c.training.learner import Learner
from a2c.training.schedule import Rates, Stage, Teaching
from common.config.settings import Settings
from common.runs.metrics import Episode, Metrics
from minigames.envs.vector import MinigameVectorEnv
from minigames.spec.maps import MAPS
from minigames.units import MARINE
from tests.helpers import TINY, same_arrays


def runner_for(quota, **changes):
    settings = Settings(**TINY | changes)
    runner = Runner(settings, build_network(settings), np.arange(settings.games))
    runner.start({}, quota)
    return runner


@pytest.mark.parametrize(("step_mul", "length"), [(1920, 1), (960, 2), (700, 3), (480, 4)])
def test_each_episode_is_counted_once_and_trained_on_apart(small, step_mul, length):
    runner = runner_for(
        2, map="CollectMineralShards", step_mul=step_mul, gamma=1, gae_lambda=1, nsteps=12
    )
    rollout, tally = runner.run(Teaching(2))
    assert sorted((e.step, e.game) for e in tally.episodes) == [
        (t, game) for t in range(length - 1, 12, length) for game in range(6)
    ]
    assert (rollout.starts == (np.arange(12) % length == 0)[:, None]).all()
    assert [e.scripted for e in tally.episodes[:6]] == [True, True, False, False, False, False]
    # Undiscounted, a first step's target is its episode's score, but pysc2 never pays that step.
    assert rollout.steps.returns[::length].ravel().tolist() == [
        e.score * (length > 1) for e in tally.episodes
    ]


def test_an_unfinished_episode_bootstraps_from_the_next_observations_value(small):
    runner = runner_for(0, step_mul=1, gamma=0.5, nsteps=1)
    runner.policy._network.reward_scale.assign([3.0, 1.0])
    rollout, _ = runner.run(Teaching(0))
    expected = 0.5 * runner.policy.values(runner.observation)[:, 0]
    assert expected.min() > 1
    np.testing.assert_allclose(rollout.steps.returns[0], expected)


def test_a_game_changes_behaviour_only_between_episodes(small):
    runner = runner_for(2, nsteps=16)
    rollout, tally = runner.run(Teaching(1))
    assert rollout.steps.script_mask.sum(1).tolist() == [2] * 12 + [1] * 4
    assert (rollout.steps.policy_mask + rollout.steps.script_mask == 1).all()
    assert (tally.sums["steps"], tally.sums["script_steps"]) == (96, 28)


def test_staggering_spreads_the_games_out_and_counts_no_cut_episode(small):
    runner = runner_for(0, stagger=1, nsteps=1, gamma=1, gae_lambda=1)
    results = [runner.run(Teaching(0)) for _ in range(26)]
    starts = np.concatenate([rollout.starts for rollout, _ in results])
    ends = [(t, e.game) for t, (_, tally) in enumerate(results) for e in tally.episodes]
    assert len({np.flatnonzero(game)[1] for game in starts.T}) >= 5
    assert len(ends) >= 6 and all(t >= 11 and starts[t - 11, game] for t, game in ends)
    assert sum(tally.sums["policy_steps"] for _, tally in results) == 6 * 26


def test_the_script_labels_the_policys_games_without_playing_them(small):
    rollout, _ = runner_for(2).run(Teaching(2, labels=True))
    steps = rollout.steps
    assert (steps.labels[:, :2] == steps.actions[:, :2]).all()
    assert (steps.labels_used[:, :2] == steps.used[:, :2]).all() and steps.used[1:, :2, 0].all()
    assert (steps.labels[:, 2:, 1] != steps.actions[:, 2:, 1]).mean() > 0.9
    assert not steps.labels_used[0].any()  # The first step only selects.


@pytest.mark.parametrize("minibatch", [Minibatch(), Minibatch(1, 3, seed=5)])
def test_a_gradient_is_the_same_however_the_games_are_shared_out(small, monkeypatch, minibatch):
    monkeypatch.setattr("a2c.acting.pool.usable_cores", lambda: 4)
    results = []
    for threads in (1, 4):
        settings = Settings(**TINY | dict(threads=threads, nsteps=50, algo="ppo"))
        with contextlib.closing(ThreadPool(settings, build_network(settings))) as pool:
            pool.start({}, 2, 0)
            episodes, _ = pool.collect(Teaching(2, labels=True))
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


def worker_and_learner(**changes):
    settings = Settings(**TINY | dict(algo="a2c", lr=3e-3) | changes)
    network = build_network(settings)
    network.use_xla = False  # Here compiling would take far longer than running.
    gradient = GradientFunction(network, build_algorithm(settings))
    worker = Worker(settings, gradient, np.arange(settings.games))
    worker.runner.start({}, 2)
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
    _, counts = worker.collect(Teaching(2))
    losses = [
        learner.update(worker.gradient, counts, Rates(0.01, 0, 1, 0), 0)["imitation_loss"] / 6
        for _ in range(60)
    ]
    assert losses[0] > 1 and min(losses) < 0.25 * losses[0]


def test_while_the_critic_warms_up_alone_nothing_else_moves(small):
    worker, learner, network = worker_and_learner()
    before, (_, counts) = values_of(network.trainable), worker.collect(Teaching(0))
    learner.update(worker.gradient, counts, Rates(0.01, 0, 0, 0), 0)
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


def test_the_script_hands_over_as_the_learner_catches_up_or_time_runs_out():
    def teaching(fraction, learner, **changes):
        metrics = Metrics(windows={"a2c": [learner], "script": [200]})
        settings = Settings(num_scripts=32, handover=0.8, **changes)
        return schedule.teaching(settings, Stage(), fraction, metrics)

    assert [teaching(0.1, score).quota for score in (100, 198, 200)] == [32, 11, 0]
    assert [teaching(fraction, 100).quota for fraction in (0, 0.2, 0.31, 0.4)] == [32, 32, 15, 0]
    assert [teaching(fraction, 100).labels for fraction in (0, 0.79, 0.8)] == [True, True, False]
    assert teaching(0.9, 200, num_agents=0).quota == 32
    assert [teaching(0.9, 200, kept_scripts=kept) for kept in (8, 99)] == [(8, True), (32, True)]


def test_imitation_anneals_to_nothing_and_the_critic_goes_first():
    settings = Settings(handover=0.5, imitation_weight=16, critic_warmup=3, lr=0.01)
    rates = [schedule.rates(settings, Stage(), f, n) for f, n in ((0, 2), (0.25, 99), (0.5, 199))]
    assert [(r.policy, r.imitation) for r in rates] == [(0, 16), (1, 1), (1, 0)]
    assert [r.learning for r in rates] == pytest.approx(
        [0.003 / (1 + 2 / 300) ** 0.5, 0.0075 / 1.33**0.5, 0.005 / (1 + 199 / 300) ** 0.5]
    )


@pytest.mark.parametrize(
    ("done", "budget", "share", "taught"),
    [(8e6, 3e7, 0.1, False), (1e6, 1.2e6, 1 / 6, False), (1e4, 1e7, 0.995, True)],
)
def test_only_a_short_run_goes_back_up_the_schedule_when_extended(done, budget, share, taught):
    before, after = Settings(timesteps=done), Settings(timesteps=budget)
    metrics = Metrics(updates=880, behaviour_steps={"a2c": int(done), "script": 0})
    stage = schedule.resumed_stage(Stage(), before, after, metrics, 0)
    rates = schedule.rates(after, stage, done / budget, 900)
    assert rates.learning == pytest.approx(share * after.lr / 2, rel=0.01)
    assert (rates.imitation > 0) == taught


def test_scores_are_of_each_behaviours_last_100_episodes():
    metrics, sums = Metrics(), dict(crashes=0, scripted_games=0, steps=10, script_steps=4)
    assert metrics.score("a2c") is None
    metrics.add_update(sums, [Episode(0, game, False, game) for game in reversed(range(150))])
    metrics.add_update(sums, [Episode(0, 0, True, 7)])
    assert (metrics.score("a2c"), metrics.score("script")) == (99.5, 7)
    assert (metrics.episodes, metrics.behaviour_steps) == (151, {"a2c": 12, "script": 8})


def test_schedules_by_the_clock_run_their_whole_course_after_start_up():
    settings = Settings(minutes=1)
    assert [schedule.fraction_done(settings, 10**9, t, 40) for t in (0, 40, 50, 60)] == [
        0,
        0,
        0.5,
        1,
    ]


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
