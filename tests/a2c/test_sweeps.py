"""Sweeps, arms and several maps: planning them, running them, and sharing them between jobs."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import filelock
import psutil
import pytest

import a2c
import enjoy
import train
from a2c.compare import compare
from a2c.series import begin_series, revise_series, run_series, series_status
from a2c.series.checks import settings_of
from a2c.series.plan import read_plan
from common.config.options import Sweep
from common.config.settings import OPTIONS
from common.config.settings_file import read_settings
from common.runs.folder import RunFolder
from tests.helpers import FIXTURES, TINY, command, final_weights, flags, same_arrays, wait_for

QUICK = TINY | {"policy": "tests.networks:Small"}  # Tracing the default network takes longer.
SCALE = """
import gymnasium
class Scale(gymnasium.vector.VectorRewardWrapper):
    def __init__(self, env, k=1):
        super().__init__(env)
        self.k = k
    def rewards(self, rewards):
        print("Scaling by", self.k)
        return self.k * (rewards + 1)
"""
ARMS = """
seed = [0, 1]
lr = [1e-3, 2e-3]
[arms.plain]
lr = 5e-3
[arms.scaled]
wrapper = ["w.py:Scale(k=2)", "w.py:Scale(k=-2)"]
lr = 1e-3
minutes = 2
[arms.beacon]
map = "movetobeacon"
"""


@pytest.fixture
def planned(monkeypatch):
    """Runs train.py as far as the plan, and gives each folder's settings."""
    Path("w.py").write_text(SCALE)
    monkeypatch.setattr("a2c.series.checks.check_parts", lambda settings: None)

    def plan(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr("a2c.series.running._work_on", lambda *_, **__: None)
            train.command([*arguments, "--run_dir", "s"])
        return {name: run.settings for name, run in read_plan(Path("s")).runs().items()}

    return plan


@pytest.mark.parametrize(
    ("name", "text", "meaning"),
    [
        ("seed", "0,1,1,", [0, 1]),
        ("seed", "[100, 200]", [100, 200]),
        ("nsteps", "64,128", [64, 128]),
        ("timesteps", "1e5,2e5", [100_000, 200_000]),
        ("algo", "[A2C, ppo,]", ["a2c", "ppo"]),
        ("wrapper", "none,w.py:S(k=1, j='a,b')", ["", "w.py:S(j='a,b', k=1)"]),
        ("seed", "3,", 3),
        ("without_features", "B, a", ("a", "b")),
        ("timesteps", "1,000,000", "could be one number"),
        ("timesteps", "250,500", "could be one number"),
        ("entropy_weight", "0,01", "could be one number"),
        ("lr", "1e-3,fast", "not 'fast'"),
        ("algo", "a2c,dqn", "not 'dqn'"),
    ],
)
def test_lists_as_people_type_them(name, text, meaning):
    if isinstance(meaning, str):
        with pytest.raises(a2c.UserError, match=meaning):
            OPTIONS[name].parse_list(name, text)
    else:
        assert OPTIONS[name].parse_list(name, text) == meaning


def test_a_sweep_takes_names_and_gains_values_on_resume(planned):
    runs = planned("--algo", "a2c,ppo", "--physics", "4.10,5.0.16")
    assert sorted(runs) == sorted(
        f"physics={physics}-algo={algo}"
        for algo in ("a2c", "ppo")
        for physics in ("4.10", "5.0.16")
    )
    shutil.rmtree("s")
    shutil.copy("w.py", "v.py")
    runs = planned("--wrapper", "none,w.py:Scale(k=2),v.py:Scale(k=2)")
    assert list(runs) == ["wrapper=none", "wrapper=Scale_k=2", "wrapper=Scale_k=2~2"]
    with pytest.raises(a2c.UserError, match=r"give --wrapper w\.py:Scale,v\.py:Scale$"):
        planned("--resume", "--wrapper", "w.py:Scale")
    runs = planned("--resume", "--wrapper", "w.py:Scale,v.py:Scale,w.py:Scale(k=3)")
    assert [run["wrapper"] for run in runs.values()][2:] == ["v.py:Scale(k=2)", "w.py:Scale(k=3)"]
    with pytest.raises(a2c.UserError, match="seed cannot be swept"):
        planned("--resume", "--seed", "3,4")


def test_arms_come_from_a_file_whose_code_runs_only_when_it_is_named(planned):
    Path("arms.toml").write_text(ARMS)
    for arguments, cause in (
        ([], r"never trusted.*--wrapper w\.py:Scale$"),
        (["--wrapper", "w.py:Scale", "--lr", "0.1"], "The arm plain sets lr"),
        (["--wrapper", "w.py:Other"], "The arm scaled sets wrapper"),
    ):
        with pytest.raises(a2c.UserError, match=cause):
            planned("--config", "arms.toml", *arguments)
    assert not Path("s").exists()
    runs = planned("--config", "arms.toml", "--wrapper", "w.py:Scale", "--timesteps", "999")
    first = ["plain", "scaled-wrapper=Scale_k=2", "scaled-wrapper=Scale_k=-2"]
    first += ["beacon-lr=0.001", "beacon-lr=0.002"]
    assert list(runs) == [f"{name}-seed={seed}" for seed in (0, 1) for name in first]
    assert runs["plain-seed=1"] == dict(seed=1, lr=5e-3, timesteps=999, minutes=None)
    scaled = dict(seed=0, lr=1e-3, timesteps=None, minutes=2, wrapper="w.py:Scale(k=-2)")
    assert runs["scaled-wrapper=Scale_k=-2-seed=0"] == scaled
    assert runs["beacon-lr=0.002-seed=0"]["map"] == "MoveToBeacon"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("num_agents = [4, 4096]", "num_agents"),
        (f"seed = {[*range(40)]}\nnsteps = {[*range(1, 41)]}", "at most 1,000 runs"),
        ("seed = [0, 1]\nepochs = 3", "--epochs would have no effect"),
        ('[arms.a]\nclip = 0.5\n[arms.b]\nalgo = "ppo"', "--clip would have no effect"),
        ("seed = []", "from 1 to 1,000 values"),
        ('[arms."../up"]', "cannot name an arm's folder"),
        ("[arms.a]\n[arms.A]", "share a folder"),
        ("[arms]\nlr = 1", r"\[arms.NAME\]"),
        ("[arms.a]\nlrr = 1", "arm a: Unknown setting 'lrr'"),
    ],
)
def test_a_bad_point_or_arm_is_refused_before_anything_runs(planned, text, cause):
    Path("arms.toml").write_text(text)
    with pytest.raises(a2c.UserError, match=cause):
        planned("--config", "arms.toml")
    assert not Path("s").exists()


