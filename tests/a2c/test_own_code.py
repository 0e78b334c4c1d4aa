"""Users' agents, teachers, networks, losses and rewards, and that no stored file runs them."""

import json
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import a2c
import enjoy
import train
from a2c.acting.shaping import Shaping
from a2c.compare import compare
from common.config.user_code import name_of
from common.evaluation.replay import load_replay
from common.runs.folder import RunFolder
from minigames.envs.vector import MinigameVectorEnv
from minigames.envs.wrappers import named_observations
from tests.helpers import ROOT, TINY, assert_refused, flags, run, run_json

SPY = "\nwith open('imported', 'a') as spy: spy.write('!')\n"
CODE = dict(script="Teacher", policy="Tiny", algo="CautiousPPO", wrapper="CostOfTime")


def named(*kinds):
    return [f"--{kind}=mine.py:{CODE[kind]}" for kind in kinds or CODE]


@pytest.fixture
def mine():
    Path("mine.py").write_text((ROOT / "examples" / "own_training.py").read_text() + SPY)


def test_a_run_with_all_four_resumes_plays_and_exports_but_only_when_they_are_named(mine):
    done = run("train", *flags(TINY), *named(), "--run_dir", "run")
    assert "--policy=mine.py:Tiny" in done.stdout.partition("Watch it")[2].splitlines()[0], (
        done.stderr
    )
    Path("imported").unlink()
    for program, *arguments in (
        ("train", "--resume", "--run_dir", "run", "--timesteps", 300),
        ("train", "--config", "run/settings.toml"),
        ("train", "--init_from", "run"),
        ("enjoy", "--run_dir", "run", "--json"),
        ("enjoy", "--run_dir", "run/best.npz", "--export", "model"),
    ):
        assert_refused(run(program, *arguments), "--policy mine.py:Tiny")
    assert compare("run").groups
    assert not Path("imported").exists() and not Path("runs").exists()

    Path("mine.py").rename("moved.py")
    again = [flag.replace("mine", "moved") for flag in named()]
    with pytest.raises(a2c.UserError, match=r"--wrapper mine\.py:CostOfTime"):
        train.command(["--resume", "--run_dir", "run", *again[:3]])
    assert train.command(["--resume", "--run_dir", "run", "--timesteps", "288", *again]) == 0
    assert RunFolder(Path("run")).latest().steps == 288
    assert enjoy.command(["--run_dir", "run", "--episodes", "2", again[1]]) == 0
    assert enjoy.command(["--run_dir", "run", "--export", "model", again[1]]) == 0
    assert Path("model/saved_model.pb").exists()


def test_a_series_plan_runs_no_code(mine):
    Path("series").mkdir()
    plan = {
        "maps": ["MoveToBeacon"],
        "settings": {"algo": "mine.py:CautiousPPO"},
        "init_from": None,
    }
    Path("series/series.json").write_text(
        json.dumps({"format": "sc2-a2c series", "format_version": 1} | plan)
    )
    assert_refused(run("train", "--resume", "--run_dir", "series"), "--algo mine.py:CautiousPPO")
    assert not Path("imported").exists()


def test_on_ray_the_workers_need_none_of_the_users_files(mine):
    pytest.importorskip("ray")
    assert run_json("train", *flags(TINY), *named(), "--ray_workers", 1)["steps"] == 216
    assert Path("imported").read_text() == "!"


def test_an_error_in_the_users_code_shows_its_traceback_and_loses_nothing(mine):
    Path("failing.py").write_text(
        "import gymnasium\n"
        "class Fails(gymnasium.RewardWrapper):\n"
        "    steps = 0\n"
        "    def reward(self, reward):\n"
        "        self.steps += 1\n"
        "        return open('no such file') if self.steps > 10 else reward\n"
    )
    arguments = [
        *flags(TINY),
        *named("policy"),
        "--wrapper",
        "failing.py:Fails",
        "--run_dir",
        "run",
    ]
    done = run("train", *arguments)
    assert done.returncode == 1 and 'failing.py", line 6, in reward' in done.stderr
    assert RunFolder(Path("run")).latest().steps == 48


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--policy=nowhere.py:Net", "no file nowhere.py"),
        ("--policy=no_module:Net", "no module no_module"),
        ("--policy=mine.py:Tny", "It has: Teacher, Tiny"),
        ("--policy=mine.py", "FILE.py:Name"),
        ("--policy=mine.py:Teacher", "not a subclass"),
        ("--algo=mine.py:Tiny", "not a subclass"),
        ("--script=mine.py:CostOfTime", "not an agent"),
        ("--script=shards", "It has beacon"),
        ("--wrapper=mine", "FILE.py:Name"),
    ],
)
def test_wrongly_named_code_is_refused_before_a_folder_is_made(mine, flag, cause):
    with pytest.raises(a2c.UserError, match=cause):
        train.command(["--map", "MoveToBeacon", flag])
    assert not Path("runs").exists()


