"""Users' teachers, networks, losses, wrappers and callbacks, and that no stored file runs them."""

import functools
import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import a2c
import enjoy
import train
from a2c.acting.wrapper import RewardWrapper
from a2c.algorithms.a2c import A2C
from a2c.compare import compare
from a2c.framework import keras, tf
from a2c.networks.base import build_network
from a2c.networks.weights import load_network, values_of
from common.config.user_code import name_of
from common.runs.checkpoint import load_checkpoint
from common.runs.folder import RunFolder
from common.runs.metrics_log import read_rows
from examples import own_research
from minigames.envs.vector import MinigameVectorEnv
from tests.helpers import (
    ROOT,
    TINY,
    assert_refused,
    final_weights,
    flags,
    run,
    run_json,
    same_arrays,
    tiny,
)
from tests.networks import Small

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
        (train, "--resume", "--run_dir", "run", "--timesteps", "300"),
        (train, "--config", "run/settings.toml"),
        (train, "--init_from", "run"),
        (enjoy, "--run_dir", "run", "--json"),
        (enjoy, "--run_dir", "run/best.npz", "--export", "model"),
    ):
        with pytest.raises(a2c.UserError, match=r"--policy mine\.py:Tiny"):
            program.command(arguments)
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
        ("--wrapper=mine.py:Teacher", "not a Gymnasium wrapper"),
        ("--recipe=mine.py:Teacher", "not a subclass"),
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
    shaping = RewardWrapper(name_of(wrapper), env)
    shaping.begin(np.ones(2, bool), env.reset(seed=0)[0])
    for reward in rewards:
        step = env.step(waits)
        assert shaping.rewards(waits, step).tolist() == [reward, reward]
        shaping.begin(step[2], step[0])


def test_scores_stay_the_maps_own(small):
    seen = []
    result = a2c.train(a2c.Settings(**TINY, wrapper=Doubled), callback=seen.append)
    assert result.score < 12 and seen[-1].script_score < 12  # With the wrapper, each is over 12.
    assert {"value_loss", "imitation_loss"} <= seen[-1].losses.keys()
    assert seen[-1].network.reward_scale[0] > 1


def misbehaving(change):
    class Wrapper(gymnasium.Wrapper):
        def step(self, action):
            return change(self.env, action)

    return Wrapper


def in_place(env, action):
    observation, *rest = env.step(action)
    observation["player"][1] += 1
    return observation, *rest


def replaced(env, action):
    observation, *rest = env.step(action)
    observation["player"] = observation["player"] + 1
    return observation, *rest


def other_action(env, action):
    action[1] += 1
    return env.step(action)


def ending(env, action):
    observation, reward, _, *rest = env.step(action)
    return observation, reward, True, *rest


class WarmsUp(gymnasium.Wrapper):
    def reset(self, **options):
        super().reset(**options)
        return self.env.step([1, 0, 0])[0], {}


@pytest.mark.parametrize(
    ("wrapper", "cause"),
    [
        (gymnasium.wrappers.FlattenObservation, "changes observations"),
        (misbehaving(in_place), "changes observations"),
        (misbehaving(replaced), "changes observations"),
        (misbehaving(other_action), "changes actions"),
        (misbehaving(ending), "when episodes end"),
        (functools.partial(gymnasium.wrappers.TimeLimit, max_episode_steps=5), "when episodes end"),
        (misbehaving(lambda env, action: (env.step(action), env.step(action))[1]), "calls step"),
        (WarmsUp, "calls step"),
        (lambda env: gymnasium.wrappers.TransformReward(env, lambda _: None), "finite reward"),
    ],
)
def test_a_wrapper_that_changes_more_than_rewards_is_refused_before_a_folder_is_made(
    wrapper, cause
):
    with pytest.raises(a2c.UserError, match=cause):
        a2c.train(a2c.Settings(**TINY, wrapper=wrapper))
    assert not Path("runs").exists()


class Remembering:
    count = 0

    def state(self):
        return {"count": self.count, "grows": np.zeros(self.count)}

    def restore(self, state):
        self.count = state["count"]


class Bonus(Remembering, gymnasium.Wrapper):
    def step(self, action):
        observation, reward, ended, crashed, info = super().step(action)
        self.count += 1
        return observation, reward + self.count % 5, ended, crashed, info | {"log": {"bonus": 3}}


class Sweeping(Remembering):
    def act(self, observation):
        self.count += 1
        return observation.action("moves", (self.count % 32, 5))


