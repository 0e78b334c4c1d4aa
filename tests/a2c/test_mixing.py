"""Who acts and who labels under each scheme, and how the script's part fades."""

import numpy as np
import pytest

import a2c
from a2c.acting.runner import Runner
from a2c.mixing.handover import Handover
from a2c.mixing.schemes import Scheme
from a2c.mixing.teachers import build_teacher
from a2c.networks.base import build_network
from a2c.training.schedule import Schedule
from common.config.settings import Settings
from common.runs.budget import Origin
from common.runs.metrics import Metrics
from common.runs.metrics_log import read_rows
from examples.own_research import TakingTurns
from minigames.envs.vector import MinigameVectorEnv
from tests.helpers import TINY, final_weights, same_arrays


def runner_for(**changes):
    settings = Settings(**TINY | {"nsteps": 12} | changes)
    runner = Runner(settings, build_network(settings), np.arange(settings.games))
    runner.start({})
    return runner


@pytest.mark.parametrize(
    ("mixing", "script_steps", "labels", "behaviours"),
    [
        ("games", [12, 12, 0, 0, 0, 0], 72, ["script"] * 2 + ["a2c"] * 4),
        ("labels", [0] * 6, 72, ["a2c"] * 6),
        ("jump-start", [6] * 6, 36, ["shared"] * 6),
        ("none", [0] * 6, 0, ["a2c"] * 6),
        (TakingTurns, [10] * 6, 72, ["shared"] * 6),
    ],
)
def test_who_acts_who_labels_and_whose_episode_it_is(
    small, mixing, script_steps, labels, behaviours
):
    rollout, counts = runner_for(mixing=mixing).run(Handover(0.5, labels=True))
    steps, scripted = rollout.steps, rollout.steps.script_mask > 0
    assert scripted.sum(0).tolist() == script_steps and counts.script_steps == sum(script_steps)
    assert (steps.policy_mask + steps.script_mask == 1).all() and steps.label_mask.sum() == labels
    assert [episode.behaviour for episode in counts.episodes] == behaviours
    assert (steps.labels[scripted] == steps.actions[scripted]).all()
    assert (steps.labels_used[scripted] == steps.used[scripted]).all()
    assert not steps.labels_used[0].any()  # The first step only selects.
    assert (steps.labels[~scripted, 1] != steps.actions[~scripted, 1]).mean() > 0.9


def test_under_steps_the_script_takes_its_share_of_each_game(small):
    runner = runner_for(mixing="steps", step_mul=8, nsteps=240)
    for share in (0.8, 0.2, 0):
        rollout, counts = runner.run(Handover(share, labels=True))
        assert rollout.steps.script_mask.mean(0) == pytest.approx([share] * 6, abs=0.1)
        assert {e.behaviour for e in counts.episodes} == {"shared" if share else "a2c"}


def test_a_scripted_game_changes_hands_only_between_episodes_and_some_games_are_labelled(small):
    runner = runner_for(nsteps=8, label_share=0.34)
    rollouts = [runner.run(Handover(share, labels=True))[0] for share in (1, 0.25)]
    scripted = np.concatenate([rollout.steps.script_mask for rollout in rollouts])
    assert scripted.sum(1).tolist() == [2] * 12 + [1] * 4
    assert rollouts[1].steps.label_mask[-1].tolist() == [1, 0, 0, 0, 1, 1]


def test_a_scripted_step_keeps_the_policys_log_probability_of_the_scripts_action(small):
    runner = runner_for()
    rollout, _ = runner.run(Handover(1))
    first = {name: part[1] for name, part in rollout.features.items()}
    heads, _ = runner.policy._network.unroll(first, rollout.memory, rollout.starts[:1])
    expected = heads.log_prob(rollout.steps.actions[1], rollout.steps.used[1])
    np.testing.assert_allclose(rollout.steps.log_probs[1], expected, atol=1e-4)
    assert (rollout.steps.log_probs[1, :2] < -3).all()


