"""The picture, the files that it is written to, and the training's panel and curve."""

import dataclasses
import functools
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pygame
import pytest

import a2c
from a2c.players import make_player
from common.config.settings import Settings
from common.evaluation import replay
from common.evaluation.replay import load_replay, save_replay
from common.evaluation.scoring import EvaluationSettings, evaluate
from common.runs.metrics import COLUMNS
from minigames.errors import UserError
from minigames.records import SCENE, rows_of
from minigames.spec.maps import MAPS
from minigames.spec.variations import vary
from minigames.units import MARINE, SHARD
from tests.helpers import FIXTURES, assert_refused, command
from viewer import paint
from viewer.board import Board, Overlays
from viewer.curve import curve_figure
from viewer.moment import marine_numbers, moment_at
from viewer.outputs import Outputs
from viewer.progress import ProgressDisplay
from viewer.renderer import Renderer
from viewer.video import write_video


@functools.cache
def recorded(name, agent="script", **variation):
    spec = vary(MAPS[name], variation)
    return evaluate(make_player(agent, spec, 8, {}), EvaluationSettings(spec, 1), record=True)


def short(name):
    return recorded(name, seconds=30).track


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
        base_probabilities=np.ones((track.steps, len(track.base_actions))),
    )


@pytest.fixture
def written(monkeypatch):
    """Each piece of text that is drawn, with the box that it covers and its surface."""
    pieces, real_write = [], paint.write

    def write(surface, words, *arguments, **options):
        pieces.append((words, real_write(surface, words, *arguments, **options), surface))
        return pieces[-1][1]

    monkeypatch.setattr("viewer.panels.write", write)
    monkeypatch.setattr("viewer.paint.write", write)
    return pieces


def words_in(written):
    return [words for words, *_ in written]


