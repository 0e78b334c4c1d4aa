"""Stored files: those of the first release still open, and damaged ones are named as such."""

import dataclasses
import json
import shutil
import zipfile

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import a2c
from a2c.series import run_series
from common.config.settings import Settings
from common.config.settings_file import read_settings, write_settings
from common.evaluation import replay
from common.evaluation.replay import load_replay
from common.runs import checkpoint
from common.runs.checkpoint import load_checkpoint
from common.runs.metrics_log import read_rows
from common.storage import DamagedFile, read_archive, write_archive
from minigames.errors import UserError
from minigames.sc2.server.game.replay import read_replay
from minigames.spec.maps import MAPS
from tests.helpers import FIXTURES, same_arrays, tiny

RUN = FIXTURES / "series-v1" / "CollectMineralShards"
(REPLAY,) = (RUN / "replays").iterdir()
shared_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def test_a_stopped_series_of_version_1_resumes(tmp_path):
    series = shutil.copytree(RUN.parent, tmp_path / "series")
    result = next(iter(run_series(series, [], {}, lambda _: False)))
    assert result.finished and result.steps == 216
    assert read_rows(series / RUN.name / "metrics.csv")[:2] == read_rows(RUN / "metrics.csv")[:2]


def test_a_stopped_sweep_of_version_2_resumes_and_its_replay_opens(tmp_path):
    sweep = shutil.copytree(FIXTURES / "sweep-v2", tmp_path / "sweep")
    (track,) = load_replay(next(sweep.rglob("*.replay")))
    assert (track.variation, track.steps) == ({"seconds": 60}, 6)
    results = list(run_series(sweep, [], {}, lambda _: False))
    assert [(result.run_dir.name, result.steps) for result in results] == [
        ("seed=0", 216),
        ("seed=1", 216),
    ]
    assert results[1].evaluation["variation"] == {"seconds": 60}


def test_a_stopped_run_of_version_3_resumes(tmp_path):
    run = shutil.copytree(FIXTURES / "run-v3", tmp_path / "run")
    saved, rows = load_checkpoint(max(run.glob("checkpoint-*.npz"))), read_rows(run / "metrics.csv")
    assert saved.steps == 144 and saved.games and saved.settings.mixing == "steps"
    assert a2c.resume(run).steps == 216 and read_rows(run / "metrics.csv")[: len(rows)] == rows


def test_a_version_1_checkpoint_keeps_every_weight_and_moment():
    path = max(RUN.glob("checkpoint-*.npz"))
    stored, migrated = np.load(path), load_checkpoint(path)
    assert (migrated.settings.policy, migrated.settings.optimiser) == ("units", "adam")
    assert len(migrated.weights) == sum(name.startswith("weights/") for name in stored)
    for ours, theirs in (
        (migrated.weights["head/kernel"], "weights/conclude/kernel"),
        (migrated.learner["mean/context_projection/kernel"], "learner/adam2"),
        (migrated.learner["variance/base/bias"], "learner/adam9"),
        (migrated.learner["steps"], "learner/adam0"),
    ):
        assert np.array_equal(ours, stored[theirs])


def test_a_base_action_can_be_reworded_but_not_changed(tmp_path, monkeypatch):
    checkpoint.save_checkpoint(tmp_path / "saved", load_checkpoint(RUN / "best.npz"))
    spec = MAPS[RUN.name]

    def change_first(**fields):
        rows = (spec.rows[0]._replace(**fields), *spec.rows[1:])
        monkeypatch.setitem(MAPS, spec.name, dataclasses.replace(spec, rows=rows))

    change_first(name="the first marine walks")
    assert load_checkpoint(tmp_path / "saved").steps == load_checkpoint(RUN / "best.npz").steps
    change_first(targets=0)
    with pytest.raises(UserError, match="other base actions"):
        load_checkpoint(tmp_path / "saved")


def test_an_agent_from_before_its_table_grew_plays_and_trains_as_it_was(small, monkeypatch):
    spec = MAPS["DefeatRoaches"]
    with monkeypatch.context() as patch:
        patch.setitem(MAPS, spec.name, dataclasses.replace(spec, rows=spec.rows[:3]))
        old = a2c.train(tiny(map=spec.name, num_scripts=0), "old")
    assert a2c.evaluate(old, episodes=3).scores == old.evaluation["scores"]
    a2c.watch(old).save("old.replay")
    assert load_replay(old.run_dir.parent / "old.replay")[0].arrays["actions"][:, 0].max() < 3
    assert a2c.train(tiny(map=spec.name, step_mul=8), init_from="old").script_steps


