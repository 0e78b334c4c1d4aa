"""The runner and the update, without the loop round them."""

import contextlib

import numpy as np
import pytest

from a2c.acting.pool import ThreadPool
from a2c.acting.runner import Runner
from a2c.networks.base import build_network
from a2c.networks.units import UnitsNetwork
from a2c.networks.weights import values_of
from a2c.training import schedule
from a2c.training.learner import Learner
from common.config.settings import Settings
from common.runs.metrics import Episode, Metrics
from minigames.spec.maps import MAPS
from tests.helpers import TINY, same_arrays


def runner_for(quota, **changes):
    settings = Settings(**TINY | changes)
    runner = Runner(settings, build_network(settings), np.arange(settings.games))
    runner.start({}, quota)
    return runner


@pytest.mark.parametrize(("step_mul", "length"), [(1920, 1), (960, 2), (700, 3), (480, 4)])
def test_each_episode_is_counted_once_and_trained_on_apart(step_mul, length):
    runner = runner_for(
        2, map="CollectMineralShards", step_mul=step_mul, gamma=1, gae_lambda=1, nsteps=12
    )
    rollout, tally = runner.run(2)
    assert sorted((e.step, e.game) for e in tally.episodes) == [
        (t, game) for t in range(length - 1, 12, length) for game in range(6)
    ]
    assert (rollout.starts == (np.arange(12) % length == 0)[:, None]).all()
    assert [e.scripted for e in tally.episodes[:6]] == [True, True, False, False, False, False]
    # Undiscounted, a first step's target is its episode's score, but pysc2 never pays that step.
    assert rollout.steps.returns[::length].ravel().tolist() == [
        e.score * (length > 1) for e in tally.episodes
    ]


def test_an_unfinished_episode_bootstraps_from_the_next_observations_value():
    runner = runner_for(0, step_mul=1, gamma=0.5, nsteps=1)
    runner.policy._network.reward_scale.assign([3.0, 1.0])
    rollout, _ = runner.run(0)
    expected = 0.5 * runner.policy.values(runner.observation)
    assert expected.min() > 1
    np.testing.assert_allclose(rollout.steps.returns[0], expected)


def test_a_game_changes_behaviour_only_between_episodes():
    runner = runner_for(2, nsteps=16)
    rollout, tally = runner.run(1)
    assert rollout.steps.taught.sum(1).tolist() == [2] * 12 + [1] * 4
    assert (rollout.steps.own + rollout.steps.taught == 1).all()
    assert (tally.sums["steps"], tally.sums["script_steps"]) == (96, 28)


def test_staggering_spreads_the_games_out_and_counts_no_cut_episode():
    runner = runner_for(0, stagger=1, nsteps=1, gamma=1, gae_lambda=1)
    results = [runner.run(0) for _ in range(26)]
    starts = np.concatenate([rollout.starts for rollout, _ in results])
    ends = [(t, e.game) for t, (_, tally) in enumerate(results) for e in tally.episodes]
    assert len({np.flatnonzero(game)[1] for game in starts.T}) >= 5
    assert len(ends) >= 6 and all(t >= 11 and starts[t - 11, game] for t, game in ends)
    assert sum(tally.sums["own"] for _, tally in results) == 6 * 26


def test_the_update_is_the_same_however_the_games_are_shared_out(monkeypatch):
    monkeypatch.setattr(UnitsNetwork, "use_xla", False)  # Compiling would take most of the time.
    results = []
    for threads in (1, 4):
        settings = Settings(
            **TINY | {"threads": threads, "map": "CollectMineralShards", "nsteps": 14}
        )
        with contextlib.closing(
            ThreadPool(settings, Learner(settings, build_network(settings)))
        ) as pool:
            pool.start({}, 2, 0)
            results.append((pool.collect(2), pool.state()))
    (one, one_state), (four, four_state) = results
    np.testing.assert_allclose(
        one.gradient, four.gradient, rtol=1e-3, atol=1e-4 * abs(one.gradient).max()
    )
    assert sorted(one.episodes) == sorted(four.episodes) and same_arrays(one_state, four_state)


@pytest.mark.parametrize("policy", ["units", "fullyconv"])
@pytest.mark.parametrize("name", MAPS)
def test_both_policies_take_an_update_on_every_map(name, policy):
    settings = Settings(**TINY | {"map": name, "policy": policy, "step_mul": 8, "nsteps": 3})
    network = build_network(settings)
    network.use_xla = False  # Here compiling would take far longer than running.
    learner, runner = Learner(settings, network), Runner(settings, network, np.arange(6))
    runner.start({}, 2)
    before, (rollout, tally) = values_of(network.trainable), runner.run(2)
    gradient, sums = learner.gradient(rollout)
    learner.apply(gradient, sums | tally.sums, 0.01)
    after = values_of(network.trainable)
    assert all(np.isfinite(after[key]).all() for key in after) and not same_arrays(before, after)
    assert sums["imitation_loss"] / tally.sums["taught"] < 30  # It can express the script's moves.


def test_the_script_hands_over_as_the_learner_catches_up_or_time_runs_out():
    settings = Settings(num_scripts=32, handover=0.4)

    def quota(fraction, learner, **changes):
        metrics = Metrics(windows={"a2c": [learner], "script": [200]})
        return schedule.script_quota(Settings(**vars(settings) | changes), fraction, metrics)

    assert [quota(0.1, score) for score in (100, 198, 200)] == [32, 11, 0]
    assert [quota(fraction, 100) for fraction in (0, 0.2, 0.31, 0.4)] == [32, 32, 15, 0]
    assert quota(0.9, 200, num_agents=0) == 32
    assert [quota(0.9, 200, kept_scripts=kept) for kept in (8, 99)] == [8, 32]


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