def test_a_setting_may_be_for_only_some_of_the_runs(planned):
    planned("--algo", "a2c,ppo", "--mixing", "none,labels", "--epochs", "7", "--handover", "1")
    plan = read_plan(Path("s"))
    given = {name: settings_of(plan, run).given for name, run in plan.runs().items()}
    assert len(given) == 4
    for name, own in given.items():
        assert ("epochs" in own, "handover" in own) == ("ppo" in name, "labels" in name)


def test_the_same_command_joins_a_sweep_and_another_is_refused(planned):
    assert planned("--seed", "0,1") == planned("--seed", "0,1")
    with pytest.raises(a2c.UserError, match="not empty"):
        planned("--seed", "0,2")


def test_a_plan_of_version_3_opens():
    runs = read_plan(FIXTURES / "arms-v3").runs()
    assert list(runs)[:2] == ["plain-seed=0", "scaled-wrapper=Scale_k=2-seed=0"] and len(runs) == 10
    assert runs["plain-seed=1"].arm == "plain" and runs["plain-seed=1"].settings["gamma"] == 0.9


def test_several_maps_resume_where_they_stopped_and_keep_what_a_resume_changed(capsys, caplog):
    def stop(progress):
        return progress.steps > 50

    names = ["MoveToBeacon", "CollectMineralShards"]
    given = {name: value for name, value in QUICK.items() if name != "map"}
    path, code = begin_series(names, given, Path("mes données"), None), {"policy": QUICK["policy"]}
    assert [result.finished for result in run_series(path, [], code, stop)] == [False]
    with pytest.raises(a2c.UserError, match="width cannot change"):
        revise_series(path, [], code | {"width": 16})
    revise_series(
        path, [], code | {"timesteps": 144, "critic_warmup": 2}
    )  # As if it were stopped at once.

    assert train.command(["--resume", "--run_dir", str(path), *flags(code), "--json"]) == 0
    out, said = capsys.readouterr()
    result = json.loads(out)
    assert list(result["score"]) == names and result["steps"] == 288 and result["finished"]
    assert "MoveToBeacon keeps its own settings" in caplog.text  # Its critic had warmed up.
    assert [RunFolder(path / name).latest().settings.critic_warmup for name in names] == [1, 2]
    with pytest.raises(a2c.UserError, match="Every run has finished"):
        revise_series(path, [], code | {"lr": 0.1})
    longer = [line for line in said.splitlines() if line.startswith("Train longer")]
    assert all(
        name in line and flags(code)[0] in line for name, line in zip(names, longer, strict=True)
    )


