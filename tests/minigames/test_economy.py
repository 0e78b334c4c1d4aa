import numpy as np
import pytest

from minigames.sim import refusals
from minigames.sim.calls import placement_refusal
from minigames.sim.ledger import collection_rates
from minigames.sim.state import has_cell
from minigames.spec import functions as fn
from minigames.spec.physics import Physics, load_physics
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
    assert (scene.game.minerals, scene.game.refusal) == (750, refusals.QUEUE_FULL)  # It holds five.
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


@pytest.mark.parametrize("rallied", [1, 0])
def test_build_marines_new_scvs_go_mining_if_the_base_is_rallied(rallied):
    scene = Scene("BuildMarines", physics=Physics(base_rallied=rallied))
    scene.select(*scene.slots(COMMAND_CENTER))
    scene.order(fn.TRAIN_SCV)
    scene.wait(100)
    assert (scene.game.training[SCV], scene.game.idle_production_loops) == (1, 0)
    scene.wait(200)
    assert (scene.game.training[SCV], scene.game.completed[SCV], scene.game.spent[SCV]) == (
        0,
        1,
        50,
    )
    assert scene.sim.frames.player["idle_workers"][0] == 1 - rallied
    assert scene.game.idle_production_loops == 300 - 272
    assert scene.game.idle_worker_loops == pytest.approx((300 - 272) * (1 - rallied), abs=1)


def test_a_barracks_may_overhang_the_playable_edge():
    scene = Scene("BuildMarines")
    build(scene, fn.BUILD_DEPOT, DEPOT, 35, 33)
    barracks, _ = build(scene, fn.BUILD_BARRACKS, BARRACKS, 38.5, 19.5)
    assert scene.at(barracks) == (38.5, 19.5)


@pytest.mark.parametrize(
    ("minerals", "function", "x", "y", "refusal"),
    [
        (100, fn.BUILD_DEPOT, 35, 33, refusals.ACCEPTED),
        (99, fn.BUILD_DEPOT, 35, 33, refusals.NOT_ENOUGH_MINERALS),
        (500, fn.BUILD_DEPOT, 30, 27, refusals.CANNOT_PLACE),
        (500, fn.BUILD_BARRACKS, 35, 33, refusals.NEEDS_DEPOT),
        (500, fn.BUILD_COMMAND_CENTER, 37.5, 27.5, refusals.TOO_NEAR_RESOURCES),
        (500, fn.BUILD_REFINERY, 35, 33, refusals.NEEDS_GEYSER),
        (500, fn.GATHER, 35, 33, refusals.BAD_TARGET),
        (500, fn.TRAIN_MARINE, 0, 0, refusals.NOT_AVAILABLE),
    ],
)
def test_a_refused_order_says_why(minerals, function, x, y, refusal):
    scene = Scene("CollectMineralsAndGas")
    scene.game.minerals = minerals
    scene.select(scene.slots(SCV)[0])
    assert scene.order(function, x, y) == (refusal == refusals.ACCEPTED)
    assert scene.game.refusal == refusal
    assert (scene.game.minerals == minerals) == (refusal != refusals.ACCEPTED)


def test_a_build_whose_site_is_taken_on_the_way_is_reported_and_refunded():
    scene = Scene("CollectMineralsAndGas")
    scene.game.minerals = 200
    near, far = scene.slots(SCV)[:2]
    scene.put([near, far], [35, 35], [31, 22])
    for worker in (near, far):
        scene.select(worker)
        assert scene.order(fn.BUILD_DEPOT, 35, 33)
    scene.loops_until(lambda: scene.game.failure_count == 1)
    failure = scene.sim.games["failures"][0, 0].item()
    assert failure == (scene.units.tag[far], DEPOT, refusals.CANNOT_PLACE)
    assert scene.game.minerals == scene.game.spent[DEPOT] == 100
    answers = [
        placement_refusal(scene.sim.games, scene.sim.units, DEPOT, x, 33.0) for x in (35.0, 37.0)
    ]
    assert answers == [refusals.CANNOT_PLACE, refusals.ACCEPTED]


def test_the_collection_rate_is_the_last_240_loops_income_a_minute():
    scene = Scene("BuildMarines")
    scene.wait(480)
    before = scene.game.mined_minerals
    scene.wait(240)
    income = scene.game.mined_minerals - before
    assert income > 0 and collection_rates(scene.game) == pytest.approx((5.6 * income, 0))


def test_a_later_versions_base_is_cheaper_and_gives_less_supply():
    scene = Scene("CollectMineralsAndGas", physics=load_physics("5.0.16"))
    scene.game.minerals = 300
    scene.select(scene.slots(SCV)[0])
    assert scene.order(fn.BUILD_COMMAND_CENTER, 35.5, 27.5)
    assert (scene.game.minerals, scene.game.supply_cap) == (0, 13)


@pytest.mark.parametrize("takes", [1, 0])
def test_all_of_a_type_takes_unfinished_buildings_or_not(takes):
    scene = Scene("BuildMarines", physics=Physics(select_type_takes_unfinished=takes))
    build(scene, fn.BUILD_DEPOT, DEPOT, 35, 33)
    scene.order(fn.BUILD_DEPOT, 40, 33)
    scene.loops_until(lambda: len(scene.slots(DEPOT)) == 2)
    scene.call(fn.SELECT_POINT, fn.POINT_TYPE, x=18, y=5)
    assert scene.selected() == scene.slots(DEPOT)[: 1 + takes].tolist()
