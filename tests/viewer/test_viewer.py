"""enjoy.py: scores, replays, videos and the window."""

import dataclasses
import functools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pygame
import pytest

import enjoy
from a2c.players import make_player
from common.config.settings import Settings
from common.evaluation.replay import load_replay, save_replay
from common.evaluation.scoring import EvaluationSettings, evaluate
from common.runs.metrics import COLUMNS
from minigames.errors import UserError
from minigames.records import SCENE, rows_of
from minigames.spec.maps import MAPS
from tests.helpers import (
    FIXTURES,
    assert_refused,
    command,
    run,
    run_json,
    wait_for,
    window_titled,
    xdotool,
)
from viewer import paint
from viewer.board import Overlays
from viewer.curve import curve_figure
from viewer.moment import moment_at
from viewer.outputs import check_outputs
from viewer.renderer import Renderer
from viewer.video import write_video


@functools.cache
def recorded(name, agent="script"):
    return evaluate(
        make_player(agent, MAPS[name], 8, {}),
        EvaluationSettings(MAPS[name], 1),
        record=True,
    )


def picture(tracks, loop, size=(800, 450), **overlays):
    surface = pygame.Surface(size)
    Renderer(tracks, size).draw(surface, loop, Overlays(**overlays))
    return pygame.surfarray.array3d(surface)


def changed(track, **arrays):
    return dataclasses.replace(track, arrays=track.arrays | arrays)


def with_policy(track):
    """As if a policy had played it, with flat distributions."""
    return changed(
        track,
        heat=np.full((track.steps, 2, 32, 32), 31, np.uint8),
        base_probabilities=np.ones((track.steps, len(track.rows))),
    )


@pytest.fixture
def written(monkeypatch):
    """Each piece of text that is drawn, with the box that it covers."""
    pieces = []

    def write(surface, words, *arguments, **options):
        pieces.append((words, paint.write(surface, words, *arguments, **options)))
        return pieces[-1][1]

    monkeypatch.setattr("viewer.panels.write", write)
    return pieces


@pytest.fixture
def enjoy_here(monkeypatch, caplog, capsys):
    """Runs the command without the cost of a new process, and gives its output and its log."""
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def play(*arguments):
        with caplog.at_level("INFO"):
            assert enjoy.command(list(map(str, arguments))) == 0
        return capsys.readouterr().out, caplog.text

    return play


def frames_of(path):
    frames = imageio_ffmpeg.read_frames(str(path))
    return next(frames)["size"], list(frames)


@pytest.mark.parametrize("name", MAPS)
def test_every_map_is_recorded_saved_and_drawn(name, tmp_path):
    result = recorded(name)
    save_replay(tmp_path / "episode", [result.track])
    (track,) = load_replay(tmp_path / "episode")
    assert track.summary()["scores"] == result.scores
    assert (picture([track], 300.5) == picture([result.track], 300.5)).all()
    for size in ((480, 300), (500, 900), (1900, 400)):
        assert (picture([track], 0, size) != picture([track], 10**6, size)).any()


def test_units_move_smoothly_between_steps():
    track = recorded("MoveToBeacon").track
    xs = [moment_at(track, loop).units["x"][0] for loop in (16, 20, 24)]
    assert xs[0] != xs[2] and xs[1] == pytest.approx((xs[0] + xs[2]) / 2)


def test_each_overlay_draws_something(finished_run):
    (policy,) = load_replay(max((finished_run.run_dir / "replays").iterdir()))
    step = int(policy.arrays["targets_used"].any(1).argmax())
    script = recorded("CollectMineralShards").track
    for name, track, loop in (
        ("heat", policy, 160 * step),
        *((n, script, 60) for n in ("orders", "trails", "routes")),
    ):
        assert (picture([track], loop) != picture([track], loop, **{name: False})).any(), name


@pytest.mark.parametrize(
    ("name", "agent", "cause"),
    [("MoveToBeacon", "script", "time is up"), ("DefeatRoaches", "random", "every marine died")],
)
def test_the_last_frame_says_why_the_episode_is_over(name, agent, cause, written):
    track = recorded(name, agent).track
    picture([track], track.players["loop"][-1] - 1)
    assert not any("over" in words for words, _ in written)
    picture([track], track.players["loop"][-1])
    assert f"Episode over: {cause}" in dict(written)