def test_a_sweep_passes_over_diverged_and_claimed_runs_and_gives_what_a_lone_run_gives(capsys):
    Path("w.py").write_text(SCALE)
    given = QUICK | {"wrapper": Sweep(["w.py:Scale(k=1e38)", "w.py:Scale(k=2)"]), "seed": 1}
    path = begin_series([], given, Path("s"), None)
    resume = ["--resume", "--run_dir=s", "--wrapper=w.py:Scale", f"--policy={QUICK['policy']}"]
    with filelock.FileLock(path / ".lock-run-wrapper=Scale_k=2"):
        assert train.command(resume) == 1
    assert "Diverged:" in capsys.readouterr().out and len(series_status(path).unfinished) == 1

    assert train.command([*resume, "--json"]) == 1
    out, said = capsys.readouterr()
    assert json.loads(out)["diverged"] == ["wrapper=Scale_k=1e+38"]
    assert "Scaling by 2" in said and "Scaling by 1e+38" not in said
    assert [group.diverged for group in compare(path).groups] == [[]]
    assert read_settings(path / "wrapper=Scale_k=2/settings.toml")["wrapper"] == "w.py:Scale(k=2)"
    alone = a2c.train(a2c.Settings(**given | {"wrapper": "w.py:Scale(k=2)"}))
    assert same_arrays(final_weights(alone.run_dir), final_weights(path / "wrapper=Scale_k=2"))


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_jobs_share_a_sweep_and_the_cores_and_stop_together(capsys):
    settings = QUICK | {"timesteps": 10**9}
    arguments = [*flags(settings), "--seed=0,1", "--run_dir=s", "--jobs=2", "--json"]
    folders = [RunFolder(Path(f"s/seed={seed}")) for seed in (0, 1)]
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    with subprocess.Popen(command("train", *arguments), **pipes) as parent:
        try:
            for folder in folders:
                wait_for(
                    lambda f=folder: f.metrics.exists() and f.metrics.read_text().count("\n") > 2
                )
            jobs, own = psutil.Process(parent.pid).children(), psutil.Process()
            if hasattr(own, "cpu_affinity") and own.cpu_affinity()[1:]:
                assert sorted(c for job in jobs for c in job.cpu_affinity()) == own.cpu_affinity()
        finally:
            parent.send_signal(signal.SIGTERM)
        out, said = parent.communicate(timeout=60)
    assert parent.returncode == 128 + signal.SIGTERM and "[job 2] Stopped and saved" in said
    runs = {Path(run["run_dir"]).name: run["steps"] for run in json.loads(out)["runs"]}
    assert runs == {folder.path.name: folder.latest().steps for folder in folders}

    both = ["--run_dir", "s/seed=0,s/seed=1", "--agent", "trained,script", "--json"]
    assert enjoy.command([*both, "--policy", QUICK["policy"]]) == 0
    agents = json.loads(capsys.readouterr().out)["agents"]
    assert [summary["agent"] for summary in agents] == ["seed=0", "seed=1", "script"]
