"""enjoy.py: scores, replays, videos and the window."""

import os
import shutil
import subprocess
import sys

import imageio_ffmpeg
import numpy as np
import pygame
import pytest

from a2c.players import make_player
from common.evaluation.replay import load_replay, save_replay
from common.evaluation.scoring import EvaluationSettings, evaluate
from minigames.spec.maps import MAPS
from tests.helpers import FIXTURES, assert_refused, command, run, run_json, wait_for
from viewer.board import Overlays
from viewer.moment import moment_at
from viewer.renderer import Renderer


def recorded(name, agent="script"):
    return evaluate(
        make_player(agent, MAPS[name], 8, None, False),
        EvaluationSettings(MAPS[name], 1),
        record=True,
    )


def picture(tracks, loop, size=(800, 450), **overlays):
    surface = pygame.Surface(size)
    Renderer(tracks, size).draw(surface, loop, Overlays(**overlays))
    return pygame.surfarray.array3d(surface)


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


def test_scores_are_reported_with_their_conditions_and_follow_the_seed():
    arguments = (
        "--agent",
        "Random",
        "--map",
        "collectmineralshards",
        "--episodes",
        "2e1",
        "--step_mul",
        16,
    )
    result = run_json("enjoy", *arguments)
    assert (
        result.items()
        >= {
            "map": "CollectMineralShards",
            "agent": "random",
            "backend": "sim",
            "step_mul": 16,
            "episodes": 20,
        }.items()
    )
    assert (result["mean"], result["std"]) == pytest.approx(
        (np.mean(result["scores"]), np.std(result["scores"]))
    )
    margin = 2.093 * np.std(result["scores"], ddof=1) / 20**0.5
    assert result["interval"] == pytest.approx(
        [result["mean"] - margin, result["mean"] + margin], abs=0.01
    )
    assert run_json("enjoy", *arguments, "--seed", 1)["scores"] != result["scores"]
    text = run("enjoy", *arguments).stdout
    assert all(
        part in text
        for part in ("simulated", f"mean {result['mean']:.1f}", "95% interval", "GrandMaster 177")
    )


def test_with_no_flags_and_no_display_the_newest_run_plays_into_a_video(finished_run, tmp_path):
    shutil.copytree(FIXTURES / "series-v1" / "CollectMineralShards", "runs/older")
    shutil.copytree(finished_run.run_dir, "runs/newer", copy_function=shutil.copyfile)
    done = run("enjoy")
    assert (
        f"newer{os.sep}best.npz" in done.stderr
        and str(tmp_path / "CollectMineralShards-1.mp4") in done.stderr
    )
    size, frames = frames_of("CollectMineralShards-1.mp4")
    assert size == (1024, 576) and len(frames) > 900 and frames[0] != frames[400]


def test_greedy_and_latest_play_differently(finished_run):
    arguments = ("--run_dir", finished_run.run_dir, "--episodes", 3, "--checkpoint", "latest")
    done = run("enjoy", *arguments, "--greedy", "--json")
    assert "checkpoint-0000000000216.npz" in done.stderr
    assert str(finished_run.evaluation["scores"]) not in done.stdout and "greedy" in done.stdout


def test_side_by_side_from_one_start_and_replayed_without_tensorflow_or_rules(tmp_path):
    done = run("enjoy", "--agent", "trained,script", "--save_replay", "out/both.replay")
    assert "agent shipped for CollectMineralShards" in done.stderr
    trained, script = load_replay(tmp_path / "out" / "both.replay")
    assert (trained.units(0) == script.units(0)).all() and (trained.agent, script.agent) == (
        "trained",
        "script",
    )
    assert (tmp_path / "out" / "both.replay").stat().st_size < 300_000
    arguments = command("enjoy", "--replay", "out/both.replay", "--video", "both.GIF")[1:]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0 and not any(
        n in done.stderr for n in ("tensorflow", "minigames.sim", "pysc2")
    )
    assert (tmp_path / "both.GIF").read_bytes()[:6] == b"GIF89a"


def test_a_map_with_no_run_and_no_shipped_agent_gets_its_script(monkeypatch, tmp_path, caplog):
    import enjoy

    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("a2c.players.SHIPPED", tmp_path)
    with caplog.at_level("INFO"):
        enjoy.command(["--map", "MoveToBeacon", "--json"])
    assert "Playing its script" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--video out.avi", ".mp4 or .gif"),
        ("--agent human", "--agent takes"),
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


@pytest.fixture
def screen(monkeypatch, tmp_path):
    """A virtual display, whose pixels are in the returned file."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    arguments = [
        "Xvfb",
        "-displayfd",
        "1",
        "-noreset",  # A reset follows each xdotool call, and refuses whoever connects meanwhile.
        "-nolisten",
        "tcp",
        "-screen",
        "0",
        "1280x800x24",
        "-fbdir",
        tmp_path,
    ]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        yield tmp_path / "Xvfb_screen0"
        server.terminate()


def test_the_window_obeys_real_keys_and_clicks(screen):
    def xdotool(*arguments):
        return subprocess.run(
            ["xdotool", *map(str, arguments)], capture_output=True, text=True
        ).stdout.strip()

    def playing_window():
        windows = xdotool("search", "--class", ".").split()
        return next(
            (w for w in windows if "episode 1, playing" in xdotool("getwindowname", w)), None
        )

    def expect(title, *action):
        xdotool(*action)
        wait_for(lambda: title in xdotool("getwindowname", window), 20)

    with subprocess.Popen(
        command("enjoy", "--agent", "script"), stderr=subprocess.PIPE, text=True
    ) as viewer:
        try:
            window = wait_for(playing_window)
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
            expect("episode 2, step 0,", "key", "n")
            xdotool("key", "q")
            assert viewer.wait(20) == 0 and "Traceback" not in viewer.stderr.read()
        finally:
            viewer.kill()
