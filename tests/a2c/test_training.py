"""Training through the Python API: learning, counting, resuming and every setting's effect."""

import csv
import functools
import json
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

import a2c
from a2c import Settings, UserError
from a2c.algorithms.a2c import A2C
from common.config.settings import OPTIONS
from common.runs.checkpoint import load_checkpoint, save_checkpoint
from common.runs.folder import RunFolder
from common.runs.metrics import COLUMNS
from common.runs.metrics_log import read_rows
from minigames.sim.backend import Simulator
from tests.helpers import TINY, final_weights, same_arrays, tiny
from tests.networks import Small

SHARDS = TINY | {"map": "CollectMineralShards"}


class OwnA2C(A2C):
    pass


def train(name, callback=None, init_from=None, **changes):
    return a2c.train(tiny(**changes), name, callback=callback, init_from=init_from)


def curve(run_dir):
    timeless = [name for name in COLUMNS if "second" not in name]
    return [[row[name] for name in timeless] for row in read_rows(RunFolder(run_dir).metrics)]


def tensorboard_steps(run_dir):
    (path,) = RunFolder(run_dir).tensorboard.iterdir()
    events = LegacyEventFileLoader(str(path)).Load()
    return [e.step for e in events for value in e.summary.value if value.tag == "count/updates"]


@pytest.mark.parametrize(
    ("changes", "least"),
    [
        (dict(map="MoveToBeacon", timesteps=60_000), 24),
        (dict(map="MoveToBeacon", timesteps=60_000, mixing="none"), 24),
        (dict(map="MoveToBeacon", timesteps=60_000, mixing="none", algo="ppo", minibatches=2), 24),
        (dict(map="CollectMineralShards", timesteps=120_000), 110),  # Untrained, it scores 57.
        (dict(map="MoveToBeacon", timesteps=30_000, interface="pysc2", nsteps=8), 15),
    ],
    ids=["mixed", "alone", "ppo", "shards", "pysc2"],
)
def test_a_short_training_learns(xla, changes, least):
    settings = Settings(validations=1, validation_episodes=64, eval_episodes=64, **changes)
    assert a2c.train(settings).score > least


def test_stopping_anywhere_and_resuming_is_the_unbroken_run(small):
    settings = SHARDS | {"lstm_layers": 2, "step_mul": 32, "timesteps": 960, "report_steps": 100}
    settings["stagger"] = 1
    settings |= dict(algo="ppo", minibatches=2)
    unbroken = train("unbroken", **settings)
    broken = train("broken", lambda progress: progress.updates == 7, **settings)
    assert (broken.finished, broken.steps, broken.score) == (False, 168, None)
    assert not a2c.resume(
        "broken", callback=lambda progress: progress.phase == "validating"
    ).finished
    resumed = a2c.resume("broken")
    assert same_arrays(final_weights("unbroken"), final_weights("broken"))
    assert resumed.evaluation == unbroken.evaluation and curve(resumed.run_dir) == curve(
        unbroken.run_dir
    )
    assert tensorboard_steps(resumed.run_dir) == [row[0] for row in curve(unbroken.run_dir)]


