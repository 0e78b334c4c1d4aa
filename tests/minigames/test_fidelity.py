"""The simulator against recordings of the real game."""

import json
import os

import numpy as np
import pytest

from benchmarks import reach
from benchmarks.fidelity import compare, read_recording
from benchmarks.play_agent import Job, play_agent
from minigames.errors import UserError
from minigames.records import SCREEN_LAYERS
from minigames.sim.layers import DRAWN_MINIMAP, DRAWN_SCREEN, draw_layers, layer_places
from minigames.spec.geometry import VIEW
from minigames.spec.physics import Physics
from minigames.units import BEACON, SCV, SHARD
from tests.helpers import Scene, assert_refused, run, run_json


def rerun(recordings, name, repeats=1):
    return compare(read_recording(recordings / f"{name}.json.gz"), repeats)


def test_shards_with_split_marines(recordings):
    result = run_json("benchmarks/fidelity", recordings / "shards-split-marines.json.gz")
    assert (result["map"], result["episodes"]) == ("CollectMineralShards", 88)
    assert result["sim_mean"] == pytest.approx(result["real_mean"], rel=0.01)
    assert result["same_loop"] >= 0.8


@pytest.mark.parametrize(("name", "margin"), [("army-together", 0.02), ("attack-move", 0.04)])
def test_shards_with_the_army_together(recordings, name, margin):
    result = rerun(recordings, f"shards-{name}")
    assert result["sim_mean"] == pytest.approx(result["real_mean"], rel=margin)


def test_passing_marines_take_shards_out_to_the_reach_and_no_further(recordings):
    episodes = read_recording(recordings / "shards-split-marines.json.gz")["episodes"][:20]
    shorter, ours, longer = (reach.pick_ups(episodes, reach.READINGS[i]) for i in (0, 2, 4))
    assert reach.READINGS[2] == Physics()
    within = reach.judge(episodes, shorter, ours, exact=True)
    beyond = reach.judge(episodes, ours, longer, exact=True)
    assert within.taken / within.passes > 0.6 and beyond.taken / beyond.passes < 0.4


def test_zerglings_and_banelings_spawn_as_recorded(recordings):
    episodes = read_recording(recordings / "banelings-army.json.gz")["episodes"]
    cells = np.array([[unit["cell"] for unit in e["units"][9:19]] for e in episodes])
    scene = Scene("DefeatZerglingsAndBanelings")
    ours = np.array([scene.at(slot) for slot in range(9, 19)])
    assert ours - ours[0] == pytest.approx((cells - cells[:, :1]).mean(0), abs=0.2)


@pytest.mark.parametrize("name", ["roaches-focus-fire", "roaches-random", "banelings-army"])
def test_fights(recordings, name):
    result = rerun(recordings, name, repeats=2)
    assert result["sim_mean"] == pytest.approx(result["real_mean"], rel=0.1, abs=3)
    if name != "roaches-random":
        errors = [result["sim_first"][kind] - loop for kind, loop in result["real_first"].items()]
        assert np.abs(errors).mean() <= 4 and np.abs(errors).max() < 6
        assert result["sim_events"] == pytest.approx(result["real_events"], abs=0.5)


def test_build_marines(recordings):
    results = [rerun(recordings, f"build-marines-{name}") for name in ("scripted", "qtable")]
    assert [score for r in results for score in r["sim_scores"]] == pytest.approx(
        [11, 19, 19], abs=1
    )


def test_a_file_that_is_no_recording_is_refused(tmp_path):
    (tmp_path / "notes.json.gz").write_text("hello")
    assert_refused(run("benchmarks/fidelity", "notes.json.gz"), "not a whole")


FRAGILE_AGENT = """
from pysc2_evolved.agents import scripted_agent

class Agent(scripted_agent.MoveToBeacon):
    def step(self, timestep):
        print("chatter")
        if self.episodes == 1:
            raise KeyError("first episode")
        return super().step(timestep)
"""