@pytest.mark.parametrize("name", MAPS)
@pytest.mark.parametrize(("panes", "size"), [(1, (1024, 576)), (2, (1152, 672)), (4, (1536, 672))])
def test_no_text_is_printed_over_other_text(name, panes, size, written):
    picture([with_policy(recorded(name).track)] * panes, 10**6, size)
    boxes = [box.inflate(0, -box.height // 3) for _, box in written]  # Less the line spacing.
    for place, box in enumerate(boxes):
        assert box.collidelist(boxes[:place]) == -1, written[place]


def test_a_target_that_no_step_reads_shows_no_heat():
    track = with_policy(recorded("MoveToBeacon").track)
    for head, shown in enumerate((True, False)):
        heat = track.arrays["heat"].copy()
        heat[:, head] = 0
        loop = 8 * int(track.arrays["targets_used"].any(1).argmax())
        assert (picture([track], loop) != picture([changed(track, heat=heat)], loop)).any() == shown


def test_gas_is_shown_and_a_building_site_is_unlike_a_building(written):
    track = recorded("CollectMineralsAndGas").track
    pictures = []
    for progress in (1, 0.999):
        units = track.arrays["units"].copy()
        rows_of(units, SCENE)["progress"] = progress
        pictures.append(picture([changed(track, units=units)], 0))
    assert (pictures[0] != pictures[1]).any(2).sum() > 5000  # Far more than its progress bar.
    assert any("50 minerals · 0 gas" in words for words, _ in written)


def test_a_short_runs_curve_is_scaled_to_its_scores_and_marks_each():
    def axes_of(*rows):
        filled = [dict.fromkeys(COLUMNS) | {"seconds": 1} | row for row in rows]
        return curve_figure(filled, Settings(), "simulated").axes[0]

    short = axes_of({"steps": 50_000, "a2c_episodes": 96, "a2c_score": 21})
    assert short.get_ylim()[1] < 30 and short.lines[0].get_marker() == "o" and not short.texts
    assert axes_of({"steps": 9, "a2c_episodes": 1, "a2c_score": 150}).get_ylim()[1] > 177
    assert "No training episode has ended" in axes_of().texts[0].get_text()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """One file of each kind, by the suffix that its kind has."""
    folder, tracks = tmp_path_factory.mktemp("kinds"), [recorded("DefeatRoaches", "random").track]
    for suffix in (".mp4", ".gif"):
        write_video(folder / f"a{suffix}", tracks)
    save_replay(folder / "a.replay", tracks)
    shutil.copy(FIXTURES / "server-v1.SC2Replay", folder)
    shutil.copy(FIXTURES / "series-v1" / "CollectMineralShards" / "best.npz", folder)
    (folder / "notes.txt").write_text("my results")
    return {path.suffix: path for path in folder.iterdir()}


@pytest.mark.parametrize("suffix", [".mp4", ".gif", ".replay", ".SC2Replay"])
def test_an_output_replaces_only_a_file_of_its_own_kind(files, suffix):
    path = Path(f"output{suffix}")
    outputs = (path, None) if suffix in (".mp4", ".gif") else (None, path)
    path.touch()
    check_outputs(*outputs)
    for kind, source in files.items():
        shutil.copy(source, path)
        if kind == suffix:
            check_outputs(*outputs)
        else:
            with pytest.raises(UserError, match="exists and is not"):
                check_outputs(*outputs)


def test_saving_a_replay_over_weights_is_refused_before_anything_is_played(files):
    shutil.copy(files[".npz"], "best.npz")
    done = run("enjoy", "--save_replay", "best.npz")
    assert_refused(done, "best.npz exists and is not an sc2-a2c replay")
    assert len(done.stderr.splitlines()) == 1
    assert Path("best.npz").read_bytes() == files[".npz"].read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("suffix", [".mp4", ".gif"])
@pytest.mark.parametrize("cause", ["No space left on device", "ffmpeg stopped"])
def test_a_video_that_cannot_be_written_leaves_the_old_one(files, suffix, cause):
    import resource

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    video = Path(shutil.copy(files[suffix], f"video{suffix}"))
    if cause.startswith("No space"):
        Path(f".partial-{video}").symlink_to("/dev/full")
    arguments = command("enjoy", "--replay", files[".replay"], "--video", video)
    done = subprocess.run(
        [sys.executable, "-B", *arguments[1:]],
        capture_output=True,
        text=True,
        preexec_fn=limit_files,
    )
    assert_refused(done, f"Cannot write {video}: {cause}")
    assert len(done.stderr.splitlines()) == 1
    assert video.read_bytes() == files[suffix].read_bytes() and os.listdir() == [video.name]


def test_scores_are_reported_with_their_conditions_and_follow_the_seed(enjoy_here):
    arguments = ["--agent=Random", "--map=collectmineralshards", "--episodes=2e1", "--step_mul=16"]
    result = run_json("enjoy", *arguments)
    conditions = dict(map="CollectMineralShards", agent="random", backend="sim", step_mul=16)
    assert result.items() >= conditions.items() and result["episodes"] == 20
    assert (result["mean"], result["std"]) == pytest.approx(
        (np.mean(result["scores"]), np.std(result["scores"]))
    )
    margin = 2.093 * np.std(result["scores"], ddof=1) / 20**0.5
    assert result["interval"] == pytest.approx(
        [result["mean"] - margin, result["mean"] + margin], abs=0.01
    )
    other_seed, _ = enjoy_here(*arguments, "--seed", 1, "--json")
    assert json.loads(other_seed)["scores"] != result["scores"]
    text, _ = enjoy_here(*arguments)
    assert all(
        part in text
        for part in ("simulated", f"mean {result['mean']:.1f}", "95% interval", "GrandMaster 177")
    )


def test_with_no_flags_and_no_display_the_newest_run_plays_into_a_video(
    finished_run, tmp_path, enjoy_here, monkeypatch
):
    monkeypatch.setattr("viewer.video._LOOPS_PER_FRAME", 48)
    shutil.copytree(FIXTURES / "series-v1" / "CollectMineralShards", "runs/older")
    shutil.copytree(finished_run.run_dir, "runs/newer", copy_function=shutil.copyfile)
    _, log = enjoy_here()
    assert f"newer{os.sep}best.npz" in log and str(tmp_path / "CollectMineralShards-1.mp4") in log
    size, frames = frames_of("CollectMineralShards-1.mp4")
    held = 30  # The last frame stays for a second.
    assert size == (1024, 576) and len(frames) == 1920 // 48 + 1 + held and frames[0] != frames[20]


def test_greedy_and_latest_play_differently(finished_run, enjoy_here):
    arguments = ("--run_dir", finished_run.run_dir, "--episodes", 3, "--checkpoint", "latest")
    output, log = enjoy_here(*arguments, "--greedy", "--json")
    assert "checkpoint-0000000000216.npz" in log
    assert str(finished_run.evaluation["scores"]) not in output and "greedy" in output


def test_agents_play_side_by_side_from_one_start(enjoy_here):
    path = Path("out/both.replay")
    _, log = enjoy_here("--agent", "trained,script", "--save_replay", path)
    assert "agent shipped for CollectMineralShards" in log
    trained, script = load_replay(path)
    assert (trained.agent, script.agent) == ("trained", "script")
    assert (trained.units(0) == script.units(0)).all() and path.stat().st_size < 300_000


def test_a_replay_plays_without_tensorflow_or_the_simulator(files):
    save_replay(Path("both.replay"), load_replay(files[".replay"]) * 2)
    arguments = command("enjoy", "--replay", "both.replay", "--video", "both.GIF")[1:]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0
    assert not any(name in done.stderr for name in ("tensorflow", "minigames.sim", "pysc2"))
    assert Path("both.GIF").read_bytes()[:6] == b"GIF89a"


def test_a_map_with_no_run_and_no_shipped_agent_gets_its_script(monkeypatch, tmp_path, enjoy_here):
    monkeypatch.setattr("a2c.players.SHIPPED", tmp_path)
    assert "Playing its script" in enjoy_here("--map", "MoveToBeacon", "--json")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--video out.avi", ".mp4 or .gif"),
        ("--video a.gif --save_replay a.gif", "its own file"),
        ("--save_replay file", "exists and is not"),
        ("--agent humane", "An agent is one of"),
        ("--agent human", "needs a display"),
        ("--episodes 0", "--episodes must be"),
        ("--run_dir nowhere", "no saved run"),
        ("--replay file", "not an sc2-a2c replay"),
        ("--replay missing", "missing"),
        ("--replay file --seed 3", "--seed cannot go with"),
        ("--agent script --greedy", "--greedy is for"),
        ("--agent script --save_replay x.SC2Replay", "--backend sc2"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, arguments, cause):
    (tmp_path / "file").write_text("not what you think")
    done = run("enjoy", *arguments.split())
    assert_refused(done, cause)
    assert len(done.stderr.splitlines()) == 1


def test_the_window_obeys_real_keys_and_clicks(screen):
    def expect(title, *action):
        xdotool(*action)
        wait_for(lambda: title in xdotool("getwindowname", window), 20)

    with subprocess.Popen(
        command("enjoy", "--agent", "script"), stderr=subprocess.PIPE, text=True
    ) as viewer:
        try:
            window = wait_for(lambda: window_titled("episode 1, playing"))
            xdotool("windowfocus", "--sync", window)
            expect("playing, 4x", "key", "Up")
            expect("paused", "key", "space")
            expect("step 0,", "key", "Home")
            expect("step 2,", "key", "Right", "Right", "Right", "Left")
            expect("step 120,", "mousemove", "--window", window, 514, 584, "click", 1)
            for action in (("key", "r"), ("key", "t"), ("windowsize", window, 700, 640)):
                before = screen.read_bytes()
                xdotool(*action)
                wait_for(lambda before=before: screen.read_bytes() != before, 20)
            quarter_of_the_new_bar = ("mousemove", "--window", window, 185, 596, "click", 1)
            wait_for(
                lambda: (
                    xdotool(*quarter_of_the_new_bar)
                    or "step 60," in xdotool("getwindowname", window)
                ),
                20,
            )
            expect("over, paused", "mousemove", "--window", window, 688, 596, "click", 1)
            expect("episode 2, step 0,", "key", "n")
            xdotool("key", "q")
            assert viewer.wait(20) == 0 and "Traceback" not in viewer.stderr.read()
        finally:
            viewer.kill()
