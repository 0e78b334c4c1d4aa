import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.evaluation.scoring import EvaluationSettings, Player, evaluate
from minigames.compiled import compiled
from minigames.envs.vector import MinigameVectorEnv
from minigames.spec import rng
from minigames.spec.maps import MAPS
from scripted import tsp
from scripted.player import ScriptedPlayer


@compiled
def _search(searches, stops, rounds):
    search = searches[0]
    rng.seed(search, 1, 0)
    for route in search.best.routes:
        tsp.tauten(route)
    for stop in stops:
        tsp.insert(search.best, stop)
    tsp.improve(search, rounds, 1.0)


def plan(starts, delays, points, reach):
    searches, stops = np.zeros(1, tsp.SEARCH), np.zeros(len(points), tsp.STOP)
    routes = searches["best"]["routes"][0]
    routes["x"], routes["y"], routes["delay"] = *starts.T, delays
    stops["x"], stops["y"], stops["reach"], stops["id"] = *points.T, reach, range(len(points))
    _search(searches, stops, 400)
    return routes


def exact(starts, delays, points, reach):
    """The soonest finish, by dynamic programming over subsets, with 48 places round each stop."""
    angles = np.linspace(0, 2 * np.pi, 48 if reach else 1, endpoint=False)
    places = (points @ [1, 1j])[:, None] + reach * np.exp(1j * angles)
    count, finishes = len(points), []
    for start, delay in zip(starts @ [1, 1j], delays, strict=True):
        ends = np.full((1 << count, *places.shape), np.inf)
        for i in range(count):
            ends[1 << i, i] = delay + abs(places[i] - start)
        for subset, i in itertools.product(range(1, 1 << count), range(count)):
            if not subset >> i & 1:
                onward = ends[subset][..., None] + abs(places[..., None] - places[i])
                ends[subset | 1 << i, i] = onward.min((0, 1))
        finishes.append(np.r_[delay, ends.min((1, 2))[1:]])
    return np.maximum(finishes[0], finishes[1][::-1]).min()


def problem(seed, count):
    rng = np.random.default_rng(seed)
    return rng.uniform(0, 25, (2, 2)), rng.uniform(0, 3, 2), rng.uniform(0, 25, (count, 2))


@pytest.mark.parametrize(("reach", "mean_excess"), [(0, 0.003), (1.5, 0.02)])
def test_the_planner_matches_an_exact_solver_on_small_cases(reach, mean_excess):
    ratios = []
    for seed in range(30):
        case = problem(seed, 2 + seed % 6)
        ratios.append(plan(*case, reach)["finish"].max() / exact(*case, reach))
    # It gives up a little of the later finish for a much earlier other one, and no more.
    assert np.median(ratios) < 1 + mean_excess and np.mean(ratios) < 1 + mean_excess
    assert min(ratios) > (0.9999 if reach == 0 else 0.9) and max(ratios) < 1.1


@given(seed=st.integers(0, 10**6), count=st.integers(1, 20), reach=st.floats(0, 3))
def test_routes_pass_every_stop_once_within_reach_and_are_as_long_as_they_say(seed, count, reach):
    routes, visited = plan(*problem(seed, count), reach), []
    for route in routes:
        stops = route["stops"][: route["count"]]
        visited += stops["id"].tolist()
        assert (
            np.hypot(stops["at_x"] - stops["x"], stops["at_y"] - stops["y"]) < reach + 1e-3
        ).all()
        path = [(route["x"], route["y"]), *stops[["at_x", "at_y"]].tolist()]
        walked = sum(itertools.starmap(math.dist, itertools.pairwise(path)))
        assert route["finish"] == pytest.approx(route["delay"] + walked, abs=1e-2)
    assert sorted(visited) == list(range(count))


def scores(name, episodes, step_mul=8):
    player = Player("script", lambda games: ScriptedPlayer(MAPS[name], games, step_mul))
    return evaluate(player, EvaluationSettings(MAPS[name], episodes, step_mul=step_mul)).scores


@pytest.mark.parametrize(
    ("name", "episodes", "mean", "worst"),
    [
        ("MoveToBeacon", 200, 25.5, 18),
        ("CollectMineralShards", 200, 200, 150),
        ("FindAndDefeatZerglings", 200, 50, 0),
        ("DefeatRoaches", 200, 150, 0),
        ("DefeatZerglingsAndBanelings", 200, 250, 0),
        ("CollectMineralsAndGas", 8, 6000, 6000),
        ("BuildMarines", 8, 120, 120),
    ],
)
def test_each_script_plays_well(name, episodes, mean, worst):
    played = scores(name, episodes)
    assert np.mean(played) >= mean and min(played) >= worst


@pytest.mark.parametrize(("step_mul", "worst"), [(1, 170), (4, 170), (32, 75)])
def test_the_tsp_script_never_stalls_at_other_paces(step_mul, worst):
    assert min(scores("CollectMineralShards", 20, step_mul)) >= worst


def test_the_tsp_script_makes_use_of_plentiful_calls():
    assert np.mean(scores("CollectMineralShards", 40, 2)) >= 230


@pytest.mark.parametrize("name", ["DefeatRoaches", "DefeatZerglingsAndBanelings", "BuildMarines"])
def test_a_script_takes_only_available_rows(name):
    env, script = MinigameVectorEnv(name, 64), ScriptedPlayer(MAPS[name], 64, 8)
    (observation, _), ended = env.reset(seed=0), np.ones(64, bool)
    for _ in range(400):
        script.begin(ended, env.episode_seeds)
        actions = script.act(observation)
        assert observation["available"][np.arange(64), actions[:, 0]].all()
        observation, _, ended, _, _ = env.step(actions)


def test_an_episode_is_the_same_however_many_are_played():
    assert scores("MoveToBeacon", 600)[:50] == scores("MoveToBeacon", 50)