@pytest.mark.skipif(os.name == "nt", reason="The simulator cannot stand in on Windows")
def test_any_agent_plays_against_the_server_and_its_crashes_are_counted(tmp_path):
    (tmp_path / "fragile.py").write_text(FRAGILE_AGENT)
    result = play_agent(Job("fragile:Agent", "MoveToBeacon", 2, screen=32))
    assert result["errors"] == ["KeyError: 'first episode'", None]
    assert result["scores"][0] == 0 and result["scores"][1] > 18
    with pytest.raises(UserError, match="Cannot load absent:Agent"):
        play_agent(Job("absent:Agent", "MoveToBeacon"))


def drawn(scene, size):
    camera = scene.sim.games["camera"]
    camera[:] = np.array((*camera[0].item()[:3], size, size, 64, 64), VIEW)
    screen = np.zeros((1, len(DRAWN_SCREEN), size, size), np.int16)
    minimap = np.zeros((1, len(DRAWN_MINIMAP), 64, 64), np.int16)
    places = layer_places(DRAWN_SCREEN, DRAWN_MINIMAP, cheat=True)
    draw_layers(scene.sim.games, scene.sim.units, np.ones(1, bool), places, screen, minimap)
    return dict(zip(DRAWN_SCREEN, screen[0], strict=True)), dict(
        zip(DRAWN_MINIMAP, minimap[0], strict=True)
    )


def test_a_base_is_drawn_as_the_real_game_draws_it(recordings):
    real = np.load(recordings / "build-marines-observation-3504.npz")
    real_screen = dict(zip(real["feature_screen_layers"], real["feature_screen"], strict=True))
    real_minimap = dict(zip(real["feature_minimap_layers"], real["feature_minimap"], strict=True))
    scene = Scene("BuildMarines")
    scene.put(scene.slots(SCV), 44, 19)
    scene.put(0, 44, 19)  # That game had mined out the field at (23, 26.5).
    screen, minimap = drawn(scene, 84)
    assert (screen["visibility_map"] == real_screen["visibility_map"]).all()
    for name in ("visibility_map", "camera"):
        assert (minimap[name] == real_minimap[name]).all()
    uncovered = np.isin(real_screen["unit_type"], [0, 18, 341])
    for name in (
        "unit_type",
        "player_id",
        "unit_hit_points",
        "unit_hit_points_ratio",
        "unit_density",
    ):
        assert (screen[name] == real_screen[name])[:55][uncovered[:55]].all(), name


def shape_round(mask, row, column, reach):
    window = mask[row - reach : row + reach + 1, column - reach : column + reach + 1]
    cells = np.argwhere(window)
    return tuple(map(tuple, cells - cells.min(0)))


def test_shards_and_marines_have_the_real_games_stamps(recordings):
    real = np.load(recordings / "shards-frames-84px.npz")["player_relative"][::99]
    scene = Scene("CollectMineralShards")
    scene.put(scene.slots(SHARD), 30.2, 30.1)
    scene.put([0, 1], [40.3, 25], [25.2, 22])
    ours = drawn(scene, 84)[0][SCREEN_LAYERS[1]]
    for owner, (row, column) in ((3, (24, 32)), (1, (41, 67))):
        stamp = np.array(shape_round(ours == owner, row, column, 4))
        explained = total = 0
        for frame in real == owner:  # Nearly every real pixel must lie under a whole stamp of ours.
            covered = np.zeros_like(frame)
            for corner in np.ndindex(80, 80):
                if frame[*(stamp + corner).T].all():
                    covered[*(stamp + corner).T] = True
            explained, total = explained + covered.sum(), total + frame.sum()
        assert explained / total > 0.98


def test_the_beacon_has_the_real_games_size_at_16_pixels(recordings):
    frames = json.loads((recordings / "beacon-frames-16px.json").read_text())
    scene = Scene("MoveToBeacon")
    scene.put(scene.slots(BEACON), 27, 30)
    ours = drawn(scene, 16)[0]["player_relative"]
    assert (ours == 3).sum() == max(
        "".join(frame["player_relative"]).count("3") for frame in frames
    )
