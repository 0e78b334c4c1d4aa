"""Trained weights stay good when training goes on from them."""

import pytest

import a2c
from a2c.players import SHIPPED
from common.runs.checkpoint import load_checkpoint
from common.runs.folder import RunFolder
from common.runs.metrics_log import read_rows
from tests.helpers import FIXTURES, TINY


def test_the_shipped_shards_agent_holds_its_score_and_its_reward_scale():
    source = SHIPPED / "CollectMineralShards.npz"
    settings = a2c.Settings(
        timesteps=60_000, validations=1, validation_episodes=64, eval_episodes=1
    )
    folder = RunFolder(a2c.train(settings, "run", init_from=source).run_dir)
    first, *_, last = read_rows(folder.metrics)
    assert first["steps"] == 0 and first["validation_score"] > 190
    assert last["validation_score"] > 0.98 * first["validation_score"]
    assert last["script_steps"] > 0 and last["imitation_weight"] == 0
    scales = [c.weights["reward_scale"] for c in (load_checkpoint(source), folder.latest())]
    assert scales[1] == pytest.approx(scales[0], rel=0.03)


def test_the_starting_weights_stay_the_best_if_training_does_no_better(small):
    a2c.train(a2c.Settings(**TINY), "old")
    frozen = a2c.Settings(**TINY | {"lr": 1e-9})
    assert (
        load_checkpoint(a2c.train(frozen, "new", init_from="old").run_dir / "best.npz").steps == 0
    )


def test_the_python_api_inherits_a_first_release_runs_network_and_pace(monkeypatch):
    monkeypatch.setattr("a2c.networks.units.UnitsNetwork.use_xla", False)
    seen = []
    a2c.train(
        a2c.Settings(map="CollectMineralShards"),
        init_from=FIXTURES / "series-v1",
        callback=lambda progress: seen.append(progress.settings) or True,
    )
    assert (seen[0].policy, seen[0].width, seen[0].step_mul) == ("units", 4, 160)
