"""Sweeps, comparing runs, and playing runs side by side."""

import csv
import json
import shutil
from pathlib import Path

import pytest
import scipy.stats

import a2c
import enjoy
import train
from a2c import compare, graphs
from a2c.training.series import begin_series, run_series
from common.config.options import Sweep
from common.config.settings import OPTIONS
from tests.helpers import TINY, final_weights, flags, same_arrays

FOLDERS = [f"lr={lr}-seed={seed}" for seed in (0, 1) for lr in (0.001, 0.005)]


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Stopped in its second run, and then resumed. With the number of traces after each run."""
    given = TINY | dict(seed=Sweep([0, 1]), lr=Sweep([1e-3, 5e-3]))
    path = begin_series([], given, tmp_path_factory.mktemp("sweep") / "sweep", None)
    with pytest.MonkeyPatch.context() as patch:
        traces, trace = [], graphs._trace
        patch.setattr(graphs, "_trace", lambda *given: traces.append(1) or trace(*given))

        def stop(progress):
            return progress.settings.lr > 1e-3 and progress.steps > 50

        counts = [len(traces) for _ in run_series(path, [], {}, stop)]
        assert sorted(folder.name for folder in path.glob("*/")) == FOLDERS[:2]
        counts += [len(traces) for _ in run_series(path, [], {}, lambda _: False)]
    return path, counts


def test_a_sweep_resumes_traces_only_once_and_gives_what_lone_runs_give(sweep):
    path, traces = sweep
    assert {folder.name for folder in path.glob("*/")} == set(FOLDERS) and len(set(traces)) == 1
    for seed in (0, 1):
        alone = a2c.train(a2c.Settings(**TINY, seed=seed, lr=5e-3))
        assert same_arrays(
            final_weights(alone.run_dir), final_weights(path / f"lr=0.005-seed={seed}")
        )
    assert not same_arrays(*(final_weights(path / folder) for folder in FOLDERS[::2]))


def test_the_command_sweeps_and_a_resumed_sweep_gains_seeds(capsys):
    assert train.command([*flags(TINY), "--gamma", "0.5, 0.9", "--run_dir", "s", "--json"]) == 0
    assert list(json.loads(capsys.readouterr().out)["score"]) == ["gamma=0.5", "gamma=0.9"]
    assert train.command(["--resume", "--run_dir", "s", "--gamma", "0.7"]) == 0
    assert "Compare them" in capsys.readouterr().out and Path("s/gamma=0.7/best.npz").exists()
    with pytest.raises(a2c.UserError, match="seed cannot be swept"):
        train.command(["--resume", "--run_dir", "s", "--seed", "3,4"])


@pytest.mark.parametrize(
    ("name", "text", "meaning"),
    [
        ("seed", "0,1,1,", [0, 1]),
        ("seed", "[100, 200]", [100, 200]),
        ("seed", "3,", 3),
        ("nsteps", "64,128", [64, 128]),
        ("timesteps", "1e5,2e5", [100_000, 200_000]),
        ("timesteps", "1,000,000", "could be one number"),
        ("timesteps", "250,500", "could be one number"),
        ("entropy_weight", "0,01", "could be one number"),
        ("lr", "1e-3,fast", "not 'fast'"),
    ],
)
def test_lists_as_people_type_them(name, text, meaning):
    if isinstance(meaning, str):
        with pytest.raises(a2c.UserError, match=meaning):
            OPTIONS[name].parse_list(name, text)
    else:
        assert OPTIONS[name].parse_list(name, text) == meaning


def test_a_bad_point_or_a_vast_sweep_is_refused_before_anything_runs():
    many = ",".join(map(str, range(1, 41)))
    for arguments, cause in (
        (["--num_agents", "4,4096"], "num_agents"),
        (["--seed", many, "--nsteps", many], "at most 1,000 runs"),
    ):
        with pytest.raises(a2c.UserError, match=cause):
            train.command(arguments)
    assert not Path("runs").exists()


def test_compare_groups_by_what_differs_with_intervals_over_seeds(sweep, capsys, caplog):
    path = sweep[0]
    shutil.copytree(path / FOLDERS[0], "copy")
    a2c.train(a2c.Settings(**TINY), "stopped", callback=lambda progress: progress.steps > 0)
    assert compare.command([str(path), str(path / FOLDERS[1]), "copy", "stopped", "--json"]) == 0
    groups = json.loads(capsys.readouterr().out)["groups"]
    assert "repeats another run's seed" in caplog.text and "no final score" in caplog.text
    assert [group["settings"]["lr"] for group in groups] == [0.001, 0.005]
    scores = [
        json.loads((path / f / "run.json").read_text())["result"]["score"] for f in FOLDERS[::2]
    ]
    margin = scipy.stats.t.ppf(0.975, 1) * scipy.stats.sem(scores)
    assert groups[0]["scores"] == scores and "gamma" not in groups[0]["settings"]
    assert groups[0]["interval"] == pytest.approx(
        [sum(scores) / 2 + side * margin for side in (-1, 1)]
    )

    assert compare.command([str(path), "--csv", "--plot", "plots/a.svg"]) == 0
    rows = list(csv.DictReader(capsys.readouterr().out.splitlines()))
    assert [(row["lr"], row["seeds"]) for row in rows] == [("0.001", "0 1"), ("0.005", "0 1")]
    shutil.copy("copy/best.npz", "weights.png")
    for arguments, cause in (([str(path), "--plot", "weights.png"], "kept"), (["plots"], "no run")):
        with pytest.raises(a2c.UserError, match=cause):
            compare.command(arguments)


def test_users_text_stays_text_in_a_table(sweep):
    comparison = compare.compare(sweep[0])
    for group in comparison.groups:
        group.settings["script"] = "=cmd|<b>\n.py:A"
    assert "'=cmd|<b> .py:A" in comparison.csv() and r"=cmd\|\<b\> .py:A" in comparison.markdown()


def test_runs_play_side_by_side(sweep, capsys):
    both = ",".join(str(sweep[0] / folder) for folder in FOLDERS[:2])
    assert enjoy.command(["--run_dir", both, "--agent", "trained,script", "--json"]) == 0
    agents = json.loads(capsys.readouterr().out)["agents"]
    assert [summary["agent"] for summary in agents] == [*FOLDERS[:2], "script"]
