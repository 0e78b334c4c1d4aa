"""Nothing is lost: damaged and foreign files, runs that end badly, and odd surroundings."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import a2c
from a2c.players import find_trained
from a2c.series import begin_series, run_series
from common.runs.checkpoint import load_checkpoint
from common.runs.folder import RunFolder
from common.runs.metrics_log import read_rows
from common.runs.search import find_agent, newest_training
from tests.helpers import ROOT, TINY, command, flags, run, same_arrays

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and pipes")


def train(name, callback=None, **changes):
    return a2c.train(a2c.Settings(**TINY | changes), name, callback=callback)


def test_an_aborted_run_and_foreign_folders_come_after_a_finished_run_or_the_shipped_agent(small):
    def played():
        return find_trained(None, "best", None, "MoveToBeacon").description

    train("runs/aborted", lambda progress: progress.updates == 1)
    assert "shipped" in played()
    shutil.move(train("finished").run_dir, "runs")
    a2c.resume("runs/aborted", callback=lambda progress: progress.updates == 2)
    for name, text in (("other", "[tool]\nx = 1"), ("empty", ""), ("alike", "seed = 1")):
        Path("runs", name).mkdir()
        Path("runs", name, "settings.toml").write_text(text)
    assert f"finished{os.sep}best.npz" in played()
    assert newest_training() == Path("runs/aborted")
    assert find_agent(Path("runs/aborted")).checkpoint.steps == 48


def cut(path):
    path.write_bytes(path.read_bytes()[:300])


def forget_part_of_the_result(path):
    record = json.loads(path.read_text())
    del record["result"]["steps"]
    path.write_text(json.dumps(record | {"changes": None}))


def test_a_run_with_whole_checkpoints_outlives_its_other_files(small, caplog):
    whole = train("whole", validations=1)
    for number, (name, damage, said) in enumerate(
        [
            ("run.json", lambda path: path.write_text(""), "Setting it aside"),
            ("run.json", forget_part_of_the_result, "Resuming"),
            ("best.npz", cut, "The next validation will replace it"),
            ("settings.toml", Path.unlink, "already finished"),
        ]
    ):
        folder = Path(shutil.copytree("whole", f"copy{number}"))
        damage(folder / name)
        assert same_arrays(
            find_agent(folder).checkpoint.weights,
            load_checkpoint(whole.run_dir / "best.npz").weights,
        )
        caplog.clear()
        with caplog.at_level("INFO"):
            assert a2c.resume(folder).evaluation["scores"] == whole.evaluation["scores"]
        assert said in caplog.text and (folder / name).stat().st_size > 300


def test_an_error_in_the_callback_keeps_what_was_learned(small):
    with pytest.raises(ZeroDivisionError):
        train("run", lambda progress: 1 / (3 - progress.updates) < 0)
    assert RunFolder(Path("run")).latest().steps == 72


def test_each_map_of_a_series_inherits_its_own_sources_network_and_pace(small):
    for name, width, step_mul in (("MoveToBeacon", 8, 160), ("CollectMineralShards", 12, 320)):
        train(f"old/{name}", map=name, width=width, step_mul=step_mul)
    given = {n: value for n, value in TINY.items() if n not in ("map", "width", "step_mul")}
    maps = ["MoveToBeacon", "CollectMineralShards"]
    with pytest.raises(a2c.UserError, match="has width 12"):
        begin_series(maps, given | {"width": 8}, Path("refused"), Path("old"))
    assert not Path("refused").exists()
    results = run_series(
        begin_series(maps, given, Path("new"), Path("old")), [], {}, lambda _: False
    )
    settings = [RunFolder(result.run_dir).latest().settings for result in results]
    assert [(s.width, s.step_mul) for s in settings] == [(8, 160), (12, 320)]


# train.py with the small network, and updates that from the third on take as long as `{}` does.
SLOW = """
import time, train
from a2c.training.learner import Learner
from common.config.defaults import POLICIES
POLICIES["attention"], update = "tests.networks:Small", Learner.update
def slow(self, gradient, counts, rates, number):
    if number >= 2:
        print("slow", flush=True)
        end = time.monotonic() + 3.5
        while time.monotonic() < end:
            {}
    return update(self, gradient, counts, rates, number)