@pytest.mark.parametrize("screen", [32, 48])
def test_in_the_pysc2_interface_the_planner_learns_of_the_calls_that_were_really_made(screen):
    """One planner plays. Another only labels, and has to end each step knowing the same orders."""
    settings, everyone = Settings(), np.ones(4, bool)
    env = MinigameVectorEnv(settings.spec, 4, interface="pysc2", screen=screen)
    env.reset(seed=0)
    player, labeller = build_teacher(settings, env), build_teacher(settings, env)
    player.begin(everyone, everyone)
    env.episode_seeds += 1  # The labeller's search differs, and so do its routes.
    labeller.begin(everyone, everyone)
    disagreements = same_orders = 0
    for _ in range(100):
        actions = player.act(None, everyone)
        disagreements += (labeller.act(None, everyone) != actions).any(1).sum()
        calls, used = env.controller.decide(actions)
        player.follow(calls, everyone)
        labeller.follow(calls, ~everyone)
        env.step_calls(calls, used)
        ours, theirs = (t._interpreter._controller for t in (player, labeller))
        assert (ours.last_orders["age"] == theirs.last_orders["age"]).all()
        ends = (np.sort(c.marines["x0"] + 32 * c.marines["y0"], 1) for c in (ours, theirs))
        same_orders += np.isclose(*ends).all(1).sum()
    assert disagreements > 20 and same_orders > (380 if screen == 32 else 300)


def test_the_script_hands_over_as_the_learner_catches_up_or_progress_runs_on():
    def handover(progress, learner, **changes):
        metrics = Metrics(
            behaviour_steps={"a2c": int(1000 * progress)},
            windows={"a2c": [learner], "script": [200]},
        )
        settings = Settings(timesteps=1000, handover=0.8, **changes)
        return Schedule(settings, Origin()).at(metrics)[1]

    shares = [handover(0.1, score).share for score in (100, 198, 201)]
    assert shares == pytest.approx([0.75, 1 / 6, 0])
    assert [handover(progress, 100).share for progress in (0, 0.2, 0.4, 0.9)] == [1, 0.5, 0, 0]
    assert [handover(progress, 100).labels for progress in (0, 0.79, 0.8)] == [True, True, False]
    assert handover(0.9, 200, kept_scripts=1).labels and not handover(0, 0, mixing="none").labels


@pytest.mark.parametrize(
    "changes",
    [dict(mixing="steps", map="CollectMineralShards"), dict(mixing="jump-start")],
    ids=["steps", "jump-start"],
)
def test_a_scheme_resumes_exactly_and_shared_episodes_count_in_no_score(small, changes):
    settings = Settings(**TINY | {"timesteps": 288, "handover": 0.5} | changes)
    a2c.train(settings, "unbroken")
    a2c.train(settings, "broken", callback=lambda progress: progress.updates == 2)
    rows = read_rows(a2c.resume("broken").run_dir / "metrics.csv")
    assert same_arrays(final_weights("unbroken"), final_weights("broken"))
    assert (rows[1]["shared_episodes"], rows[1]["a2c_score"]) == (6, None)
    assert rows[-1]["episodes"] == 24 and rows[-1]["a2c_episodes"] >= 12


def test_a_scheme_plays_the_real_games_backend(small, game):
    changes = dict(backend="sc2", mixing="steps", num_agents=1, num_scripts=1, timesteps=48)
    result = a2c.train(Settings(**TINY | changes | dict(validations=1, validation_episodes=1)))
    assert 0 < result.script_steps < 24 and result.evaluation["backend"] == "sc2"


class Forgetful:
    def act(self, observation):
        return observation.action("no-op")


class Late(Scheme):
    def script_acts(self, games):
        return games.steps == 3


class Wrong(Scheme):
    def script_acts(self, games):
        return games.uniforms


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (dict(mixing="labels", script=Forgetful), "can_label"),
        (dict(mixing=Late, script=Forgetful), "can_label"),
        (dict(mixing=Wrong), "True or False"),
        (dict(mixing=Forgetful), "not a subclass"),
        (dict(mixing="labels", num_scripts=0), "no teacher"),
        (dict(mixing="none", script=Forgetful), "no use for a script"),
    ],
)
def test_a_scheme_and_a_teacher_that_do_not_fit_are_refused(small, changes, cause):
    with pytest.raises(a2c.UserError, match=cause):
        a2c.train(Settings(**TINY | changes))
