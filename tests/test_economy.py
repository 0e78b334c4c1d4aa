import numpy as np
import pytest

from minigames.sim.state import has_cell
from minigames.spec import functions as fn
from minigames.units import BARRACKS, COMMAND_CENTER, DEPOT, FIELD, MARINE, REFINERY, SCV
from tests.helpers import Scene


def build(scene, function, kind, x, y):
    """Returns the new building's slot, and the loops from its foundation to its end."""
    scene.game.minerals, before = 1000, set(scene.slots(kind))
    scene.select(scene.slots(SCV)[0])
    assert scene.order(function, x, y)
    scene.loops_until(lambda: set(scene.slots(kind)) - before)
    (slot,) = set(scene.slots(kind)) - before
    return slot, scene.loops_until(lambda: scene.units.unbuilt[slot] == 0)


@pytest.mark.parametrize("seed", range(4))
def test_twelve_scvs_mine_at_the_real_games_rate(seed):
    scene = Scene("BuildMarines", seed)
    scene.wait(480)
    before = scene.game.minerals
    scene.wait(4800)
    assert (scene.game.minerals - before) / 4800 == pytest.approx(0.508, rel=0.03)


def test_a_field_saturates_and_runs_out():
    scene = Scene("CollectMineralsAndGas")
    field, *others = scene.slots(FIELD)
    scene.put(others, 45, 36)
    scene.select(*scene.slots(SCV))
    scene.order(fn.GATHER, target=field)
    scene.wait(4500)
    assert 450 < scene.game.score <= 5 * 4500 / 45
    scene.units.stock[field] = 7
    scene.wait(600)
    assert scene.units.kind[field] != FIELD and scene.sim.frames.player["idle_workers"][0] == 12


def test_buildings_take_their_time_and_marines_come_399_loops_apart_until_supply_ends():
    scene = Scene("BuildMarines")
    scene.game.minerals = 1000
    scene.select(scene.slots(SCV)[0])
    assert not scene.order(fn.BUILD_BARRACKS, 38, 28)  # It needs a depot.
    depot, loops = build(scene, fn.BUILD_DEPOT, DEPOT, 35.3, 33.4)
    assert (scene.at(depot), loops) == ((35, 33), 480)
    barracks, loops = build(scene, fn.BUILD_BARRACKS, BARRACKS, 38.2, 27.9)
    assert (scene.at(barracks), loops) == ((38.5, 27.5), 1040)
    scene.select(barracks)
    scene.game.minerals = 1000
    for _ in range(6):
        scene.order(fn.TRAIN_MARINE)
    assert scene.game.minerals == 750  # The queue holds five.
    assert [scene.loops_until(lambda n=n: scene.game.score == n) for n in (1, 2)] == [400, 399]
    for _ in range(12):
        scene.order(fn.TRAIN_MARINE)
        scene.wait(400)
    assert len(scene.slots(MARINE)) == 11 and scene.game.supply_used == scene.game.supply_cap == 23


def test_a_building_is_paid_for_when_ordered_and_refunded_if_never_begun():
    scene = Scene("CollectMineralsAndGas")
    scene.game.minerals = 500
    scene.select(scene.slots(SCV)[0])
    scene.order(fn.BUILD_DEPOT, 30, 27)  # On the base.
    scene.order(fn.BUILD_COMMAND_CENTER, 37.5, 27.5)  # Too near the fields.
    assert scene.game.minerals == 500
    scene.order(fn.BUILD_COMMAND_CENTER, 35.5, 27.5)
    assert scene.game.minerals == 100
    scene.order(fn.STOP)
    assert scene.game.minerals == 500


def test_a_refinery_goes_on_a_geyser_and_its_builder_brings_gas():
    scene = Scene("CollectMineralsAndGas")
    refinery, _ = build(scene, fn.BUILD_REFINERY, REFINERY, 27.3, 21)
    assert scene.at(refinery) == (26.5, 20.5)
    scene.loops_until(lambda: scene.game.gas > 0)
    assert scene.game.gas == scene.game.score == 4


def test_a_rallied_scv_goes_mining_and_a_cancelled_one_is_refunded():
    scene = Scene("CollectMineralsAndGas")
    scene.game.minerals = 100
    scene.select(*scene.slots(COMMAND_CENTER))
    scene.order(fn.RALLY_SCREEN, target=scene.slots(FIELD)[0])
    scene.order(fn.TRAIN_SCV)
    scene.order(fn.TRAIN_SCV)
    scene.call(fn.CANCEL_QUEUED, index=1)
    scene.wait(700)
    assert len(scene.slots(SCV)) == 13 and scene.game.minerals == 50 + scene.game.score > 50


def test_a_walker_goes_round_a_building():
    scene = Scene("CollectMineralsAndGas")
    worker, *others = scene.slots(SCV)
    scene.put(others, 30 + np.arange(11) * 0.8, 20)
    scene.put(worker, 26.5, 27.5)
    scene.select(worker)
    scene.order(fn.MOVE_SCREEN, 35, 27.5)
    for _ in range(110):
        scene.wait(1)
        assert not has_cell(scene.game.blocked, *scene.at(worker))
    assert scene.at(worker) == pytest.approx((35, 27.5))


def test_build_marines_scvs_have_the_real_games_buttons():
    scene = Scene("BuildMarines")
    scene.select(scene.slots(SCV)[0])
    scene.wait(1)
    offered = scene.sim.frames.status["available"][0]
    assert sorted(f for f in fn.ALL if offered & fn.BIT[f]) == [0, 1, 2, 3, 4, 264]