def test_a_checkpoint_of_an_unknown_network_is_not_called_damaged(tmp_path):
    header, arrays = read_archive(RUN / "best.npz", checkpoint.FORMAT)
    header["settings"]["policy"] = "resnet"
    write_archive(tmp_path / "theirs", checkpoint.FORMAT, header, arrays)
    with pytest.raises(UserError, match=r"lacks.*resnet") as caught:
        load_checkpoint(tmp_path / "theirs")
    assert not isinstance(caught.value, DamagedFile)


def test_replays_of_version_1_open():
    (track,) = load_replay(REPLAY)
    assert (track.map, track.steps, len(track.units(0))) == ("CollectMineralShards", 12, 22)
    replay = read_replay((FIXTURES / "server-v1.SC2Replay").read_bytes())
    assert (replay.map, replay.frames[-1]["loop"]) == ("MoveToBeacon", 1920)


def test_a_server_replay_of_version_2_opens_with_its_variation():
    replay = read_replay((FIXTURES / "server-v2.SC2Replay").read_bytes())
    assert replay.variation == {"shards": 5} and len(replay.frames[-1]["units"]) == 7


def test_games_saved_under_other_rules_start_afresh_and_the_rest_is_kept(tmp_path, caplog):
    run = shutil.copytree(RUN, tmp_path / "run")
    path = max(run.glob("checkpoint-*.npz"))
    saved = load_checkpoint(path)
    checkpoint.save_checkpoint(path, saved._replace(rules_version=0, games={"games": np.zeros(3)}))
    assert a2c.resume(run).steps == 216 and "start afresh" in caplog.text


@shared_folder
@given(data=st.data(), is_replay=st.booleans())
def test_a_cut_or_corrupt_file_is_refused_or_unharmed(tmp_path, data, is_replay):
    source, kind = (REPLAY, replay.FORMAT) if is_replay else (RUN / "best.npz", checkpoint.FORMAT)
    content = bytearray(source.read_bytes())
    place = data.draw(st.integers(0, len(content) - 1))
    (tmp_path / "cut").write_bytes(content[:place])
    with pytest.raises(UserError, match="cut short"):
        read_archive(tmp_path / "cut", kind)
    content[place] ^= 0xFF
    (tmp_path / "flipped").write_bytes(content)
    try:
        _, arrays = read_archive(tmp_path / "flipped", kind)
    except UserError:
        return
    assert same_arrays(arrays, read_archive(source, kind)[1])


def test_foreign_newer_oversized_and_pickled_files_are_refused(tmp_path, monkeypatch):
    path = tmp_path / "file"
    with pytest.raises(UserError, match="not an sc2-a2c checkpoint"):
        load_checkpoint(REPLAY)
    write_archive(path, checkpoint.FORMAT._replace(version=99), {}, {})
    with pytest.raises(UserError, match=r"format 99.*Upgrade"):
        load_checkpoint(path)
    header, arrays = read_archive(REPLAY, replay.FORMAT)
    write_archive(path, replay.FORMAT, header, arrays | {"0/actions": arrays["0/actions"][:-1]})
    with pytest.raises(UserError, match="do not fit"):
        load_replay(path)
    monkeypatch.setattr(replay, "FORMAT", replay.FORMAT._replace(max_bytes=2**20))
    write_archive(path, replay.FORMAT, header, {"big": np.zeros(2**20 + 1, np.uint8)})
    with pytest.raises(UserError, match="over 1 MB"):
        load_replay(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.json", json.dumps(header))
        with archive.open("0/actions.npy", "w") as file:
            np.save(file, np.array([print], object))
    with pytest.raises(UserError, match="damaged"):
        load_replay(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_settings_survive_notepad(tmp_path, encoding):
    path, original = (
        tmp_path / "settings.toml",
        Settings(map="movetobeacon", timesteps="2e6", physics="5.0.16"),
    )
    write_settings(path, original)
    text = (
        path.read_text()
        .replace("2000000", "2_000_000  # déjà vu")
        .replace("MoveToBeacon", "movetobeacon")
    )
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert Settings(**read_settings(path)) == original


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gama = 0.9", "Did you mean gamma"),
        ("lr = 1\nlr = 0.1\n", "line 2"),
        ("seed = true", "seed must be a whole number"),
        ('format_version = "99"', "Upgrade"),
    ],
)
def test_a_bad_settings_file_is_refused_by_name(tmp_path, text, cause):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_settings(tmp_path / "settings.toml")
