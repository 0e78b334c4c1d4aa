"""Variations of the maps: their files, their games, and who can play them."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import a2c
from a2c.players import SHIPPED
from common.evaluation.random_agent import RandomAgent
from minigames import units as u
from minigames.envs.vector import MinigameVectorEnv
from minigames.errors import UserError
from minigames.spec.maps import MAPS
from minigames.spec.setups import AREAS, KIND_COUNTED, LIMITS, PLACES, SETUPS
from minigames.spec.variations import open_map, vary
from scripted.player import ScriptedPlayer
from tests.helpers import TINY, Scene, assert_refused, flags, run, same_arrays

SHARDS = MAPS["CollectMineralShards"]
CLEAN = 'base = "CollectMineralShards"\nshards = [10, 40]\nseconds = 60\nmarine_speed = 3.5\n'


def written(text, name="mine.toml", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_type_and_save_it_is_the_clean_one(encoding):
    typed = (
        'Base = " collect mineral shards "  # d\xe9j\xe0 vu\r\nSHARDS = "10 - 40"\r\n'
        'seconds = 60.0\r\n[physics]\r\nmarine-speed = "3.5"'
    )
    assert open_map(written(typed, "Typed.TOML.txt", encoding)) == open_map(written(CLEAN))
    assert open_map("mine.toml").published is None and open_map("mine.toml").loops == 960


@pytest.mark.parametrize(
    ("base", "text", "cause"),
    [
        (None, "shards = 4", "needs a line such as base"),
        ("Shards", "", "Did you mean CollectMineralShards"),
        ("CollectMineralShards", "shard = 4", "Did you mean shards"),
        ("CollectMineralShards", "roaches = 4", "no parameter 'roaches'"),
        ("CollectMineralShards", "shards = 1_000_000_000", "from 1 to 200"),
        ("CollectMineralShards", "shards = 2.5", "whole number"),
        ("CollectMineralShards", "shards = [9, 3]", r"\[low, high\]"),
        ("CollectMineralShards", "shards = true", "whole number"),
        ("BuildMarines", 'minerals = "1,500"', "several ways"),
        ("BuildMarines", 'minerals = "1.000"', "several ways"),
        ("BuildMarines", 'minerals = ["1,500", 2000]', "several ways"),
        ("MoveToBeacon", 'marine_speed = "2,5"', "several ways"),
        ("CollectMineralShards", "seconds = nan", "seconds must be"),
        ("CollectMineralShards", "shards = 4\nShards = 5", "given twice"),
        ("CollectMineralShards", "shard_area = [0, 0, 5, 5]", "playable area"),
        ("CollectMineralShards", "shard_area = [30, 25, 32, 27]", "room for 9 shards"),
        ("MoveToBeacon", "beacon_area = [30, 25, 32, 27]", "diagonal"),
        ("DefeatRoaches", "roaches = [0, 3]", "needs an enemy"),
        ("DefeatRoaches", "format_version = 9", "Upgrade"),
        ("DefeatRoaches", "zergling_reward = 2", "no Zergling"),
        ("DefeatRoaches", "roaches = 0\nzerglings = 1\nroach_speed = 1", "no Roach"),
        ("MoveToBeacon", "shard_reach = 1", "change nothing"),
        ("BuildMarines", "command_center_cost = 1", "is for CollectMineralsAndGas"),
        ("MoveToBeacon", "marine_places = [30, 25]", "list of places"),
        ("MoveToBeacon", "marine_places = []", "needs one"),
        ("MoveToBeacon", "marine_places = [[30, 2]]", "playable area"),
        ("MoveToBeacon", "beacon_places = [[30, 25], [35, 25]]", "at most 1"),
        ("MoveToBeacon", "marines = 2\nmarine_places = [[30, 25]]", "says otherwise"),
        ("BuildMarines", "marine_places = [[30, 25]]", "no parameter"),
        ("DefeatRoaches", "marines 3", "not a TOML"),
        (None, "base = DefeatRoaches", "straight quotes"),
    ],
)
def test_a_bad_file_is_refused_by_its_cause(base, text, cause):
    with pytest.raises(UserError, match=rf"mine\.toml.*{cause}"):
        open_map(written((f'base = "{base}"\n' if base else "") + text))


@pytest.mark.parametrize("name", MAPS)
def test_the_usual_numbers_give_the_usual_game(name):
    usual, varied = (
        MinigameVectorEnv(name, 4, step_mul=64, variation=variation)
        for variation in (None, SETUPS[name])
    )
    agent, observation = RandomAgent(4), usual.reset(seed=0)[0]
    varied.reset(seed=0)
    for _ in range(40):
        action = agent.act(observation)
        observation, theirs = usual.step(action)[0], varied.step(action)[0]
        assert same_arrays(*({k: o[k] for k in ("units", "player")} for o in (observation, theirs)))


def test_every_one_of_200_shards_can_be_picked_up():
    scene = Scene(vary(SHARDS, dict(shards=200, shard_reach=10, marines=32, shard_reward=3)))
    assert len(scene.slots(u.SHARD)) == 200
    scene.wait(10)
    assert scene.game.score == 600 and len(scene.slots(u.SHARD)) == 200


def test_a_range_is_drawn_for_each_episode_from_its_seed_and_areas_hold():
    variation = dict(shards=[3, 6], seconds=[2, 4], shard_area=[23, 21, 30, 35])
    batch, alone = (MinigameVectorEnv(num_envs=n, variation=variation) for n in (64, 1))
    counts = batch.reset(options={"seeds": np.arange(64)})[0]["player"][:, 2] - 2
    assert set(counts) == {3, 4, 5, 6} and len(set(batch.backend.games["loops"])) > 10
    assert alone.reset(options={"seeds": [17]})[0]["player"][0, 2] - 2 == counts[17]
    units = batch.backend.units
    assert units["x"][units["kind"] == u.SHARD].max() < 31


def test_a_file_of_version_1_and_a_stored_run_keep_parameters_without_effect():
    old = open_map(written(CLEAN + "format_version = 1\nroach_speed = 1"))
    assert old.variation["roach_speed"] == 1 and vary(SHARDS, old.variation) == old


def test_old_files_and_stored_runs_may_name_a_retired_number(caplog):
    clean = open_map(written(CLEAN))
    assert open_map(written(CLEAN + "target_slack = 2")) == clean and "no longer" in caplog.text
    assert vary(SHARDS, clean.variation | {"target_slack": 2}) == clean
    with pytest.raises(UserError, match="target_slack fixed"):
        MinigameVectorEnv(variation={"target_slack": 2})


@pytest.mark.parametrize(
    ("name", "parameter"),
    [
        (name, parameter)
        for name in MAPS
        for parameter, count in PLACES.items()
        if count in SETUPS[name] or (name, count) == ("MoveToBeacon", "beacons")
    ],
)
def test_units_begin_each_episode_in_their_exact_places(name, parameter):
    places = [[36.5, 22], [41, 33.25]][: 1 if parameter == "beacon_places" else 2]
    env = MinigameVectorEnv(name, 3, variation={parameter: places, "seconds": 1})
    env.reset(seed=0)
    env.step(np.zeros((3, 3), int))
    env.reset(options={"reset_mask": np.array([True, False, True])})
    for units in env.backend.units[::2]:
        placed = units[units["kind"] == KIND_COUNTED[PLACES[parameter]]]
        assert [list(place) for place in placed[["x", "y"]].tolist()] == places


def test_the_fog_lifts_only_where_a_marine_is_placed():
    env = MinigameVectorEnv("FindAndDefeatZerglings", variation={"marine_places": [[12, 14]]})
    visibility = env.reset(seed=0)[0]["minimap"][0, 0]
    assert visibility[25, 6] == 2 and visibility[18, 16] == 0


@pytest.mark.parametrize("name", MAPS)
def test_every_count_and_area_changes_the_game(name):
    def play(variation):
        env = MinigameVectorEnv(name, 2, variation=variation)
        env.reset(seed=0)
        return env.backend.units[["kind", "x", "y"]].tolist(), env.backend.games["minerals"][0]

    for parameter, usual in SETUPS[name].items():
        if parameter != "recruits" and not parameter.endswith("_reward"):
            changed = [*usual[:3], usual[3] - 1] if parameter in AREAS else usual + 1
            assert play({parameter: changed}) != play(None), parameter


def test_a_huge_score_stays_in_its_space():
    variation = dict(mineral_reward=100, seconds=900, scvs=32)
    env = MinigameVectorEnv("CollectMineralsAndGas", step_mul=16, variation=variation)
    script, observation = ScriptedPlayer(env.map, 1, 16), env.reset(seed=0)[0]
    for _ in range(899):
        observation = env.step(script.act(observation))[0]
    assert observation["player"][0, 1] > 10**6 and observation in env.observation_space


@st.composite
def variations(draw):
    spec = MAPS[draw(st.sampled_from(list(MAPS)))]
    left, bottom, right, top = spec.playable
    parameters = {}
    for name in SETUPS[spec.name]:
        if name in AREAS and draw(st.booleans()):
            xs = sorted(draw(st.tuples(*[st.floats(left, right)] * 2)))
            ys = sorted(draw(st.tuples(*[st.floats(bottom, top)] * 2)))
            parameters[name] = [xs[0], ys[0], xs[1], ys[1]]
        elif name not in AREAS:
            low, high, _ = LIMITS[name]
            parameters[name] = draw(
                st.sampled_from([low, high, [low, high], SETUPS[spec.name][name]])
            )
    return spec, parameters


@settings(max_examples=60)
@given(variations())
def test_any_variation_is_refused_or_plays_within_its_spaces(variation):
    try:
        spec = vary(*variation)
    except UserError:
        return
    env, agent = MinigameVectorEnv(spec, 2, step_mul=32), RandomAgent(2)
    observation, _ = env.reset(seed=0)
    for _ in range(30):
        observation = env.step(agent.act(observation))[0]
        assert observation in env.observation_space
        assert (env.backend.games["used"] <= spec.capacity).all()


@pytest.mark.parametrize(
    ("name", "parameters", "least"),
    [
        ("CollectMineralShards", dict(marines=1), 25),
        ("CollectMineralShards", dict(marines=3, shards=[10, 40]), 140),
        ("DefeatRoaches", dict(roaches=0, zerglings=6), 100),
    ],
)
def test_scripts_and_trained_agents_play_variations(name, parameters, least):
    for agent in ("script", SHIPPED / f"{name}.npz"):
        assert a2c.evaluate(agent, vary(MAPS[name], parameters), 6).mean > least


def test_a_run_keeps_its_variation_when_the_file_is_gone(small, capsys):
    import enjoy
    import train

    short = flags(TINY | {"map": written(CLEAN), "timesteps": 48})
    assert train.command([*short, "--run_dir", "run"]) == 0
    Path("mine.toml").unlink()
    assert train.command(["--resume", "--run_dir", "run", "--timesteps", "96"]) == 0
    assert "real game" not in "".join(capsys.readouterr())
    assert enjoy.command(["--run_dir", "run", "--save_replay", "a.replay", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["variation"]["shards"] == [10, 40]
    assert enjoy.command(["--run_dir", "run", "--map", SHARDS.name, "--episodes", "1"]) == 0
    assert f"trained on {SHARDS.name}\n" in capsys.readouterr().out


def test_the_real_game_has_no_variations():
    assert_refused(run("train", "--map", written(CLEAN), "--backend", "sc2"), "for the simulator")
    assert not Path("runs").exists()
