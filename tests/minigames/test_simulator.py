"""Movement, selection and the two walking maps."""

import math

import numpy as np
import pytest

from minigames.records import SCREEN_LAYERS
from minigames.sim.backend import Simulator
from minigames.spec import functions as fn
from minigames.spec.geometry import VIEW, from_screen, pixel_of, target_at, to_screen
from minigames.spec.maps import find_map
from minigames.spec.physics import Physics
from minigames.units import BEACON, MARINE, SHARD
from tests.helpers import Scene

SPEED = 2.25 / 16


@pytest.fixture
def shards():
    """Marines at (25.1, 28.1) and (40.1, 28.1), and every shard out of their way."""
    scene = Scene("CollectMineralShards")
    scene.put(0, 25.1, 28.1)
    scene.put(1, 40.1, 28.1)
    scene.put(scene.slots(SHARD), 43, 35.9)
    return scene


def test_pixels_run_right_and_down_while_the_world_runs_up():
    view = np.rec.array([(33, 25, 24, 32, 32, 32, 32)], VIEW)[0]
    assert to_screen(view, 24.0, 34.0) == (4, 4)
    assert to_screen(view, 42.0, 22.0) == (28, 20)
    assert from_screen(view, 3, 20) == (21 + 3.5 * 0.75, 37 - 20.5 * 0.75)
    assert pixel_of(target_at(3.9, 20.1)) == (3, 20)


def test_layers_are_indexed_y_then_x():
    scene = Scene("MoveToBeacon", layers=True)
    scene.put(0, 42.1, 33.9)
    scene.put(1, 26, 23)
    scene.wait(0)
    relative = scene.sim.frames.screen[0, SCREEN_LAYERS.index("player_relative")]
    assert np.argwhere(relative == 1).tolist() == [[4, 28]]
    assert (relative == 3).sum() == 21


def test_a_marine_walks_at_the_games_speed_and_stops_at_the_pixels_centre(shards):
    shards.select(0)
    shards.call(fn.MOVE_SCREEN, x=15, y=11)
    assert math.dist(shards.at(0), (25.1, 28.1)) == pytest.approx(SPEED, abs=1e-5)
    shards.wait(60)
    assert shards.at(0) == (21 + 15.5 * 0.75, 37 - 11.5 * 0.75)
    assert shards.units.order_count[0] == 0


def test_a_target_outside_the_playable_area_is_clamped(shards):
    shards.select(0)
    shards.call(fn.MOVE_SCREEN, x=0, y=31)
    shards.wait(100)
    assert shards.at(0) == (22, 20)


def test_queued_orders_run_in_turn_and_a_plain_one_replaces_them(shards):
    shards.select(0)
    shards.order(fn.MOVE_SCREEN, 25.1, 24)
    shards.order(fn.MOVE_SCREEN, 30, 24, queued=True)
    assert shards.loops_until(lambda: shards.units.order_count[0] == 1) == math.ceil(4.1 / SPEED)
    shards.order(fn.MOVE_SCREEN, 35, 24, queued=True)
    shards.order(fn.MOVE_SCREEN, 23, 24)
    shards.wait(200)
    assert shards.at(0) == (23, 24)


@pytest.mark.parametrize(("apart", "ends_apart"), [(3, (2.99, 3.01)), (9, (0.7, 1.3))])
def test_a_compact_group_keeps_its_formation_and_a_spread_one_converges(shards, apart, ends_apart):
    shards.put(1, 25.1 + apart, 28.1)
    shards.select(0, 1)
    shards.order(fn.MOVE_SCREEN, 30, 22)
    shards.wait(150)
    assert ends_apart[0] <= math.dist(shards.at(0), shards.at(1)) <= ends_apart[1]
    assert shards.units.order_count[:2].tolist() == [0, 0]


@pytest.mark.parametrize("holding", [False, True])
def test_a_walker_pushes_an_idle_ally_but_goes_round_one_that_holds(shards, holding):
    shards.put(1, 28, 28.1)
    if holding:
        shards.select(1)
        shards.order(fn.HOLD)
    shards.select(0)
    shards.order(fn.MOVE_SCREEN, 31, 28.2)
    for _ in range(70):
        shards.wait(1)
        assert math.dist(shards.at(0), shards.at(1)) > 0.7
    assert shards.at(0) == pytest.approx((31, 28.2))
    assert (shards.at(1) == pytest.approx((28, 28.1))) == holding


