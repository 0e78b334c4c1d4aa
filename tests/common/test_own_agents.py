"""Users' agents: the three kinds, what they observe, and what they are told when they go wrong."""

import functools
import json
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import a2c
import enjoy
from common.cli.command import run_command
from common.evaluation.replay import load_replay
from minigames.envs.wrappers import named_observations
from tests.helpers import ROOT


def play(agent, episodes=1, **options):
    return a2c.evaluate(agent, "MoveToBeacon", episodes, **{"step_mul": 160} | options)


def test_each_kind_of_agent_plays_the_same_episodes_beside_ours(capsys):
    shutil.copy(ROOT / "examples" / "own_agent.py", "agents, mine.py")
    Path("old.py").write_text(
        "from pysc2.agents.scripted_agent import CollectMineralShardsFeatureUnits as Old"
    )
    example = ROOT / "examples" / "own_agent.py"
    kinds = f"{example}:Nearest,{example}:FirstShard,old.py:Old,script"
    assert enjoy.command(["--agent", kinds, "--save_replay", "all.replay", "--json"]) == 0
    summaries = json.loads(capsys.readouterr().out)["agents"]
    assert [s["agent"] for s in summaries][:2] == ["Nearest", "FirstShard"]
    assert all(summary["mean"] > 30 for summary in summaries)
    tracks = load_replay(Path("all.replay"))
    assert all((track.units(0) == tracks[0].units(0)).all() for track in tracks)
    assert enjoy.command(["--agent", "agents, mine.py:Nearest", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["scores"] == summaries[0]["scores"]


def test_a_pysc2_agent_scores_the_same_on_both_backends(game):
    agent = "pysc2_evolved.agents.scripted_agent:DefeatRoaches"
    options = dict(episodes=2, screen=48, step_mul=16)
    sim, real = (a2c.evaluate(agent, "DefeatRoaches", backend=b, **options) for b in ("sim", "sc2"))
    assert sim.scores == real.scores and sim.mean > 0


def test_a_plain_agent_has_an_instance_a_game_and_is_reset_for_each_episode():
    resets = []

    class Counting:
        def reset(self):
            resets.append(id(self))
            self.steps = 0

        def act(self, observation):
            assert observation.player.loop == 960 * self.steps and observation["units"].ndim == 2
            self.steps += 1
            return [1, 0, 0]

    assert play(Counting, 64, step_mul=960).agent == "Counting"
    assert (len(resets), len(set(resets))) == (64, 32)


def test_a_plain_agent_reads_the_reward_of_its_last_step():
    class Adding:
        def reset(self):
            self.total = 0

        def act(self, observation):
            self.total += observation.reward
            assert self.total == observation.player.score
            return observation.action("moves", observation.find("beacon")[0])

    assert play(Adding, 33).mean > 5


def test_a_plain_agent_can_make_pysc2s_calls():
    class Calls:
        interface, feature_units = "pysc2", True

        def act(self, observation):
            if not observation.can("Move_screen"):
                return observation.action("select_army")
            return observation.action("Move_screen", observation.find("beacon")[0], queued=0)

    assert play(Calls, screen=48).mean > 5


def test_observations_and_actions_by_name():
    env = named_observations(gymnasium.make("sc2/DefeatRoaches-v0", layers=True))
    observation, _ = env.reset(seed=0)
    assert [len(observation.find(k)) for k in ("Roaches", "enemy", "marine", "own")] == [4, 4, 9, 9]
    roaches, roach = observation.find("roach"), observation.nearest("roach", (0, 0))
    assert roach.health == 145 and observation.layer("player_relative")[roach.y, roach.x] == 4
    assert roaches and not observation.find("zergling") and not roaches[roaches.health < 145]
    assert type(roaches.x) is np.ndarray and [unit.x for unit in roaches] == roaches["x"].tolist()
    assert observation.action("army attacks", roach) == (0, 32 * roach.y + roach.x, 0)
    with pytest.warns(UserWarning, match="off the screen") as caught:
        assert observation.action("box", (1.9, 2), (99, -1)) == (4, 65, 31)
    assert caught[0].filename == __file__
    assert observation.nearest("zergling", roach) is None and observation.player.army == 9
    assert observation.last_order.base == -1
    for name, place, cause in (
        ("attacks", roach, "army attacks xy0; selection attacks"),
        ("box", roach, "takes 2 place"),
        ("army attacks", roaches, "not a list of 4 units"),
        ("army attacks", (np.nan, 1), "A place is"),
        ("army attacks", 5, "A place is"),
    ):
        with pytest.raises(a2c.UserError, match=cause):
            observation.action(name, place)
    for owner, listed in ((roach, "health"), (roaches, "health"), (observation.player, "army")):
        with pytest.raises(AttributeError, match=f"no 'hp'. It has: .*{listed}"):
            owner.hp  # noqa: B018


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (None, "returned None. Does every path"),
        ((0, 3.5, 0), r"returned \(0, 3.5, 0\). An action is 3 whole numbers"),
        ((9, 0, 0), r"returned \(9, 0, 0\).*below \[2, 1024, 1024\]"),
        ("left", "returned 'left'"),
        ((0, 12, 20), r"returned \(0, 12, 20\), which looks like \(base, x, y\)"),
    ],
)
def test_a_bad_action_is_shown_with_its_agent_episode_and_step(action, cause):
    def late(observation):
        return action if observation.player.loop >= 320 else (1, 0, 0)

    with pytest.raises(a2c.UserError, match=cause) as caught:
        play(late)
    (note,) = caught.value.__notes__
    assert "late, in episode 0" in note and f"step {4 if action == (0, 12, 20) else 2}" in note


