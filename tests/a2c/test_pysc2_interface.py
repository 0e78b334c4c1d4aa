"""The pysc2 interface: against pysc2 itself, and under our trainer."""

import contextlib

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

import minigames.sc2  # noqa: F401

# isort: split
from pysc2_evolved.env import sc2_env
from pysc2_evolved.lib import actions, features

import a2c
from a2c.mixing.teachers import build_teacher
from a2c.pysc2_agent import TrainedAgent
from common.evaluation.random_agent import RandomCalls
from minigames.envs.vector import MinigameVectorEnv
from minigames.records import FEATURE_UNIT
from minigames.sc2.client.game import interface_format
from minigames.spec import functions as fn
from minigames.spec import interfaces
from minigames.spec.arguments import ARGUMENTS, READS, SIGNATURES, actions_of, calls_of, to_pysc2
from minigames.spec.maps import MAPS
from tests.helpers import TINY, final_weights, same_arrays

ONE = np.ones(1, bool)
EVERYTHING = dict(interface="pysc2", screen_layers="all", minimap_layers="all", feature_units=True)
SHORT = TINY | dict(interface="pysc2", algo="ppo", minibatches=2, screen=16)


def test_our_tables_are_pysc2s():
    assert tuple(kind.name for kind in actions.TYPES) == ARGUMENTS and len(READS) == len(
        actions.FUNCTIONS
    )
    for function in fn.ALL:
        theirs = actions.FUNCTIONS[function]
        assert (theirs.name, tuple(a.name for a in theirs.args)) == (
            fn.NAMES[function],
            SIGNATURES[function],
        )
    sizes = MinigameVectorEnv(interface="pysc2").limits[4:]
    assert sizes.tolist() == [kind.sizes[0] for kind in list(actions.TYPES)[3:]]
    assert tuple(interfaces.SCREEN_SCALES) == features.SCREEN_FEATURES._fields
    assert tuple(interfaces.MINIMAP_SCALES) == features.MINIMAP_FEATURES._fields
    assert tuple(column.name for column in features.FeatureUnit) == FEATURE_UNIT.names
    assert tuple(column.name for column in features.Player) == interfaces.PYSC2_PLAYER


@given(st.integers(16, 128), st.integers(16, 128), st.integers(0, 2**16))
def test_an_action_and_its_call_say_the_same(screen, minimap, seed):
    interface, rng = interfaces.pysc2_interface(screen, minimap), np.random.default_rng(seed)
    env = MinigameVectorEnv(interface=interface._replace(screen_layers=(), minimap_layers=()))
    given_actions = rng.integers(env.limits, size=(len(fn.ALL), 14))
    given_actions[:, 0] = fn.ALL
    given_actions[:, 1:] *= READS[list(fn.ALL)]
    assert (actions_of(calls_of(given_actions, interface), interface) == given_actions).all()


def scripted_and_random(env, steps):
    """Calls from the map's script, so that the game gets somewhere, and every fifth at random."""
    settings = a2c.Settings(map=env.map.name, step_mul=env.step_mul)
    teacher, chance = build_teacher(settings, env, []), RandomCalls(1, env.interface)
    teacher.begin(ONE, ONE)
    chance.begin(ONE, env.episode_seeds)
    for step in range(steps):
        scripted = teacher.act(None, ONE)
        yield chance.act(env.observation()) if step % 5 == 4 else scripted