@pytest.mark.parametrize("name", MAPS)
def test_every_map_is_saved_and_drawn_with_no_text_over_other_text(name, tmp_path, written):
    save_replay(tmp_path / "episode", [short(name)])
    (track,) = load_replay(tmp_path / "episode")
    assert [track.score] == recorded(name, seconds=30).scores
    assert (picture([track], 100.5) == picture([short(name)], 100.5)).all()
    for size in ((480, 300), (500, 900), (1900, 400)):
        assert (picture([track], 0, size) != picture([track], 10**6, size)).any()
    for panes, size in ((1, (1024, 576)), (2, (1152, 672)), (4, (1536, 672))):
        written.clear()
        picture([with_policy(track)] * panes, 10**6, size)
        texts = [(words, box) for words, box, surface in written if surface.get_size() == size]
        boxes = [box.inflate(0, -box.height // 3) for _, box in texts]  # Less the line spacing.
        for place, box in enumerate(boxes):
            assert box.collidelist(boxes[:place]) == -1, texts[place]
        assert "first target" in words_in(written) and "xy" not in " ".join(words_in(written))


def test_a_marine_has_the_number_by_which_the_agent_knows_it():
    seen = []

    def right_marine_moves(observation):
        seen.append(observation.marines.x.tolist())
        return observation.action("marine 1 moves", (30, 3))

    (track,) = a2c.watch(right_marine_moves, variation={"seconds": 10}).tracks
    numbers, units = marine_numbers(track), track.units(track.steps)
    marines = sorted(units[units["kind"] == MARINE], key=lambda unit: unit["x"])
    assert seen[-1][0] < seen[-1][1]
    assert numbers[0] == numbers[-1] == {marines[0]["tag"]: 0, marines[1]["tag"]: 1}
    assert not any(marine_numbers(short("DefeatRoaches")))


def test_the_axes_count_the_pixels_that_the_agent_sees(written):
    seen = []
    (track,) = a2c.watch(
        lambda observation: seen.append(observation.find("shard")) or observation.action("no-op"),
        variation={"seconds": 1, "shards": 1},
    ).tracks
    board = Board(track, pygame.Rect(0, 0, 900, 700), 16)
    board.draw(pygame.Surface((900, 700)), moment_at(track, 0), Overlays())
    (shard,) = track.units(0)[track.units(0)["kind"] == SHARD]
    ticks = [(int(words), box) for words, box, _ in written if words.isdigit()]
    for axis, (name, side) in enumerate((("x", "top"), ("y", "left"))):
        own = [(n, box) for n, box in ticks if getattr(box, side) < getattr(board.rect, side)]
        world = [board.world_at(box.center)[axis] for _, box in own]
        pixel = np.polyval(np.polyfit(world, [n for n, _ in own], 1), shard[name])
        assert abs(pixel - seen[0][name][0]) <= 0.55


def test_the_legend_names_what_the_episode_has(written):
    picture([short("CollectMineralShards")], 0)
    assert {"marine", "shard", "plan"} <= set(words_in(written))
    assert "our shot" not in words_in(written)
    written.clear()
    picture([short("DefeatRoaches")], 0)
    assert {"roach", "our shot", "their attack"} <= set(words_in(written))
    assert "plan" not in words_in(written)


def test_a_health_bar_stays_on_its_own_unit():
    track = short("DefeatRoaches")
    hurt = track.arrays["units"].copy()
    place = int(np.flatnonzero(track.units(0)["kind"] == MARINE)[4])
    rows_of(hurt, SCENE)["health"][place] = 20
    surfaces = [pygame.Surface((900, 700)) for _ in range(2)]
    for surface, each in zip(surfaces, (track, changed(track, units=hurt)), strict=True):
        board = Board(each, surface.get_rect(), 16)
        board.draw(surface, moment_at(each, 0), Overlays())
    before, after = map(pygame.surfarray.array3d, surfaces)
    points = np.array([board.world_at(pixel) for pixel in np.argwhere((before != after).any(2))])
    marine = track.units(0)[place]
    assert np.hypot(*(points - (marine["x"], marine["y"])).T).max() < 0.42  # Its radius is 0.375.


def test_units_move_smoothly_between_steps():
    track = short("MoveToBeacon")
    xs = [moment_at(track, loop).units["x"][0] for loop in (16, 20, 24)]
    assert xs[0] != xs[2] and xs[1] == pytest.approx((xs[0] + xs[2]) / 2)


def test_each_overlay_draws_something():
    script = short("CollectMineralShards")
    policy, step = with_policy(script), int(script.arrays["targets_used"].any(1).argmax())
    for name, track, loop in (
        ("heat", policy, 8 * step),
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
    assert not any("over" in words for words in words_in(written))
    picture([track], track.players["loop"][-1])
    assert f"Episode over: {cause}" in words_in(written)


def test_a_target_that_no_step_reads_shows_no_heat():
    track = with_policy(short("MoveToBeacon"))
    for head, shown in enumerate((True, False)):
        heat = track.arrays["heat"].copy()
        heat[:, head] = 0
        loop = 8 * int(track.arrays["targets_used"].any(1).argmax())
        assert (picture([track], loop) != picture([changed(track, heat=heat)], loop)).any() == shown


def test_gas_is_shown_and_a_building_site_is_unlike_a_building(written):
    track = short("CollectMineralsAndGas")
    pictures = []
    for progress in (1, 0.999):
        units = track.arrays["units"].copy()
        rows_of(units, SCENE)["progress"] = progress
        pictures.append(picture([changed(track, units=units)], 0))
    assert (pictures[0] != pictures[1]).any(2).sum() > 4000  # Far more than its progress bar.
    assert any("50 minerals · 0 gas" in words for words in words_in(written))


def axes_of(*rows, label="simulated", **settings):
    filled = [dict.fromkeys(COLUMNS) | {"seconds": 1} | row for row in rows]
    return curve_figure(filled, Settings(**settings), label).axes[0]


def test_a_short_runs_curve_is_scaled_to_its_scores_and_marks_each():
    brief = axes_of({"steps": 50_000, "a2c_episodes": 96, "a2c_score": 21}, label="real game")
    assert brief.get_ylim()[1] < 30 and brief.lines[0].get_marker() == "o" and not brief.texts
    assert "No training episode has ended" in axes_of().texts[0].get_text()


def test_a_curve_names_changed_physics_and_has_published_scores_only_for_the_real_game():
    row = {"steps": 9, "a2c_episodes": 1, "a2c_score": 150}
    assert "GrandMaster (177)" in axes_of(row, label="real game").get_legend_handles_labels()[1]
    simulated = axes_of(row, physics={"marine_speed": 8})
    assert len(simulated.lines) == 1 and "marine_speed = 8" in simulated.get_title()


def test_the_panel_leaves_the_cursor_on_a_blank_line_where_ctrl_c_cannot_wrap(monkeypatch, capsys):
    for name, value in dict(FORCE_COLOR="1", TERM="xterm", COLUMNS="80").items():
        monkeypatch.setenv(name, value)
    settings, display = Settings(physics={"marine_speed": 8}), ProgressDisplay()
    counts = dict.fromkeys(("steps", "script_steps", "updates", "episodes", "seconds"), 9)
    scores = dict(scripted_games=0, score=70.6, script_score=None, best_score=None)
    display.show(a2c.Progress(settings, "training", "simulated", 0.5, **counts, **scores))
    shown = capsys.readouterr().err
    display.close()
    assert shown.endswith("╯\n") and "GrandMaster" not in shown
    assert all(words in shown for words in ("70.6", "marine_speed = 8", "simulated"))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """One file of each kind, by the suffix that its kind has."""
    folder, track = tmp_path_factory.mktemp("kinds"), recorded("MoveToBeacon", seconds=3).track
    tracks = [dataclasses.replace(track, agent="</p><script>document.title='run'</script>")]
    for suffix in (".mp4", ".gif", ".html", ".png"):
        write_video(folder / f"a{suffix}", tracks)
    save_replay(folder / "a.replay", tracks)
    shutil.copy(FIXTURES / "server-v1.SC2Replay", folder)
    shutil.copy(FIXTURES / "series-v1" / "CollectMineralShards" / "best.npz", folder)
    (folder / "mine.htm").write_text("<!DOCTYPE html><p>My results")
    return {path.suffix: path for path in folder.iterdir()}


@pytest.mark.parametrize("suffix", [".mp4", ".gif", ".html", ".png", ".replay", ".SC2Replay"])
def test_an_output_replaces_only_a_file_of_its_own_kind(files, suffix):
    path = Path(f"output{suffix}")
    outputs = Outputs(replay=path) if "eplay" in suffix else Outputs(video=path)
    path.touch()
    outputs.check()
    for kind, source in files.items():
        shutil.copy(source, path)
        if kind == suffix:
            outputs.check()
        else:
            with pytest.raises(UserError, match="exists and is not"):
                outputs.check()


def test_a_page_needs_no_other_file_and_keeps_names_as_text(files):
    page = files[".html"].read_text()
    assert re.findall(r'(?:src|href)="([^;"]*)', page) == ["data:video/mp4", "data:video/webm"]
    assert page.count("<script>") == 1 and "&lt;/p&gt;&lt;script&gt;" in page


def test_a_picture_is_the_renderers_frame_at_the_step_asked_for():
    episode = a2c.watch("script", map="MoveToBeacon", variation={"seconds": 5})
    for step, loop in ((4, 32), (None, 80)):
        episode.save("frame.png", step)
        saved = pygame.surfarray.array3d(pygame.image.load("frame.png"))
        assert (saved == picture(episode.tracks, loop, (1024, 576))).all()
    with pytest.raises(UserError, match="no step 11"):
        episode.save("frame.png", 11)


def test_every_replay_that_is_written_can_be_read(monkeypatch):
    track = short("CollectMineralShards")
    longest = 3600 * 16 * (256 * SCENE.itemsize + 200 * 16 + 3 * 32 * 32 + 200)
    assert longest < replay.FORMAT.max_bytes  # An hour of 256 units at step_mul 1, with overlays.
    size = sum(array.nbytes for array in track.arrays.values())
    monkeypatch.setattr(replay, "FORMAT", replay.FORMAT._replace(max_bytes=2**17 + 2 * size))
    save_replay(Path("a.replay"), [track] * 2)
    with pytest.raises(UserError, match="the limit for a replay"):
        save_replay(Path("a.replay"), [track] * 3)
    assert len(load_replay(Path("a.replay"))) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("suffix", [".mp4", ".gif", ".html", ".png"])
def test_a_full_disk_leaves_the_old_video(files, suffix):
    video = Path(shutil.copy(files[suffix], f"video{suffix}"))
    Path(f".partial-{video}").symlink_to("/dev/full")
    with pytest.raises(UserError, match=f"Cannot write {video}: No space left on device"):
        write_video(video, load_replay(files[".replay"]))
    assert video.read_bytes() == files[suffix].read_bytes() and os.listdir() == [video.name]


@pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits")
def test_an_encoder_that_is_killed_leaves_the_old_video_and_a_replay_needs_no_simulator(files):
    import resource

    video = Path(shutil.copy(files[".gif"], "video.GIF"))
    arguments = command("enjoy", "--replay", files[".replay"], "--video", video)
    done = subprocess.run(
        [sys.executable, "-B", "-X", "importtime", *arguments[1:]],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5_000, 5_000)),
    )
    assert not any(name in done.stderr for name in ("tensorflow", "minigames.sim", "pysc2"))
    done.stderr = re.sub("import time:.*\n", "", done.stderr)
    assert_refused(done, f"Cannot write {video}: ffmpeg stopped")
    assert video.read_bytes() == files[".gif"].read_bytes() and os.listdir() == [video.name]