class Doubled(gymnasium.vector.VectorRewardWrapper):
    def rewards(self, rewards):
        return 2 * rewards + 1


class StepsSoFar(gymnasium.Wrapper):
    def reset(self, **options):
        self.steps = 0
        return super().reset(**options)

    def step(self, action):
        observation, _, *rest = super().step(action)
        self.steps += 1
        return observation, self.steps, *rest


@pytest.mark.parametrize(
    ("wrapper", "rewards"), [(Doubled, [1, 1, 1, 1]), (StepsSoFar, [1, 2, 1, 2])]
)
def test_a_wrapper_of_either_kind_shapes_rewards(wrapper, rewards):
    env, waits = MinigameVectorEnv("BuildMarines", 2, step_mul=7200), np.zeros((2, 3), int)
    shaping = Shaping(name_of(wrapper), env)
    shaping.begin(np.ones(2, bool), env.reset(seed=0)[0])
    for reward in rewards:
        step = env.step(waits)
        assert shaping.rewards(waits, step).tolist() == [reward, reward]
        shaping.begin(step[2], step[0], ended=True)


def test_scores_stay_the_maps_own_and_a_wrapper_of_observations_is_refused(small):
    seen = []
    result = a2c.train(a2c.Settings(**TINY, wrapper=Doubled), callback=seen.append)
    assert result.score < 12 and seen[-1].script_score < 12  # With the wrapper, each is over 12.
    assert {"value_loss", "imitation_loss"} <= seen[-1].losses.keys()
    assert seen[-1].network.reward_scale[0] > 1
    with pytest.raises(a2c.UserError, match="changes observations"):
        a2c.train(a2c.Settings(**TINY, wrapper=gymnasium.wrappers.FlattenObservation))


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
    agent, options = (
        "pysc2_evolved.agents.scripted_agent:DefeatRoaches",
        dict(episodes=2, screen=48, step_mul=16),
    )
    sim, real = (a2c.evaluate(agent, "DefeatRoaches", backend=b, **options) for b in ("sim", "sc2"))
    assert sim.scores == real.scores and sim.mean > 0


def test_a_plain_agent_has_an_instance_a_game_and_is_reset_for_each_episode():
    class Counting:
        resets = []  # noqa: RUF012

        def reset(self):
            self.resets.append(id(self))
            self.steps = 0

        def act(self, observation):
            assert observation.player.loop == 960 * self.steps and observation["units"].ndim == 2
            self.steps += 1
            return [1, 0, 0]

    assert a2c.evaluate(Counting, "MoveToBeacon", 64, step_mul=960).agent == "Counting"
    assert (len(Counting.resets), len(set(Counting.resets))) == (64, 32)
    with pytest.raises(a2c.UserError, match="must be integers"):
        a2c.evaluate(lambda observation: None, "MoveToBeacon", 1)


def test_a_plain_agent_and_teacher_can_make_pysc2s_calls():
    class Calls:
        interface, feature_units, can_label = "pysc2", True, True

        def act(self, observation):
            if not observation.can("Move_screen"):
                return observation.action("select_army")
            return observation.action("Move_screen", observation.find("beacon")[0], queued=0)

    assert a2c.evaluate(Calls, "MoveToBeacon", 2, screen=48).mean > 20
    with pytest.raises(a2c.UserError, match="needs --interface pysc2"):
        a2c.train(a2c.Settings(**TINY, script=Calls))
    seen = []
    a2c.train(a2c.Settings(**TINY, script=Calls, interface="pysc2"), callback=seen.append)
    assert seen[-1].script_score > 8


def test_observations_and_actions_by_name():
    env = named_observations(gymnasium.make("sc2/DefeatRoaches-v0", layers=True))
    observation, _ = env.reset(seed=0)
    assert [len(observation.find(k)) for k in ("Roaches", "enemy", "marine", "own")] == [4, 4, 9, 9]
    roach = observation.nearest("roach", (0, 0))
    assert roach.health == 145 and observation.layer("player_relative")[roach.y, roach.x] == 4
    assert observation.action("army attacks", roach) == (0, 32 * roach.y + roach.x, 0)
    assert observation.action("box", (1.9, 2), (99, -1)) == (4, 65, 31)
    assert observation.nearest("zergling", roach) is None and observation.player.army == 9
    assert observation.last_order.base == -1
    for name, cause in (
        ("attacks", "army attacks xy0; selection attacks"),
        ("box", "takes 2 place"),
    ):
        with pytest.raises(a2c.UserError, match=cause):
            observation.action(name, roach)