@pytest.mark.parametrize(
    ("name", "screen", "minimap"),
    list(zip(MAPS, (16, 32, 64, 84, 50, 128, 32), (16, 32, 40, 64, 17, 128, 32), strict=True)),
)
def test_it_gives_array_for_array_what_pysc2_gives_through_the_server(game, name, screen, minimap):
    step_mul = 8 if MAPS[name].loops < 3000 else 24
    ours = MinigameVectorEnv(
        name,
        step_mul=step_mul,
        screen=screen,
        minimap=minimap,
        autoreset_mode="Disabled",
        **EVERYTHING,
    )
    observation, _ = ours.reset(options={"seeds": [5]})
    with sc2_env.SC2Env(
        map_name=name,
        players=[sc2_env.Agent(sc2_env.Race.terran)],
        agent_interface_format=interface_format(ours.interface),
        step_mul=step_mul,
        random_seed=5,
    ) as theirs:
        (timestep,) = theirs.reset()
        for action in scripted_and_random(ours, 200):
            seen, mine = timestep.observation, {key: part[0] for key, part in observation.items()}
            for key in ("feature_screen", "feature_minimap", "player", "game_loop"):
                np.testing.assert_array_equal(mine[key], np.asarray(seen[key]), key)
            units = mine["feature_units"][mine["feature_units"][:, 0] > 0]
            np.testing.assert_array_equal(units, np.asarray(seen["feature_units"]).reshape(-1, 46))
            assert np.flatnonzero(mine["available_actions"]).tolist() == sorted(
                seen["available_actions"]
            )
            assert mine["last_actions"].tolist() == (seen["last_actions"].tolist() or [0])
            if timestep.last():
                break
            observation, rewards, ended, _, info = ours.step(action)
            (timestep,) = theirs.step([actions.FunctionCall(*to_pysc2(info["call"][0].item()))])
            assert (rewards[0], ended[0]) == (timestep.reward, timestep.last())
        assert observation["game_loop"][0, 0] > 100


def test_the_sc2_backend_gives_the_same_across_episodes(game):
    options = dict(step_mul=96, screen=24, minimap=20, autoreset_mode="NextStep", **EVERYTHING)
    sim = MinigameVectorEnv("DefeatRoaches", 1, "sim", **options)
    with contextlib.closing(MinigameVectorEnv("DefeatRoaches", 1, "sc2", **options)) as real:
        assert same_arrays(sim.reset(seed=1)[0], real.reset(seed=1)[0])
        chance, endings = RandomCalls(1, sim.interface), 0
        for _ in range(45):
            action = chance.act(sim.observation())
            ours, theirs = sim.step(action), real.step(action)
            assert same_arrays(ours[0], theirs[0]) and ours[1:3] == theirs[1:3]
            endings += ours[2][0]
    assert endings > 1


def test_chosen_layers_come_in_the_order_asked_for():
    def first(**options):
        return MinigameVectorEnv("BuildMarines", interface="pysc2", **options).reset(seed=0)[0]

    unbroken, few = (
        first(screen_layers="all"),
        first(screen_layers=["unit_type", "creep", "player_id"], minimap_layers=[]),
    )
    assert (few["feature_screen"] == unbroken["feature_screen"][:, [6, 2, 4]]).all()
    assert "feature_minimap" not in few and "feature_units" not in few


def test_an_unavailable_function_is_a_no_op_and_gymnasium_accepts_the_game():
    env = gymnasium.make("sc2/MoveToBeacon-v0", interface="pysc2", feature_units=True)
    check_env(env.unwrapped, skip_render_check=True)
    env.reset(seed=0)
    move, select = ([function] + [0] * 13 for function in (fn.MOVE_SCREEN, fn.SELECT_ARMY))
    for action, called, read in ((move, 0, []), (select, 7, [7]), (move, 331, [0, 3])):
        observation, *_, info = env.step(action)
        assert observation["last_actions"] == info["call"]["function"] == called
        assert np.flatnonzero(info["arguments_used"]).tolist() == read


@pytest.mark.parametrize(
    ("name", "screen", "least"),
    [
        ("CollectMineralShards", 32, 195),
        ("CollectMineralShards", 64, 190),
        ("DefeatRoaches", 84, 100),
        ("FindAndDefeatZerglings", 64, 45),
        ("MoveToBeacon", 16, 22),
    ],
)
def test_a_script_plays_through_its_calls_at_any_size(name, screen, least):
    env = MinigameVectorEnv(name, 16, interface="pysc2", screen=screen, autoreset_mode="Disabled")
    env.reset(seed=0)
    teacher, everyone = build_teacher(a2c.Settings(map=name), env, []), np.ones(16, bool)
    teacher.begin(everyone, everyone)
    for _ in range(env.map.steps(8)):
        *_, info = env.step(teacher.act(None, everyone))
    assert info["score"].mean() > least


