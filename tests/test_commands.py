"""train.py as a real process: signals, kills, full disks and bad input."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import a2c
import train
from common.runs.checkpoint import load_checkpoint
from common.runs.folder import RunFolder
from common.runs.metrics_log import read_rows
from tests.helpers import (
    FIXTURES,
    TINY,
    assert_refused,
    command,
    copy_of_the_checkout,
    final_weights,
    flags,
    run,
    same_arrays,
    wait_for,
)

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals, limits or terminals")


def rows_in(folder):
    return read_rows(folder.metrics) if folder.metrics.exists() else []


@posix_only
def test_a_run_survives_signals_and_kills_and_ends_as_the_unbroken_one(small, tmp_path, capsys):
    settings = flags(TINY | {"timesteps": 6000, "report_steps": 120})
    unbroken = trained(capsys, *settings, "--run_dir", "unbroken")
    assert unbroken.keys() >= {
        "run_dir",
        "steps",
        "script_steps",
        "updates",
        "episodes",
        "seconds",
        "steps_per_second",
        "score",
    }
    folder, rng = RunFolder(tmp_path / "runs" / "mine"), random.Random(0)
    arguments = [*settings, "--run_dir", folder.path]
    for stop, rows in (
        (signal.SIGKILL, 5),
        (signal.SIGINT, 15),
        (signal.SIGTERM, 25),
    ):
        with subprocess.Popen(
            command("train", *arguments, small=True),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as trainer:
            wait_for(lambda rows=rows: len(rows_in(folder)) >= rows)
            time.sleep(rng.uniform(0, 0.05))
            trainer.send_signal(stop)
            out, errors = trainer.communicate(timeout=30)
        assert "Traceback" not in errors
        if stop != signal.SIGKILL:
            assert trainer.returncode == 128 + stop and "Stopped and saved" in out
            assert folder.latest().steps >= 120 * rows
        arguments = ["--resume"]
    done = run("train", "--resume", small=True)
    assert "Watch it:     python enjoy.py --run_dir" in done.stdout and "Resuming" in done.stderr
    assert same_arrays(final_weights("unbroken"), final_weights(folder.path))
    assert [row["steps"] for row in rows_in(folder)] == list(range(120, 6001, 120))


def test_a_live_run_refuses_a_second_trainer_but_can_be_watched(small):
    arguments = [*flags(TINY | {"timesteps": 10**9}), "--run_dir", "live"]
    with subprocess.Popen(
        command("train", *arguments, small=True), stderr=subprocess.PIPE, text=True
    ) as trainer:
        try:
            line = next(line for line in trainer.stderr if "steps" in line)
            assert "learner first episode 33%" in line
            assert_refused(run("train", "--resume", "--run_dir", "live"), "Another trainer")
            assert_refused(run("train", *arguments), "not empty")
            assert a2c.watch(Path("live")).tracks[0].agent == "trained"
        finally:
            trainer.kill()


@posix_only
def test_a_terminal_gets_the_live_panel():
    import pty

    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(
        command("train", *flags(TINY | {"timesteps": 10**9}), small=True),
        stderr=theirs,
        env=environment,
    ) as trainer:
        os.close(theirs)
        shown = b""
        try:
            while b"Ctrl-C saves" not in shown:
                shown += os.read(ours, 4096)
        finally:
            trainer.kill()
            os.close(ours)
    assert all(word in shown for word in (b"learner", b"script", b"simulated"))


@posix_only
def test_a_full_disk_leaves_the_checkpoints(finished_run, tmp_path):
    import resource

    shutil.copytree(finished_run.run_dir, "run")
    before = {path.name: path.read_bytes() for path in (tmp_path / "run").glob("*.npz")}

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    assert_refused(
        run("train", "--resume", "--run_dir", "run", "--timesteps", 999, preexec_fn=limit),
        "Cannot write",
    )
    assert {path.name: path.read_bytes() for path in (tmp_path / "run").glob("*.npz")} == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--map CollectMineralShard", "Did you mean CollectMineralShards"),
        ("--map MoveToBeacon,Mars", "Unknown map 'Mars'"),
        ("--timesteps 0", "--timesteps must be a whole number from 1"),
        ("--timesteps 1,5e6", "could be one number"),
        ("--nsteps 2.5", "--nsteps must be a whole number"),
        ("--lr nan", "--lr must be a number"),
        ("--num_agents -1", "--num_agents must be"),
        ("--num_agents 1e9", "to 4_096"),
        ("--num_agents 0 --num_scripts 0", "num_agents + num_scripts"),
        ("--num_agents 4000 --nsteps 2000", "at most"),
        ("--timestep 5", "Did you mean --timesteps"),
        ("--policy resnet", "one of attention, units, relational"),
        ("--physics 9.9", "neither a game version"),
        ("--physics 5.0.16 --backend sc2", "is for the simulator"),
        ("--policy fullyconv --lstm_layers 1 --nsteps 256 --width 512", "nsteps times width"),
        ("--wrapper a.py:A --wrapper b.py:B", "only once"),
        ("--jobs 2", "--jobs is for a sweep"),
        ("--config /dev/null" if os.name == "posix" else "--config NUL", "no settings"),
        ("--seed", "Missing value"),
        ("--run_dir --resume", "needs a value"),
        ("MoveToBeacon", "Unexpected argument"),
        ("--resume", "no run to resume"),
        ("--run_dir file/run", "file"),
        ("--config nowhere.toml", "nowhere.toml"),
        ("--config file", "not a TOML settings file"),
        ("--init_from file", "not an sc2-a2c checkpoint"),
        ("--backend sc2", "StarCraft II was not found"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(tmp_path, monkeypatch, arguments, cause):
    (tmp_path / "file").write_text("not what you think")
    monkeypatch.setattr("common.cli.command._prepare_process", lambda: None)
    monkeypatch.setattr("sys.argv", ["train.py", *arguments.split()])
    with pytest.raises(SystemExit) as caught:
        train.main()
    (line,) = caught.value.code.splitlines()
    assert line.startswith("Error: ") and cause in line and os.listdir() == ["file"]


@pytest.mark.parametrize("program", ["train", "enjoy"])
def test_help_loads_neither_tensorflow_nor_numba(program):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *command(program, "--help")[1:]],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "--run_dir" in done.stdout
    assert "tensorflow" not in done.stderr and "numba" not in done.stderr


def test_the_wheel_installs_both_commands_and_the_agents(tmp_path):
    source = copy_of_the_checkout(tmp_path / "source")
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--target",
        "site",
        source,
    ]
    subprocess.run(pip, check=True)
    listed = {path.relative_to(tmp_path / "site") for path in (tmp_path / "site").rglob("*")}
    packages = ("a2c", "common", "minigames", "scripted", "viewer")
    assert {
        path.relative_to(source) for name in packages for path in (source / name).rglob("*.*")
    } <= listed
    for name in ("sc2-train", "sc2-enjoy"):
        (program,) = (tmp_path / "site" / "bin").glob(f"{name}*")
        done = subprocess.run(
            [program, "--help"], capture_output=True, env=os.environ | {"PYTHONPATH": "site"}
        )
        assert done.returncode == 0 and b"--map" in done.stdout


def trained(capsys, *arguments):
    assert train.command([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_config_file_starts_a_run_like_the_first(finished_run, tmp_path, capsys):
    text = (
        RunFolder(finished_run.run_dir)
        .settings.read_text()
        .replace("eval_episodes = 3", "eval_episodes = 2")
    )
    (tmp_path / "edited.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    result = trained(capsys, "--config", "edited.toml")
    assert same_arrays(final_weights(result["run_dir"]), final_weights(finished_run.run_dir))
    assert result["evaluation"]["episodes"] == 2
    assert (
        "numba" in json.loads((tmp_path / result["run_dir"] / "run.json").read_text())["versions"]
    )


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.rglob("settings.toml")), ids=lambda path: path.parent.name
)
def test_a_runs_settings_from_any_release_start_a_new_run(path, monkeypatch):
    class Started(Exception):
        pass

    def start(*_):
        raise Started

    monkeypatch.setattr("a2c.api.check_parts", start)  # It follows the check for idle settings.
    with pytest.raises(Started):
        train.command(["--config", str(path), "--seed", "1"])


def test_init_from_brings_the_map_and_the_network_along(finished_run, capsys):
    settings = {n: value for n, value in TINY.items() if n not in ("map", "width", "step_mul")}
    result = trained(capsys, *flags(settings), "--init_from", finished_run.run_dir, "--lr", 1e-9)
    source = load_checkpoint(finished_run.run_dir / "best.npz").weights["embed/kernel"]
    assert (result["map"], result["evaluation"]["step_mul"]) == ("CollectMineralShards", 160)
    assert abs(final_weights(result["run_dir"])["embed/kernel"] - source).max() < 1e-6