def test_what_users_parts_remember_is_resumed_and_what_they_log_is_kept(small):
    def log(progress):
        if progress.phase == "training":  # A callback is called during validation too.
            progress.log(updates_seen=progress.updates)

    parts = dict(script=Sweeping, wrapper=Bonus, algo=own_research.VTrace)
    a2c.train(a2c.Settings(**TINY | parts), "unbroken")
    a2c.train(a2c.Settings(**TINY | parts), "broken", callback=lambda p: p.updates == 2)
    folder = RunFolder(a2c.resume("broken", callback=log, **parts).run_dir)
    assert same_arrays(final_weights("unbroken"), final_weights("broken"))
    rows = read_rows(folder.metrics)
    assert {row["bonus"] for row in rows} == {3} and rows[0]["vtrace_loss"]
    assert (rows[0]["updates_seen"], rows[-1]["updates_seen"]) == (None, 8)
    (events,) = folder.tensorboard.iterdir()
    assert all(f"own/{name}".encode() in events.read_bytes() for name in ("bonus", "vtrace_loss"))
    for name, cause in (("kl", "already a metric"), ("=1+1", "is a word")):
        with pytest.raises(a2c.UserError, match=cause):
            a2c.train(a2c.Settings(**TINY), callback=lambda p, name=name: p.log(**{name: 1}))


class InOrder(A2C):
    needs_trajectories = True

    def loss(self, heads, steps, weights):
        loss, sums = super().loss(heads, steps, weights)
        values, following, ended = map(self.by_time, (steps.values, steps.next_values, steps.ended))
        gap = abs(following[:-1] - values[1:] * (1 - ended[:-1]))
        return loss, sums | {"gap_loss": gap, "endings": steps.ended, "size": abs(steps.values)}


def test_a_loss_can_see_each_games_steps_in_order(small):
    seen = []
    a2c.train(a2c.Settings(**TINY | dict(algo=InOrder, nsteps=18)), callback=seen.append)
    losses = seen[-1].losses
    assert losses["gap_loss"] == 0 and losses["size"] > 0 and losses["endings"] == 2 / 18


def test_a_loss_that_is_patched_counts_and_is_gone_afterwards(small, monkeypatch):
    def weights(name):
        a2c.train(a2c.Settings(**TINY), name)
        return final_weights(name)

    before = weights("before")
    with monkeypatch.context() as patch:
        patch.setattr(A2C, "policy_loss", lambda self, now, then, advantages: advantages * now)
        assert not same_arrays(weights("patched"), before)
    assert same_arrays(weights("after"), before)


def with_layer(make, add=True):
    class Network(Small):
        def __init__(self, settings):
            super().__init__(settings)
            self.own = self.add("own", make()) if add else make()

        def encode(self, features):
            summary = super().encode(features)[1]
            twice = isinstance(self.own, keras.layers.MultiHeadAttention)
            return None, tf.reshape(self.own(*[summary[:, None]] * (1 + twice)), [-1, 64])

    return Network


def two_layers():
    return keras.Sequential([keras.layers.Dense(64, trainable=False), keras.layers.Dense(64)])


@pytest.mark.parametrize(
    ("make", "weights", "frozen"),
    [(two_layers, 4, 2), (lambda: keras.layers.MultiHeadAttention(2, 4), 8, 0)],
)
def test_every_weight_of_a_layer_with_parts_is_seeded_and_saved(make, weights, frozen):
    settings, network = a2c.Settings(**TINY, policy=(policy := with_layer(make))), []
    a2c.train(settings, "run", callback=lambda progress: network.append(progress.network))
    loaded = load_network(load_checkpoint(Path("run/best.npz")), policy=policy)
    pairs = list(zip(loaded.own.weights, network[0].own.weights, strict=True))
    assert len(pairs) == weights and all(np.array_equal(*pair) for pair in pairs)
    first, last = RunFolder(Path("run")).checkpoint_at(0), final_weights("run")
    assert same_arrays(values_of(build_network(settings).variables), load_checkpoint(first).weights)
    if frozen:
        start = load_checkpoint(first).weights
        assert sum(np.array_equal(start[n], last[n]) for n in last if "own" in n) == frozen


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        (with_layer(keras.layers.BatchNormalization), "batch normalisation"),
        (with_layer(lambda: keras.Sequential([keras.layers.Dropout(0.5)])), "dropout"),
        (with_layer(lambda: keras.layers.Dense(64, kernel_regularizer="l2")), "regulariser"),
        (with_layer(lambda: keras.layers.Dense(64), add=False), "neither trained nor saved"),
    ],
)
def test_a_layer_that_would_be_lost_or_do_nothing_is_refused(network, cause):
    with pytest.raises(a2c.UserError, match=cause):
        a2c.train(a2c.Settings(**TINY, policy=network))
    assert not Path("runs").exists()


def test_a_teacher_can_make_pysc2s_calls():
    class Calls:
        interface, feature_units, can_label = "pysc2", True, True

        def act(self, observation):
            if not observation.can("Move_screen"):
                return observation.action("select_army")
            return observation.action("Move_screen", observation.find("beacon")[0], queued=0)

    with pytest.raises(a2c.UserError, match="needs --interface pysc2"):
        a2c.train(a2c.Settings(**TINY, script=Calls))
    seen = []
    settings = tiny(script=Calls, interface="pysc2", policy="paper", screen=16)
    a2c.train(settings, callback=seen.append)
    assert seen[-1].script_score > 8