@pytest.mark.parametrize(
    ("agents", "scripts", "step_mul"), [(1, 0, 1920), (0, 3, 700), (5, 2, 480), (200, 56, 960)]
)
def test_counters_equal_the_games_own_tally(small, monkeypatch, agents, scripts, step_mul):
    games, tally, step = agents + scripts, [], Simulator.step

    def counted(sim, calls):
        step(sim, calls)
        tally.append((len(calls), sim.games["ended"].sum()))

    monkeypatch.setattr(Simulator, "step", counted)
    seen = []

    def callback(progress):
        if progress.phase == "training":
            seen.append((progress.steps, progress.episodes) == tuple(np.sum(tally, 0)))
        elif progress.phase == "validating":
            monkeypatch.setattr(Simulator, "step", step)

    result = train(
        "run",
        callback,
        num_agents=agents,
        num_scripts=scripts,
        step_mul=step_mul,
        timesteps=12 * games,
        report_steps=4 * games,
        validations=1,
    )
    length = -(-1920 // step_mul)
    assert seen == [True] * 3
    assert (result.steps, result.updates, result.episodes) == (12 * games, 3, 12 // length * games)
    rows = read_rows(RunFolder(result.run_dir).metrics)
    assert [row["steps"] for row in rows] == [4 * games, 8 * games, 12 * games]
    last = rows[-1]
    assert last["a2c_steps"] + last["script_steps"] == result.steps
    assert last["a2c_episodes"] + last["script_episodes"] == result.episodes
    assert (last["a2c_score"] is None, last["script_score"] is None) == (agents == 0, scripts == 0)


def test_what_is_not_measured_yet_is_blank(finished_run):
    with RunFolder(finished_run.run_dir).metrics.open() as file:
        rows = list(csv.DictReader(file))
    assert rows[0]["episodes"] == "0" and rows[0]["a2c_score"] == rows[0]["script_score"] == ""
    assert rows[-1]["a2c_score"] and "nan" not in str(rows)


def test_best_is_the_highest_validation_and_reloading_it_repeats_its_evaluation(finished_run):
    folder = RunFolder(finished_run.run_dir)
    validations = [row["validation_score"] for row in read_rows(folder.metrics)]
    best = max(score for score in validations if score is not None)
    assert load_checkpoint(folder.best).validation["mean"] == pytest.approx(best, rel=1e-5)
    assert (
        a2c.evaluate(finished_run, episodes=3).scores
        == folder.read_record()["result"]["evaluation"]["scores"]
    )
    assert folder.curve.stat().st_size > 5000 and len(list(folder.replays.iterdir())) == 2


def test_a_finished_run_says_so_and_a_larger_budget_extends_it(small, tmp_path, caplog):
    finished_run = train("run")
    assert a2c.resume("run").score == finished_run.score and "already finished" in caplog.text
    longer = a2c.resume("run", timesteps="4.32e2", lr=0.01)
    rows = read_rows(tmp_path / "run" / "metrics.csv")
    steps = [row["steps"] for row in rows]
    assert longer.steps == 432 and steps == sorted(set(steps)) == tensorboard_steps(longer.run_dir)
    (change,) = json.loads((tmp_path / "run" / "run.json").read_text())["changes"]
    assert change["steps"] == 216 and change["settings"]["timesteps"] == [216, 432]
    with pytest.raises(UserError, match="step_mul cannot change on resume"):
        a2c.resume("run", step_mul=4)


def test_a_damaged_newest_checkpoint_falls_back_to_the_one_before(small, tmp_path, caplog):
    unbroken = train("run")
    weights, rows = final_weights("run"), curve(unbroken.run_dir)
    newest = RunFolder(unbroken.run_dir).checkpoints()[0]
    newest.write_bytes(newest.read_bytes()[:-500])
    (tmp_path / "run" / ".partial-checkpoint-0000000000100.npz").touch()
    a2c.resume("run")
    assert not list(tmp_path.glob("run/.partial-*"))
    assert "Falling back to checkpoint-0000000000000.npz" in caplog.text
    assert same_arrays(weights, final_weights("run")) and curve(unbroken.run_dir) == rows
    for path in RunFolder(unbroken.run_dir).checkpoints():
        path.unlink()
    with pytest.raises(UserError, match="lost its checkpoints"):
        a2c.resume("run")


def test_init_from_starts_with_another_runs_weights(small):
    finished_run = train("old", **SHARDS)
    train(
        "new", lambda progress: progress.phase == "training", finished_run.run_dir, **SHARDS, seed=5
    )
    first = load_checkpoint(RunFolder(Path("new")).checkpoint_at(0))
    assert same_arrays(first.weights, load_checkpoint(finished_run.run_dir / "best.npz").weights)
    with pytest.raises(UserError, match="has width 8"):
        train("wide", None, finished_run.run_dir, **SHARDS | {"width": 16})


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_checkpoint(small, tmp_path):
    finished_run = train("old", **SHARDS)
    source = load_checkpoint(finished_run.run_dir / "best.npz")
    huge = {name: weight * np.float32(1e20) for name, weight in source.weights.items()}
    save_checkpoint(tmp_path / "huge.npz", source._replace(weights=huge))
    with pytest.raises(UserError, match="not finite"):
        train("run", None, tmp_path / "huge.npz", **SHARDS)
    assert same_arrays(final_weights("run"), huge)


def test_a_budget_in_minutes_runs_its_schedules_by_the_clock(small):
    result = train("run", timesteps=None, minutes=0.06, report_steps=1, handover=0.9)
    last = read_rows(RunFolder(result.run_dir).metrics)[-1]
    assert result.finished and result.seconds >= 3.6
    assert (
        last["learning_rate"] < 0.5 * Settings(**TINY).lr and last["validation_score"] is not None
    )


CHANGES = dict(
    map="CollectMineralShards",
    step_mul=100,
    seed=1,
    timesteps=120,
    policy="units",
    width=12,
    lstm_layers=1,
    num_agents=5,
    num_scripts=1,
    handover=0.1,
    kept_scripts=1,
    mixing="labels",
    label_share=0.5,
    recipe="finetune",
    lr_schedule="constant",
    stagger=1,
    nsteps=3,
    algo="ppo",
    optimiser="adam",
    critic_warmup=4,
    physics={"marine_speed": 1},
    policy_weight=0.1,
    lr=0.02,
    gamma=0.5,
    gae_lambda=0.3,
    value_weight=3,
    entropy_weight=0.5,
    imitation_weight=0.01,
    max_grad_norm=1000,
    report_steps=24,
    validations=1,
    validation_episodes=1,
    eval_episodes=1,
)
PPO_CHANGES = dict(epochs=2, minibatches=2, clip=0.001)
# The clock is above, the real game in test_real_game.py, and threads in test_runner.py.
TESTED_ELSEWHERE = {
    *("variation", "interface", "screen", "minimap", "script", "demonstrations", "wrapper"),
    "minutes",
    "randomise",
    "base_actions",
    "without_features",
    "backend",
    "max_restarts",
    "threads",
    "finetune_rate",
}


def test_a_kept_script_plays_on_after_the_hand_over(small):
    assert train("run", handover=0.1, kept_scripts=1).script_steps == 2 * 12 + 24


def outcome(name, **changes):
    result = train(name, **changes)
    validation = load_checkpoint(RunFolder(result.run_dir).best).validation["scores"]
    weights = [weight.tobytes() for weight in final_weights(name).values()]
    return (
        weights,
        [row[0] for row in curve(result.run_dir)],
        validation,
        result.evaluation["scores"],
    )


@functools.cache
def baseline():
    return outcome("baseline")


def test_the_same_seed_gives_the_same_run_and_validating_uses_none_of_its_randomness(small):
    assert CHANGES.keys() | PPO_CHANGES.keys() | TESTED_ELSEWHERE == OPTIONS.keys()
    assert outcome("again", policy=Small) == baseline()  # A class that is named is built anew.
    assert outcome("often", validations=9)[0] == baseline()[0]


@pytest.mark.parametrize("name", CHANGES)
def test_every_setting_has_an_effect(small, name):
    assert outcome("changed", **{name: CHANGES[name]}) != baseline()


@pytest.mark.parametrize(
    "changes",
    [
        dict(epochs=2),
        dict(randomise="on"),
        dict(minibatches=8),
        dict(clip=0.1),
        dict(algo=OwnA2C, epochs=2),
        dict(finetune_rate=0.5),
        dict(max_restarts=3),
        dict(num_scripts=0, imitation_weight=2),
        dict(mixing="none", handover=0.5),
        dict(mixing="none", kept_scripts=1),
        dict(mixing="jump-start", label_share=0.5),
        dict(num_agents=0, handover=0.5),
        dict(handover=0, imitation_weight=2),
    ],
    ids=str,
)
def test_a_setting_that_would_have_no_effect_is_refused(changes):
    with pytest.raises(UserError, match=f"--{list(changes)[-1]} would have no effect"):
        a2c.train(Settings(**changes))
    assert not Path("runs").exists()


def test_a_change_on_resume_that_would_have_no_effect_is_refused(small):
    train("run", lambda progress: progress.updates == 5, handover=0.2)
    for name, value in dict(epochs=2, mixing="labels", critic_warmup=2).items():
        with pytest.raises(UserError, match=name):
            a2c.resume("run", **{name: value})
    a2c.resume("run")
    with pytest.raises(UserError, match="larger budget"):
        a2c.resume("run", lr=0.1)
    assert RunFolder(Path("run")).read_record()["changes"] == []


def test_fights_train_on_drawn_numbers_and_are_scored_on_the_fitted_ones(small):
    fight = dict(map="DefeatRoaches", step_mul=16)
    drawn, fitted = train("drawn", **fight), train("fitted", **fight, randomise="off")
    assert not same_arrays(final_weights("drawn"), final_weights(fitted.run_dir))
    assert a2c.evaluate(drawn, episodes=3).scores == drawn.evaluation["scores"]


def test_ppos_settings_have_an_effect(small):
    changes = [{}, *({name: value} for name, value in PPO_CHANGES.items())]
    weights = [outcome(str(i), algo="ppo", **change)[0] for i, change in enumerate(changes)]
    assert all(other != weights[0] for other in weights[1:])


def test_the_kl_and_each_terms_gradient_are_reported(finished_run):
    row = read_rows(RunFolder(finished_run.run_dir).metrics)[1]
    assert row["kl"] > 0
    assert all(row[f"{term}_gradient_norm"] > 0 for term in ("policy", "value", "imitation"))