def test_random_and_doubled_targets_are_not_taken_for_coordinates():
    rng = np.random.default_rng(0)
    for act in (lambda _: rng.integers([2, 1024, 1024]), lambda _: (0, 7, 7), lambda _: (0, 7, 0)):
        assert len(play(act).scores) == 1


def test_a_target_off_the_screen_is_reported_once(caplog):
    play(lambda observation: observation.action("moves", (60, 70)), 2)
    assert caplog.text.count("(60, 70) became (31, 31)") == 1


def test_an_agents_annotations_may_name_types_that_are_not_imported():
    class Typed:
        def __init__(self, helper: Missing = None):  # noqa: F821
            pass

        def act(self, observation):
            return observation.action("no-op")

    assert a2c.evaluate(Typed, "MoveToBeacon", 1).mean == 0


def test_a_constructors_parameter_is_asked_for_and_named():
    class Aiming:
        def __init__(self, target):
            self.target = target

        def act(self, observation):
            return 0, self.target, 0

    with pytest.raises(a2c.UserError, match=r"Aiming is made with no arguments.*'target'"):
        play(Aiming)
    assert play(functools.partial(Aiming, target=500)).agent == "Aiming(target=500)"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return helper.pick(seen)", ["line 4, in act", "line 2, in pick", "no 'hp'", "step 0"]),
        ("return seen.action('jump')", ["line 4, in act", "Error: No one base action"]),
        ("return (", ["line 4", "SyntaxError"]),
    ],
)
def test_a_command_shows_only_the_users_own_frames(body, words, monkeypatch):
    Path("mine.py").write_text(f"import helper\nclass Mine:\n def act(self, seen):\n  {body}\n")
    Path("helper.py").write_text("def pick(seen):\n return seen.units[0].hp\n")
    monkeypatch.setattr("common.cli.command._prepare_process", lambda: None)
    monkeypatch.setattr("sys.argv", ["enjoy.py", "--agent", "mine.py:Mine", "--episodes", "1"])
    with pytest.raises(SystemExit) as caught:
        run_command(enjoy.command)
    shown = caught.value.code
    assert all(word in shown for word in words) and str(ROOT) not in shown, shown