Learner.update = slow
train.main()
"""


def slow_trainer(work, **options):
    arguments = [*flags(TINY | {"timesteps": 10**9}), "--run_dir", "run"]
    return subprocess.Popen(
        [sys.executable, "-c", SLOW.format(work), *arguments],
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        **options,
    )


@posix_only
@pytest.mark.parametrize(
    ("work", "steps"), [("pass", 72), ("time.sleep(600)", 48)], ids=["busy", "hung"]
)
def test_ctrl_c_in_a_long_update_saves(work, steps):
    with slow_trainer(work) as trainer:
        trainer.stdout.readline()
        trainer.send_signal(signal.SIGINT)
        assert trainer.wait(60) == 130
    assert RunFolder(Path("run")).latest().steps == steps


@posix_only
def test_a_reader_that_leaves_does_not_cost_the_run_its_progress():
    arguments = command("train", *flags(TINY | {"timesteps": 10**9}), "--run_dir=run", small=True)
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as trainer:
        next(line for line in trainer.stdout if b"learner" in line)
        trainer.stdout.close()
        trainer.wait(60)
    folder = RunFolder(Path("run"))
    assert folder.latest().steps >= read_rows(folder.metrics)[-1]["steps"] > 0


@posix_only
def test_a_closed_standard_output_and_an_ascii_locale_do_no_harm(finished_run):
    shutil.copytree(finished_run.run_dir, "runs/série")
    done = run("train", "--resume", preexec_fn=lambda: os.close(1), stdin=subprocess.DEVNULL)
    assert done.returncode == 0 and "Traceback" not in done.stderr
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "--run_dir 'runs/série'" in run("train", "--resume", env=plain).stdout


def test_a_users_own_common_py_is_named():
    Path("common.py").touch()
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [sys.executable, "-c", "import a2c"], capture_output=True, text=True, env=environment
    )
    assert f"{Path('common.py').resolve()} hides" in done.stderr


def test_a_locked_metrics_file_costs_neither_the_run_nor_a_row(small, monkeypatch, caplog):
    def lock(method):
        usual = getattr(Path, method)

        def locked(path, *arguments, **options):
            writes = method == "replace" or arguments[:1] in (("a",), ("ab",))
            if writes and "metrics.csv" in path.name:
                raise PermissionError(13, "Permission denied")
            return usual(path, *arguments, **options)

        patch.setattr(Path, method, locked)

    def open_in_a_spreadsheet(progress):
        if progress.updates == 3 and progress.phase == "training":
            lock("open"), lock("replace")
            patch.setattr("common.storage.time.sleep", lambda _: None)

    def steps():
        return [row["steps"] for row in read_rows(Path("run/metrics.csv"))]

    with monkeypatch.context() as patch:
        assert train("run", open_in_a_spreadsheet).finished
    assert steps() == [48] and caplog.text.count("open in another program") == 1
    a2c.resume("run")
    assert steps() == [48, 96, 120, 144, 192, 216]


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME moves the cache only there")
def test_xlas_cache_neither_stops_nor_changes_a_run(tmp_path):
    imports = (
        "import numpy as np; from a2c.framework import tf\n"
        "from a2c.tensorflow_internals import Compiled"
    )
    program = (
        "for n in 2, 3, 4:\n"
        "  print(Compiled(lambda x: n * x, [tf.TensorSpec([])], True)(np.float32(1)))"
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT), "XDG_CACHE_HOME": str(tmp_path / "é x")}
    environment.pop("TF_XLA_FLAGS", None)

    def check(*limit):
        lines = [sys.executable, "-c", "\n".join([imports, *limit, program])]
        assert subprocess.check_output(lines, env=environment) == b"2.0\n3.0\n4.0\n"

    check()
    zeroed, shortened, intact = tmp_path.rglob("*.zip")
    content = zeroed.read_bytes()
    zeroed.write_bytes(content[:512] + bytes(512) + content[1024:])
    cut(shortened)
    check("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))")  # A full disk.
    assert sorted(tmp_path.rglob("*.zip")) == sorted([zeroed, shortened, intact])
    environment["XLA_FLAGS"] = "--xla_cpu_enable_fast_math=true"  # Other flags give other code.
    check()
    assert len(list(tmp_path.rglob("*.zip"))) == 6
