import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minigames.control.controller import Controller, _sort
from minigames.records import SEEN, SIZE
from minigames.spec import functions as fn
from minigames.spec.action_tables import ALL_BARRACKS, IDLE_WORKERS, WORKER, index_of
from minigames.spec.maps import MAPS
from minigames.spec.variations import vary
from minigames.units import BARRACKS, OWN, SCV, STATS
from tests.helpers import Scene

ONLY = np.ones(1, bool)


def decide(controller, base, xy0=0, xy1=0):
    return controller.decide(np.array([[base, xy0, xy1]], np.int32))[0]


@pytest.mark.parametrize("name", MAPS)
@settings(max_examples=10, deadline=None)
@given(seed=st.integers(0, 10**6), share_withheld=st.floats(0.1, 0.6))
def test_no_call_is_made_unless_the_latest_frame_offers_it(name, seed, share_withheld):
    rng, scene = np.random.default_rng(seed), Scene(name, seed, step_mul=8)
    controller, frames = Controller(MAPS[name], 1), scene.sim.frames
    scene.game.minerals, made = 5000, 0
    for step in range(100):
        withheld = [f for f in fn.ALL if f != fn.NO_OP and rng.random() < share_withheld]
        frames.status["available"] &= ~fn.function_set(*withheld)
        controller.observe(frames, ONLY, fresh=step == 0)
        calls = decide(
            controller, rng.integers(len(MAPS[name].rows)), *rng.integers(SIZE**2, size=2)
        )
        assert frames.status["available"] & fn.BIT[calls["function"]]
        made += calls["function"][0] != fn.NO_OP
        scene.sim.step(calls)
    assert made > 0


def huddle(scene, rng):
    """Packs the walkers about one point, which may lie on the edge or on a building."""
    game, units = scene.game, scene.units
    own = np.flatnonzero(STATS["alliance"][units.kind] == OWN)
    places = [scene.at(rng.choice(own)), (game.left, rng.uniform(game.bottom, game.top))]
    x, y = places[rng.integers(2)]
    corners = (game.left, game.bottom), (game.right, game.top)
    for slot in own[STATS["speed"][units.kind[own]] > 0]:
        scene.put(slot, *np.clip(rng.normal((x, y), 0.4), *corners))


@pytest.mark.parametrize("step_mul", [1, 8])
@pytest.mark.parametrize(
    "spec",
    [*MAPS.values(), *(vary(MAPS["CollectMineralShards"], {"marines": n}) for n in (1, 6))],
    ids=lambda spec: f"{spec.name}{spec.variation.get('marines', '')}",
)
@settings(max_examples=8, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6))
def test_any_group_is_selected_within_three_steps(spec, step_mul, seed):
    rng, scene = np.random.default_rng(seed), Scene(spec, seed, step_mul)
    controller, frames = Controller(spec, 1), scene.sim.frames
    scene.game.minerals, targets = 5000, rng.integers(SIZE**2, size=2)
    controller.observe(frames, ONLY, fresh=True)

    def step(base):
        scene.sim.step(decide(controller, base, *targets))
        controller.observe(frames, ONLY, fresh=False)

    for _ in range(120):
        if rng.random() < 0.1 and not scene.game.ended:
            huddle(scene, rng)
            targets = rng.integers(SIZE**2, size=2)
            scene.wait(int(rng.choice([0, 200])))
            controller.observe(frames, ONLY, fresh=False)
        base, attempts = rng.integers(len(spec.rows)), 0
        while controller.selects[0, base] and not scene.game.ended:
            assert attempts < 3, spec.rows[base].name
            step(base)
            attempts += 1
        step(base)


def test_units_of_many_more_kinds_would_still_be_sorted():
    seen, listed = np.zeros((2, 4), SEEN)
    seen["kind"], seen["x"] = (255, 1, 16, 1), (31, 40, 0, 40)
    numba.njit(_sort)(seen, 4, np.zeros(4, np.int64), listed)
    assert listed["kind"].tolist() == [1, 1, 16, 255]


def test_idle_workers_that_the_game_does_not_report_yet_are_clicked():
    spec, scene = MAPS["CollectMineralsAndGas"], Scene("CollectMineralsAndGas")
    scene.sim.frames.status["available"] &= ~fn.BIT[fn.SELECT_IDLE_WORKER]
    controller = Controller(spec, 1)
    controller.observe(scene.sim.frames, ONLY, fresh=True)
    assert not controller.offered[0, index_of(spec.rows, IDLE_WORKERS, fn.GATHER)]
    calls = decide(controller, index_of(spec.rows, WORKER, fn.GATHER))
    scene.sim.step(calls)
    assert calls["function"] == fn.SELECT_POINT
    assert scene.units.kind[scene.selected()].tolist() == [SCV]


@pytest.mark.parametrize(
    ("selected", "function"),
    [
        ((1, 1, 1), fn.TRAIN_MARINE),
        ((1, 1, 0), fn.TRAIN_MARINE),
        ((1, 0, 1), fn.SELECT_POINT),
    ],
)
def test_only_finished_barracks_need_be_selected(selected, function):
    spec, frames = MAPS["BuildMarines"], Scene("BuildMarines").sim.frames
    barracks = frames.units[0, :3]
    barracks["kind"], barracks["progress"] = BARRACKS, (100, 100, 50)
    frames.units["selected"], barracks["selected"] = 0, selected
    frames.status["available"] |= fn.BIT[fn.TRAIN_MARINE]
    controller = Controller(spec, 1)
    controller.observe(frames, ONLY, fresh=True)
    calls = decide(controller, index_of(spec.rows, ALL_BARRACKS, fn.TRAIN_MARINE))
    assert calls["function"] == function


def test_selections_are_told_from_commands_singly_and_in_arrays():
    assert fn.is_selection(fn.SELECT_RECT) and not fn.is_selection(fn.MOVE_CAMERA)
    functions = np.array([fn.NO_OP, fn.SELECT_POINT, fn.SELECT_ARMY, fn.CANCEL_QUEUED])
    assert fn.is_selection(functions).tolist() == [False, True, True, False]
