import functools
import itertools
import math
import types

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import tactics
from common.evaluation.scoring import EvaluationSettings, Player, evaluate
from minigames.compiled import compiled, helper
from minigames.envs.vector import MinigameVectorEnv
from minigames.errors import UserError
from minigames.records import record
from minigames.spec import rng
from minigames.spec.maps import MAPS
from minigames.spec.physics import Physics, load_physics
from scripted import tsp
from scripted.player import ScriptedPlayer


@compiled
def _search(searches, stops, rounds):
    search = searches[0]
    rng.seed(search, 1, 0)
    for route in search.best.routes:
        tsp.tauten(route)
    for stop in stops:
        tsp.insert(search.best, stop, search.legs)
    tsp.improve(search, rounds)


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


# Episodes to play, and the least that their mean and their worst may be.
EXPECTED = {
    "MoveToBeacon": (32, 25.5, 18),
    "CollectMineralShards": (20, 200, 150),
    "FindAndDefeatZerglings": (64, 54, 0),
    "DefeatRoaches": (128, 200, 0),
    "DefeatZerglingsAndBanelings": (64, 500, 0),
    "CollectMineralsAndGas": (2, 6850, 6800),
    "BuildMarines": (1, 180, 180),
}
ECONOMIES = ["CollectMineralsAndGas", "BuildMarines"]


@functools.cache
def scores(name, episodes=None, step_mul=8, physics=None, agent=ScriptedPlayer):
    player = Player("script", lambda games: agent(MAPS[name], games, step_mul))
    options = {"physics": physics} if physics else {}
    episodes = episodes or EXPECTED[name][0]
    trial = EvaluationSettings(MAPS[name], episodes, step_mul=step_mul, backend_options=options)
    return evaluate(player, trial).scores


@pytest.mark.parametrize("name", MAPS)
def test_each_script_plays_well(name):
    _, mean, worst = EXPECTED[name]
    assert np.mean(scores(name)) >= mean and min(scores(name)) >= worst


@pytest.mark.parametrize("step_mul", [1, 3, 6])
@pytest.mark.parametrize("name", MAPS)
def test_each_script_holds_its_score_at_a_faster_pace(name, step_mul):
    episodes = 64 if name.startswith("Defeat") else 1 if name in ECONOMIES else 6
    assert np.mean(scores(name, episodes, step_mul)) >= 0.9 * np.mean(scores(name, episodes))


@pytest.mark.parametrize(("step_mul", "worst"), [(1, 170), (4, 170), (32, 75)])
def test_the_tsp_script_never_stalls_at_other_paces(step_mul, worst):
    assert min(scores("CollectMineralShards", 6, step_mul)) >= worst


def test_the_tsp_script_makes_use_of_plentiful_calls():
    assert np.mean(scores("CollectMineralShards", 6, 2)) >= 225


@pytest.mark.parametrize("name", ECONOMIES)
@pytest.mark.parametrize(
    "physics",
    [load_physics("5.0.16"), Physics(select_type_takes_unfinished=0)],
    ids=["5.0.16", "finished buildings only"],
)
def test_the_economy_scripts_hold_their_score_under_other_rules(name, physics):
    assert np.mean(scores(name, physics=physics)) >= 0.96 * np.mean(scores(name))


def test_the_marines_script_builds_depots_when_it_may_not_shoot():
    class Peaceful(ScriptedPlayer):
        def act(self, observation):
            available = observation["available"].copy()
            available[:, 7] = 0
            return super().act(observation | {"available": available})

    assert scores("BuildMarines", agent=Peaceful)[0] >= 140


class Interrupted(ScriptedPlayer):
    """One action in ten is random. A player with no past must agree about the others."""

    def __init__(self, spec, games, step_mul):
        super().__init__(spec, games, step_mul)
        self.newcomer = functools.partial(ScriptedPlayer, spec, games, step_mul)
        self.rng = np.random.default_rng(0)

    def act(self, observation):
        actions = super().act(observation)
        assert np.array_equal(actions, self.newcomer().act(observation))
        for game in np.flatnonzero(self.rng.random(len(actions)) < 0.1):
            base = self.rng.choice(np.flatnonzero(observation["available"][game]))
            actions[game] = base, *self.rng.integers(1024, size=2)
        return actions


@pytest.mark.parametrize(
    ("name", "share"),
    [
        ("MoveToBeacon", 0.85),
        ("FindAndDefeatZerglings", 0.85),
        ("DefeatRoaches", 0.45),
        ("DefeatZerglingsAndBanelings", 0.45),
        ("CollectMineralsAndGas", 0.93),
        ("BuildMarines", 0.9),
    ],
)
def test_a_script_that_labels_recovers_from_random_actions(name, share):
    assert np.mean(scores(name, agent=Interrupted)) >= share * np.mean(scores(name))


def test_the_planner_recovers_from_random_actions_while_it_labels():
    class Labelling(ScriptedPlayer):
        rng = np.random.default_rng(0)

        def begin(self, which, seeds):
            super().begin(which, seeds)
            self.hurry(which)

        def act(self, observation):
            actions = super().act(observation)
            astray = self.rng.random(len(actions)) < 0.1
            actions[astray, 1:] = self.rng.integers(1024, size=(astray.sum(), 2))
            return actions

    name = "CollectMineralShards"
    assert np.mean(scores(name, agent=Labelling)) >= 0.6 * np.mean(scores(name))


def test_a_script_is_chosen_by_name():
    spec = MAPS["DefeatRoaches"]
    observation, _ = MinigameVectorEnv(spec.name, 4).reset(seed=0)
    named = ScriptedPlayer(spec, 4, 8, script="roaches").act(observation)
    assert np.array_equal(named, ScriptedPlayer(spec, 4, 8).act(observation))
    with pytest.raises(UserError, match=r"no script 'beacon'\. It has roaches"):
        ScriptedPlayer(spec, 4, 8, script="beacon")


def test_a_script_of_your_own_has_a_memory_for_each_episode_and_its_masked_actions_are_dropped():
    @helper
    def act(observation, memory):
        memory.steps += 1
        return memory.steps, 7, 9

    script = types.ModuleType("counting")
    script.MEMORY, script.act = record(steps="i4"), act
    player = ScriptedPlayer(MAPS["BuildMarines"], 2, 8, script)
    observation, _ = MinigameVectorEnv("BuildMarines", 2).reset(seed=0)
    assert observation["available"][0, 1:3].tolist() == [0, 1]
    assert player.act(observation).tolist() == [[0, 7, 9], [0, 7, 9]]
    player.begin(np.array([True, False]), np.zeros(2, np.int64))
    assert player.act(observation)[:, 0].tolist() == [0, 2]


def test_the_search_mends_a_spoilt_tactic():
    arena, rng = tactics.Arena("CollectMineralsAndGas", 16, 32), np.random.default_rng(0)
    search, seeds = arena.search_from("last_order=5500", 0.2), np.arange(16)
    before = arena.play(search.mean, seeds).mean()
    tactics.improve(arena, search, rng)
    assert arena.play(search.mean, seeds).mean() > before + 100


def test_an_episode_is_the_same_however_many_are_played():
    assert scores("MoveToBeacon", 600)[:32] == scores("MoveToBeacon", 32)
