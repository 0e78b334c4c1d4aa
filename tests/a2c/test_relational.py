"""The relational network: what it reads from the layers, what it remembers, and where it plays."""

import numpy as np
import pytest

import a2c
from a2c.framework import tf
from a2c.networks.base import build_network
from a2c.networks.features import history
from a2c.networks.features.layers import camera_of, to_screen
from a2c.networks.features.stamps import find_units
from a2c.networks.features.vectors import Vector
from a2c.players import shipped
from common.runs.checkpoint import load_checkpoint
from minigames.envs.vector import MinigameVectorEnv
from minigames.spec import functions as fn
from minigames.spec.maps import MAPS
from minigames.units import SCV, UNIT_TYPES
from tests.helpers import same_arrays, tiny


def first_frames(name, screen, games=4):
    env = MinigameVectorEnv(name, games, interface="pysc2", screen=screen, feature_units=True)
    return env, tf.nest.map_structure(tf.constant, env.reset(seed=0)[0])


@pytest.mark.parametrize("screen", [16, 32, 40, 64, 84])
@pytest.mark.parametrize("name", ["MoveToBeacon", "CollectMineralShards", "DefeatRoaches"])
def test_the_tokens_are_the_games_units_at_any_size(name, screen):
    env, observation = first_frames(name, screen)
    found = find_units(env.map, env.interface, observation, 24)
    tokens = np.stack([found.unit_type, found.x, found.y], 2)
    for game, listed in enumerate(env.backend.frames.feature_units):
        listed, ours = listed[listed["unit_type"] > 0], tokens[:, game][tokens[:, game, 0] > 0]
        places = (np.column_stack([listed["x"], listed["y"]]) + 0.5) * 32 / screen
        apart = np.abs(places[:, None] - ours[:, 1:]).max(2)
        apart[listed["unit_type"][:, None] != ours[:, 0]] = np.inf
        assert (apart.min(0) <= max(32 / screen, 1.5)).all()
        # Units that share a pixel hide each other, and touching ones can look like one more.
        assert abs(len(ours) - len(listed)) <= (4 if screen == 16 else 2)
        assert screen == 16 or (apart.min(1) <= 1.5).mean() >= 0.9


@pytest.mark.parametrize("screen", [32, 84])
def test_a_building_has_one_token_and_no_scv_displaces_it(screen):
    env, observation = first_frames("BuildMarines", screen, 1)
    types = find_units(env.map, env.interface, observation, 12).unit_type.numpy()
    assert (types == 18).sum() == 1 and (types == 341).sum() >= 6
    assert types.all() and (types == UNIT_TYPES[SCV].type_id).any()


def test_the_history_has_each_selections_last_orders():
    env, observation = first_frames("CollectMineralShards", 32, 1)
    observation["history"] = tf.zeros([1, history.size_on(env.map)])
    calls = [
        (fn.SELECT_POINT, 0, 0, fn.NOW),
        (fn.MOVE_SCREEN, 3, 7, fn.NOW),
        (fn.MOVE_SCREEN, 9, 2, fn.QUEUED),
        (fn.SELECT_POINT, 0, 0, fn.NOW),
        (fn.SELECT_POINT, 0, 0, fn.NOW),  # A second try at selecting changes nothing.
        (fn.ATTACK_SCREEN, 20, 11, fn.NOW),
    ]
    for function, x, y, queued in calls:
        action = tf.constant([[function, 32 * y + x, 0, 0, queued] + [0] * 9])
        observation["history"] = history.after(env.map, env.interface, observation, action, 8)
    past, camera = (
        history.read(env.map, env.interface, observation),
        camera_of(env.interface, observation),
    )
    mine, other = (history.Orders(*part) for part in (past.orders, past.other_orders))
    places = [(mine.x, mine.y), (other.x, other.y), (other.earlier_x, other.earlier_y)]
    on_screen = np.squeeze([to_screen(Vector(*place), camera) for place in places])
    np.testing.assert_allclose(on_screen, [(20.5, 11.5), (9.5, 2.5), (3.5, 7.5)], atol=1e-3)
    assert np.squeeze([mine[:3], other[:3]]).tolist() == [[1, 0, 0], [1, 1, 1]]
    assert fn.ALL[np.argmax(past.calls)] == fn.ATTACK_SCREEN


def test_the_weights_have_the_same_shapes_on_every_map_and_at_every_size():
    sets = [load_checkpoint(shipped(name, "pysc2")).weights for name in MAPS]
    for name, screen in (("MoveToBeacon", 16), ("CollectMineralShards", 84)):
        network = build_network(a2c.Settings(map=name, interface="pysc2", screen=screen))
        sets.append(network.variables)
    first, *rest = ({name: tuple(w.shape) for name, w in weights.items()} for weights in sets)
    assert all(other == first for other in rest)


def test_a_run_plays_and_starts_on_another_map():
    source = shipped("MoveToBeacon", "pysc2")
    played = a2c.evaluate(source, "CollectMineralShards", 2).summary()
    assert played["map"] == "CollectMineralShards" and played["mean"] > 10

    other = tiny(interface="pysc2", map="CollectMineralShards", width=32)
    run = a2c.train(other, "run", init_from=source, callback=lambda p: p.phase != "starting")
    first = load_checkpoint(min(run.run_dir.glob("checkpoint-*")))
    assert (first.settings.map, first.steps) == (other.map, 0)
    assert same_arrays(first.weights, load_checkpoint(source).weights)
