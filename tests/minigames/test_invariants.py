"""What holds on every map, whatever is done to it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minigames import units as u
from minigames.records import CALL
from minigames.sim.backend import Simulator
from minigames.sim.state import BUILD
from minigames.spec import functions as fn
from minigames.spec.maps import MAPS


def random_calls(rng, sim):
    """As pysc2's random agent: any available function, with any arguments."""
    functions = np.array(fn.ALL)
    offered = sim.frames.status["available"][:, None] & fn.BIT[functions] > 0
    calls = np.zeros(len(offered), CALL)
    chosen = calls["function"] = functions[(rng.random(offered.shape) * offered).argmax(1)]
    four_ways = np.isin(chosen, [fn.SELECT_POINT, fn.SELECT_UNIT, fn.SELECT_IDLE_WORKER])
    calls["mode"] = rng.integers(np.select([four_ways, chosen == fn.CONTROL_GROUP], [4, 5], 2))
    calls["index"] = rng.integers(np.where(chosen == fn.CONTROL_GROUP, 10, 500))
    for name in ("x", "y", "x2", "y2"):
        calls[name] = rng.integers(32, size=len(calls))
    return calls


def started(spec, seeds):
    sim = Simulator(spec, len(seeds))
    sim.start(np.ones(len(seeds), bool), np.array(seeds))
    return sim


def check_books(sim, gift):
    """Every mineral is in hand, standing, queued, promised to a building or dead."""
    games, units, cost = sim.games, sim.units, u.STATS["cost"]
    orders = units["orders"]
    pending = (np.arange(orders.shape[2]) < units["order_count"][..., None]) & (
        orders["verb"] == BUILD
    )
    spent = (games["living"] + games["killed"]) @ cost - 400 - 12 * 50
    spent += 50 * (units["queued"] * (units["kind"] > 0)).sum(1)
    spent += cost[orders["target"] * pending].sum((1, 2))
    intact = games["killed"][:, [u.BARRACKS, u.COMMAND_CENTER]].sum(1) == 0
    assert (games["minerals"] + games["spent"].sum(1) == 50 + gift + games["mined_minerals"]).all()
    assert (games["minerals"] + spent == 50 + gift + games["mined_minerals"])[intact].all()


@pytest.mark.parametrize("name", MAPS)
@settings(max_examples=3)
@given(seed=st.integers(0, 2**32 - 9))
def test_random_play_keeps_the_books_and_the_bounds(name, seed):
    spec, rng = MAPS[name], np.random.default_rng(seed)
    sim = started(spec, range(seed, seed + 8))
    gift = 3000 * (u.SCV in spec.kinds)  # So that random play gets to build.
    sim.games["minerals"] += gift
    left, bottom, right, top = np.float32(spec.playable)
    for step in range(min(spec.steps(8), 600)):
        sim.step(random_calls(rng, sim))
        if step % 10:
            continue
        games, units = sim.games, sim.units[sim.units["kind"] > 0]
        assert set(units["kind"]) <= set(spec.kinds)
        assert ((left <= units["x"]) & (units["x"] <= right)).all()
        in_a_column = (units["kind"] == u.MARINE) & (spec.rules == "fight")
        assert (((bottom <= units["y"]) & (units["y"] <= top)) | in_a_column).all()
        assert ((units["health"] > 0) & (units["health"] <= u.STATS["health"][units["kind"]])).all()
        assert (units["stock"] >= 0).all() and (games["minerals"] >= 0).all()
        for kind in spec.kinds:
            assert ((sim.units["kind"] == kind).sum(1) == games["living"][:, kind]).all()
        killed = games["killed"].T
        expected = {
            "shards": games["minerals"] // 100,
            "find": killed[u.ZERGLING] - killed[u.MARINE],
            "fight": 10 * killed[u.ROACH]
            + 5 * (killed[u.ZERGLING] + killed[u.BANELING])
            - killed[u.MARINE],
            "minerals": games["mined_minerals"] + games["gas"],
            "marines": games["living"][:, u.MARINE] + killed[u.MARINE],
        }
        assert (games["score"] == expected.get(spec.rules, games["score"])).all()
        if gift:
            check_books(sim, gift)


@pytest.mark.parametrize("name", MAPS)
@settings(max_examples=3)
@given(seed=st.integers(0, 2**32 - 9))
def test_a_game_depends_only_on_its_seed_and_calls_and_survives_a_save(name, seed):
    spec, rng = MAPS[name], np.random.default_rng(seed)
    batch, alone = started(spec, [seed + 1, seed, seed + 2]), started(spec, [seed])
    for step in range(150):
        calls = random_calls(rng, batch)
        batch.step(calls)
        alone.step(calls[1:2])
        if step == 70:
            saved, alone = alone.state(), Simulator(spec, 1)
            alone.restore(saved)
    assert batch.units[1].tobytes() == alone.units[0].tobytes()
    assert batch.games[1:2].tobytes() == alone.games.tobytes()