@pytest.mark.parametrize(
    ("distance", "reach", "taken"), [(1.87, 1.875, 1), (1.88, 1.875, 0), (1.7, 1.6, 0)]
)
def test_a_shard_goes_two_loops_after_its_own_scan_finds_a_marine(distance, reach, taken):
    for seed in range(8):
        scene = Scene("CollectMineralShards", seed, physics=Physics(shard_reach=reach))
        scene.put([0, 1], 25, [28, 22])
        scene.put(scene.slots(SHARD), 43, 35)
        scene.put(2, 25 + distance, 28)
        due = (scene.units.phase[2] or 8) + 2
        scene.wait(int(due) - 1)
        assert scene.game.score == 0
        scene.wait(1)
        assert (scene.game.score, scene.game.minerals) == (taken, 100 * taken)


def test_the_next_wave_comes_in_the_loop_that_the_last_shard_goes(shards):
    shards.put(shards.slots(SHARD), 25, 28)
    shards.loops_until(lambda: shards.game.score == 20)
    assert len(shards.slots(SHARD)) == 20


def starts(name):
    sim = Simulator(find_map(name), 300)
    sim.start(np.ones(300, bool), np.arange(300))
    return sim.units["x"] + 1j * sim.units["y"], sim.units["kind"]


def test_shards_spawn_in_their_area_clear_of_marines_and_each_other():
    places, kinds = starts("CollectMineralShards")
    assert (kinds == [MARINE] * 2 + [SHARD] * 20).all()
    shards = places[:, 2:]
    inside = (abs(shards.real - 33) <= 10) & (abs(shards.imag - 28) <= 7)
    assert 0.98 < inside.mean() < 1
    assert (abs(shards[:, :, None] - places[:, None, :2]) >= 2).mean() > 0.998
    pairs = abs(shards[:, :, None] - shards[:, None])[:, *np.triu_indices(20, 1)]
    assert (pairs > 0.99).mean() > 0.9995


def test_the_beacon_spawns_away_from_the_marine_and_the_centre():
    places, kinds = starts("MoveToBeacon")
    assert (kinds == [MARINE, BEACON]).all()
    assert abs(places[:, 1] - places[:, 0]).min() >= 5
    assert abs(places[:, 1] - (33 + 28j)).min() >= 4


def test_the_beacon_pays_at_its_distance_and_the_marine_keeps_its_order():
    scene = Scene("MoveToBeacon")
    scene.put([0, 1], [25, 30], 22)
    scene.select(0)
    scene.order(fn.MOVE_SCREEN, 30, 22)
    assert scene.loops_until(lambda: scene.game.score == 1) == math.ceil(3.75 / SPEED)
    assert scene.units.order_count[0] == 1 and scene.at(1) != (30, 22)


def test_clicks_boxes_and_control_groups(shards):
    shards.call(fn.SELECT_POINT, x=5, y=11)
    assert shards.selected() == [0]
    shards.call(fn.CONTROL_GROUP, fn.GROUP_SET, index=4)
    shards.call(fn.SELECT_POINT, x=15, y=15)  # Empty ground.
    shards.call(fn.CONTROL_GROUP, fn.GROUP_RECALL, index=9)  # An empty group.
    assert shards.selected() == [0]
    shards.call(fn.SELECT_RECT, x=31, y=20, x2=20, y2=0)
    assert shards.selected() == [1]
    shards.call(fn.SELECT_POINT, fn.POINT_TOGGLE, x=5, y=11)
    assert shards.selected() == [0, 1]
    shards.call(fn.SELECT_UNIT, fn.PANEL_DROP, index=0)
    assert shards.selected() == [1]
    shards.call(fn.CONTROL_GROUP, fn.GROUP_RECALL, index=4)
    assert shards.selected() == [0]
    shards.call(fn.SELECT_ARMY)
    assert shards.selected() == [0, 1]


def test_an_ambiguous_click_is_settled_at_random(shards):
    chosen = set()
    for _ in range(20):
        shards.put([0, 1], [24.76, 25.49], [28.01, 28.74])
        shards.call(fn.SELECT_POINT, x=5, y=11)
        chosen.add(tuple(shards.selected()))
    assert chosen == {(0,), (1,)}


def test_available_functions_are_the_real_games(shards):
    def offered():
        return sorted(f for f in fn.ALL if shards.sim.frames.status["available"][0] & fn.BIT[f])

    assert offered() == [0, 1, 2, 3, 4, 7]
    shards.call(fn.SELECT_ARMY)
    assert offered() == [0, 1, 2, 3, 4, 5, 7, 12, 13, 274, 331, 332, 333, 334, 451, 452, 453]


def test_a_missed_click_can_be_made_to_drop_the_selection():
    scene = Scene("CollectMineralShards", physics=Physics(missed_click_keeps_selection=0))
    scene.call(fn.SELECT_ARMY)
    scene.call(fn.SELECT_POINT, fn.POINT_TOGGLE, x=15, y=30)
    assert scene.selected() == [0, 1]
    scene.call(fn.SELECT_POINT, x=15, y=30)
    assert scene.selected() == []