@pytest.mark.parametrize(("policy", "cells"), [("relational", 1), ("fullyconv", 0), ("paper", 0)])
def test_a_run_resumes_exactly_plays_shows_and_exports(policy, cells, game):
    import enjoy
    from a2c.framework import tf

    settings = a2c.Settings(**SHORT | dict(policy=policy, lstm_layers=cells))
    unbroken = a2c.train(settings, "unbroken")
    a2c.train(settings, "broken", callback=lambda progress: progress.steps >= 72)
    assert a2c.resume("broken").evaluation["scores"] == unbroken.evaluation["scores"]
    assert same_arrays(final_weights("unbroken"), final_weights("broken")) and unbroken.script_steps

    episode = a2c.watch(unbroken, "script")
    assert (
        set(episode.tracks[0].base_actions) <= set(fn.NAMES.values())
        and "heat" in episode.tracks[0].arrays
    )
    episode.save("both.replay")
    assert enjoy.command(["--replay", "both.replay", "--json"]) == 0

    assert enjoy.command(["--run_dir", "unbroken", "--export", "model"]) == 0
    step = tf.saved_model.load("model").signatures["serving_default"]
    wanted = step.structured_input_signature[1]
    env = MinigameVectorEnv("MoveToBeacon", 3, interface="pysc2", screen=16)
    observation = env.reset(seed=0)[0] | {"memory": tf.zeros([3, wanted["memory"].shape[1]])}
    chosen = step(**{name: observation[name] for name in wanted})["action"].numpy()
    assert (
        env.action_space.contains(chosen)
        and observation["available_actions"][range(3), chosen[:, 0]].all()
    )

    agent = TrainedAgent("unbroken")
    with sc2_env.SC2Env(players=[sc2_env.Agent(sc2_env.Race.terran)], **agent.env_options) as real:
        (timestep,) = real.reset()
        while not timestep.last():
            (timestep,) = real.step([agent.step(timestep)])
    assert agent.steps == 12


def test_the_papers_network_has_the_papers_weights():
    from a2c.networks.base import build_network

    weights = build_network(a2c.Settings(interface="pysc2", policy="paper", screen=16)).trainable
    for image in ("screen", "minimap"):
        assert weights[f"{image}0/kernel"].shape[::3] == (5, 16)
        assert weights[f"{image}1/kernel"].shape == (3, 3, 16, 32)
    assert weights["connected/kernel"].shape == (16 * 16 * (32 + 32 + 11), 256)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (dict(screen=64), "for --interface pysc2"),
        (dict(policy="paper"), "needs --interface pysc2"),
        (dict(policy="relational"), "needs --interface pysc2"),
        (dict(interface="pysc2", screen=128, num_agents=1000), "at most 640 games"),
        (dict(interface="pysc2", policy="attention"), "needs the table"),
        (dict(interface="pysc2", policy="paper", screen=84), "up to 64"),
        (dict(interface="pysc2", policy="fullyconv", screen=128, nsteps=64), "nsteps times"),
    ],
)
def test_settings_that_cannot_work_are_refused(changes, cause):
    with pytest.raises(a2c.UserError, match=cause):
        a2c.Settings(**changes)


@given(st.sampled_from(list(MAPS)), st.integers(16, 128), st.sampled_from(["sim", "sc2"]))
def test_the_defaults_fit_at_every_size(name, screen, backend):
    settings = a2c.Settings(map=name, interface="pysc2", screen=screen, backend=backend)
    assert settings.minimap == screen and settings.nsteps >= 8


def test_the_papers_own_batch_and_optimiser_are_accepted():
    paper = dict(
        screen=64, num_agents=64, num_scripts=0, nsteps=40, algo="a2c", optimiser="rmsprop"
    )
    assert vars(a2c.Settings(interface="pysc2", policy="paper", **paper)).items() >= paper.items()
