"""Which runs count as seeds of one group, and the table and the plot that show them."""

import csv
import dataclasses
import functools
import json
import shutil
from pathlib import Path

import pytest
import scipy.stats

import a2c
from a2c import compare
from common.runs.checkpoint import save_checkpoint
from common.runs.folder import RunFolder
from common.runs.outcome import mark_diverged
from viewer.comparison import comparison_figure, legend_labels


@pytest.fixture
def copy(finished_run):
    """A copy of one real run, as if it had had another seed, score, settings or history."""

    def make(name, seed, score=1.0, record=(), header=(), **settings):
        folder = RunFolder(Path(shutil.copytree(finished_run.run_dir, f"runs/{name}")))
        old = folder.latest()
        new = dataclasses.replace(old.settings, seed=seed, **settings)
        save_checkpoint(folder.checkpoints()[0], old._replace(settings=new, **dict(header)))
        result = folder.read_record()["result"] | {"score": score}
        folder.update_record(**{"result": result} | dict(record))
        return folder

    return make


def change(steps, **settings):
    return {"changes": [{"steps": steps, "settings": settings, "versions": {}}]}


def test_runs_are_grouped_by_what_differs_with_intervals_over_seeds(copy, capsys, caplog):
    for lr in (0.001, 0.005):
        copy(f"{lr}-0", 0, 3.0, lr=lr), copy(f"{lr}-1", 1, 4.5, lr=lr)
    copy("repeat", 1, lr=0.001), copy("stopped", 2, record={"result": None}, lr=0.001)
    mark_diverged(copy("lost", 3, record={"result": None}, lr=0.005))
    assert compare.command(["runs", "runs/0.001-0", "--json"]) == 0
    groups = json.loads(capsys.readouterr().out)["groups"]
    assert "repeats another run's seed" in caplog.text and "no final score" in caplog.text
    assert [(g["settings"]["lr"], g["diverged"]) for g in groups] == [(0.001, []), (0.005, [3])]
    margin = scipy.stats.t.ppf(0.975, 1) * scipy.stats.sem([3, 4.5])
    assert groups[0]["scores"] == [3, 4.5] and "gamma" not in groups[0]["settings"]
    assert groups[0]["interval"] == pytest.approx([3.75 - margin, 3.75 + margin])

    assert compare.command(["--csv", "--plot", "plots/a.svg", "--against", "time"]) == 0
    rows = list(csv.DictReader(capsys.readouterr().out.splitlines()))
    assert [(row["seeds"], row["diverged seeds"]) for row in rows] == [("0 1", ""), ("0 1", "3")]
    shutil.copy("runs/lost/best.npz", "weights.png")
    for arguments, cause in (
        (["--plot", "weights.png"], "kept"),
        (["plots"], "no run"),
        (["--metric", "value_loss"], "Add --plot"),
        (["--plot", "a.png", "--metric", "loss"], "logged 'loss'. They have: score, .*value_loss"),
    ):
        with pytest.raises(a2c.UserError, match=cause):
            compare.command(arguments)


@pytest.mark.parametrize(
    ("other", "shown"),
    [
        (dict(record=change(48, lr=[0.5, 0.001])), "lr was 0.5 until step 48"),
        (dict(record=change(96, timesteps=[96, 216])), "timesteps was 96 until step 96"),
        (dict(record=change(216, timesteps=[999, 216])), "timesteps was 999 until step 216"),
        (dict(record={"init_from": "/old/best.npz"}), "/old/best.npz"),
        (dict(header={"inherited_steps": 777}), "inherited_steps"),
        (dict(header={"rules_version": -1}), "rules_version"),
        (dict(wrapper=functools.partial(dict, k=-1)), "dict(k=-1)"),
        # These made no difference to the training.
        (dict(record=change(0, gamma=[0.5, 0.9])), None),
        (dict(record=change(48, report_steps=[1, 48])), None),
        (dict(record=change(216, timesteps=[216, 999]), timesteps=999), None),
    ],
)
def test_only_like_runs_are_pooled(copy, other, shown):
    usual = dict(wrapper=functools.partial(dict, k=1))
    copy("a", 0, **usual), copy("b", 1, **usual | other)
    comparison = compare.compare()
    assert len(comparison.groups) == (2 if shown else 1) and (shown or "") in comparison.markdown()


def test_a_plot_has_any_metric_and_a_short_legend_outside_its_curves(copy):
    folder = copy("a", 0, algo="a2c", epochs=1, wrapper="/long/path/w.py:Scale(k=1)")
    copy("b", 0, algo="ppo", epochs=9, wrapper="/long/path/w.py:Scale(k=1)")
    copy("c", 0, algo="ppo", epochs=9, wrapper="/long/path/w.py:Scale(k='$_$')")
    groups = compare.compare().groups
    assert "algo a2c, wrapper Scale(k=1)" in legend_labels(groups)
    figure = comparison_figure(groups, ["score", "value_loss"], "time")
    figure.draw_without_rendering()
    legend = figure.legends[0].get_window_extent()
    assert not any(legend.overlaps(axes.get_window_extent()) for axes in figure.axes)
    last = list(csv.DictReader(folder.metrics.read_text().splitlines()))[-1]
    end = [float(last["seconds"]), float(last["value_loss"])]
    assert figure.axes[1].lines[0].get_xydata()[-1] == pytest.approx(end)
    copy("d", 0, record={"arm": "mine"}, gamma=0.5)
    assert any(label.startswith("mine") for label in legend_labels(compare.compare().groups))


def test_users_text_stays_text_in_a_table(finished_run):
    comparison = compare.compare(finished_run)
    comparison.groups[0].settings["script"] = "=cmd|<b>\n~~$x$\x1b.py:A"
    assert r"'=cmd|<b> ~~$x$\x1b.py:A" in comparison.csv()
    assert r"=cmd\|\<b\> \~\~\$x\$\\x1b.py:A" in comparison.markdown()
