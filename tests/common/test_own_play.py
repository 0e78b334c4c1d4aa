"""A person's play, through real input events, and learning from recorded episodes."""

import dataclasses
import subprocess
from pathlib import Path

import numpy as np
import pygame
import pytest

import a2c
import enjoy
from common.evaluation.demonstrations import load_demonstrations
from common.evaluation.recordings import with_recorded_settings
from common.evaluation.replay import load_replay, save_replay
from common.evaluation.scoring import UNKNOWN_SEEDS
from common.runs.folder import RunFolder
from minigames import units as u
from minigames.envs.vector import MinigameVectorEnv
from minigames.records import CALL
from minigames.spec import functions as fn
from minigames.spec.arguments import actions_of
from minigames.spec.seeds import Purpose
from tests.helpers import (
    TINY,
    command,
    final_weights,
    same_arrays,
    wait_for,
    window_titled,
    xdotool,
)
from viewer.controls import Controls
from viewer.human import Human
from viewer.live import LiveGame

SHORT = TINY | {"map": "CollectMineralShards"}


def test_a_person_plays_with_mouse_and_keys_and_their_replay_teaches(screen):
    Path("short.toml").write_text('base = "CollectMineralShards"\nseconds = 20')
    twin = MinigameVectorEnv("short.toml")
    twin.reset(options={"seeds": [3 << 30]})  # The first episode that --record plays.
    picture = LiveGame(twin, 0, "")
    board, moment = picture.draw(pygame.Surface((960, 760)), pygame.Rect(0, 0, 960, 704), 0)
    marines, shards = (moment.units[moment.units["kind"] == kind] for kind in (u.MARINE, u.SHARD))

    def over(unit):
        x, y = np.add(board._at(unit["x"], unit["y"]), board.rect.topleft).round().astype(int)
        return "mousemove", "--window", window, x, y

    def step(*action):
        number = int(xdotool("getwindowname", window).split("step ")[1].split(",")[0])
        xdotool(*action, "sleep", 0.1, "key", "period")
        wait_for(lambda: f"step {number + 1}," in xdotool("getwindowname", window), 30)

    arguments = ["--agent", "human", "--map", "short.toml", "--record", "played"]
    with subprocess.Popen(command("enjoy", *arguments), stdout=subprocess.PIPE, text=True) as game:
        try:
            window = wait_for(lambda: window_titled("you play, step 0, paused"))
            xdotool("windowfocus", "--sync", window)
            step(*over(marines[0]), "click", 1)
            step(*over(shards[0]), "click", 3)
            step("keydown", "shift", *over(shards[1]), "click", 3, "sleep", 0.2, "keyup", "shift")
            step("key", "ctrl+1")
            step(*over(marines[1]), "click", 1)
            step("key", "m", *over(shards[2]), "click", 1)
            corners = (
                ("mousemove", "--window", window, 40, 110),
                ("mousemove", "--window", window, 920, 680),
            )
            step(*corners[0], "mousedown", 1, *corners[1], "mouseup", 1)
            step("key", "1")
            xdotool("key", "--delay", 30, *["period"] * 10)
            xdotool("key", "plus", "plus", "plus", "plus")
            wait_for(lambda: "step 18, paused" in xdotool("getwindowname", window), 30)
            xdotool("key", "space")
            replay = wait_for(lambda: window_titled(f"seed {3 << 30}"), 30)
            xdotool("windowfocus", "--sync", replay, "key", "q")
            said = game.communicate(timeout=30)[0]
            assert "human on CollectMineralShards with seconds = 20" in said
        finally:
            game.kill()
    (track,) = load_replay(next(Path("played").iterdir()))
    click, smart, group = fn.SELECT_POINT, fn.SMART_SCREEN, fn.CONTROL_GROUP
    assert track.arrays["calls"][:9, :2].tolist() == [
        [click, 0], [smart, 0], [smart, fn.QUEUED], [group, fn.GROUP_SET], [click, 0],
        [fn.MOVE_SCREEN, 0], [fn.SELECT_RECT, 0], [group, fn.GROUP_RECALL], [fn.NO_OP, 0],
    ]  # fmt: skip
    assert track.players["score"][-1] >= 3 and track.units(7)["selected"].sum() == 2

    settings = a2c.Settings(**SHORT | dict(map="short.toml", step_mul=8, demonstrations="played"))
    (shown,) = load_demonstrations(settings)
    first = shown.actions[0, 0]
    assert shown.actions[[0, 1, 2, 4, 5], 0].tolist() == [
        first,
        first,
        3 + first,
        1 - first,
        1 - first,
    ]
    assert shown.taught[:9].tolist() == [True, True, True, False, True, True, False, False, True]


def test_the_usual_keys_build_train_and_reach_beyond_the_screen():
    def play(name, *inputs):
        env = MinigameVectorEnv(
            name, interface="pysc2", variation={"minerals": 500} if "Build" in name else None
        )
        observation, controls, made = env.reset(seed=0)[0], Controls(env.interface), []
        controls.camera = env.map.camera
        for method, *arguments in inputs:
            controls.offered = observation["available_actions"][0] > 0
            getattr(controls, method)(*arguments)
            if controls.queue:
                calls = np.array([tuple(controls.next_call(str))], CALL)
                observation = env.step(actions_of(calls, env.interface))[0]
                made.append(fn.NAMES[observation["last_actions"][0, 0]])
        return made

    def key(code):
        return "press", code, False, False

    pygame.init()
    base, site = (30.5, 27.5), (40, 30)
    workers = "drag", (22, 20), (44, 36), False
    assert play(
        "BuildMarines",
        ("click", base, False, False),
        key(pygame.K_s),
        workers,
        key(pygame.K_b),
        key(pygame.K_s),
        ("click", site, False, False),
    ) == ["select_point", "Train_SCV_quick", "select_rect", "Build_SupplyDepot_screen"]
    assert play(
        "FindAndDefeatZerglings",
        key(pygame.K_F2),
        key(pygame.K_a),
        ("click", (12, 42), False, False),
        key(pygame.K_LEFT),
        key(pygame.K_s),
        key(pygame.K_a),
        key(pygame.K_ESCAPE),
        key(pygame.K_h),
    ) == ["select_army", "Attack_minimap", "move_camera", "Stop_quick", "HoldPosition_quick"]


def test_a_refused_order_says_why(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_FRAMEBUFFER_ACCELERATION", "0")  # has_display says why.
    env = MinigameVectorEnv("BuildMarines", interface="pysc2", variation={"minerals": 100})
    observation, human = env.reset(seed=0)[0], Human(1)
    human.attach(env)
    human.begin(np.ones(1, bool), env.episode_seeds)
    controls, base, site = human._controls, (30.5, 27.5), (40, 30)

    def notice_after(keys, *click):
        nonlocal observation
        controls.notice = ""
        for key in keys:
            controls.press(ord(key), False, False)
        if click:
            getattr(controls, click[0])(*click[1:], False)
        for _ in range(2):
            human._loop, human._steps_owed = np.inf, 1
            observation = env.step(human.act(observation))[0]
        return controls.notice

    assert notice_after("") == ""
    assert notice_after("", "right_click", site) == "Select a unit first."
    assert notice_after("bs", "click", site, False) == "Select an SCV first."
    assert notice_after("", "drag", (22, 20), (44, 36)) == ""
    assert "needs a finished supply depot" in notice_after("bb", "click", site, False)
    assert notice_after("bs", "click", base, False) == "That site is blocked."
    assert notice_after("bs", "click", (20, 30), False) == "That place is outside the screen."
    assert notice_after("", "click", base, False) + notice_after("ss") == ""
    assert notice_after("s").startswith("Not enough minerals")
    pygame.display.quit()


def record(*flags):
    arguments = ["--agent", "script", "--episodes", "3", "--step_mul", "160", "--record", "shown"]
    assert enjoy.command([*arguments, *flags]) == 0
    return [load_replay(path)[0] for path in sorted(Path("shown").iterdir())]


@pytest.fixture
def recorded():
    return record()


def test_recording_again_adds_new_episodes_and_none_is_one_that_is_scored(recorded):
    seeds = {track.seed for track in record()}
    assert len(seeds) == 6 and {seed >> 30 for seed in seeds} == {Purpose.RECORDING}
    first = recorded[0]
    assert Path("shown", f"{first.map}_script_seed{first.seed}_score{first.score}.replay").exists()


def test_demonstrations_bring_their_map_or_are_picked_from_a_mixed_folder():
    record("--map", "MoveToBeacon")
    settings = a2c.Settings(**with_recorded_settings({"demonstrations": "shown"}))
    assert (settings.map, settings.step_mul) == ("MoveToBeacon", 160)
    Path("few.toml").write_text('base = "CollectMineralShards"\nshards = 5')
    record("--map", "few.toml", "--episodes", "2", "--step_mul", "80")
    with pytest.raises(a2c.UserError, match=r"shards = 5 and MoveToBeacon. Choose one with --map"):
        with_recorded_settings({"demonstrations": "shown"})
    for name, count in (("MoveToBeacon", 3), ("few.toml", 2)):
        given = with_recorded_settings({"demonstrations": "shown", "map": name})
        assert len(load_demonstrations(a2c.Settings(**given))) == count


def test_scoring_passes_over_taught_episodes_in_every_game():
    def episodes(count, **options):
        return a2c.evaluate("random", episodes=count, step_mul=480, **options).episodes

    usual = episodes(603)
    taught = {usual[number].seed for number in (0, 4, 5)}
    assert episodes(600, taught=taught) == [e for e in usual if e.seed not in taught]
    unknown = episodes(3, taught=[UNKNOWN_SEEDS])
    assert {episode.seed >> 30 for episode in unknown} == {Purpose.RECORDING}


def test_a_run_is_never_scored_on_an_episode_that_it_learned_from(small):
    """Earlier releases recorded the very episodes on which runs are scored."""
    episode = a2c.watch("script", step_mul=160)
    episode.save("old.replay")
    seed = episode.tracks[0].seed
    run = a2c.train(a2c.Settings(**SHORT, demonstrations="old.replay"))
    usual = [e.seed for e in a2c.evaluate("random", episodes=4, step_mul=160).episodes]
    assert usual[0] == seed
    assert [e["seed"] for e in run.evaluation["episode_list"]] == usual[1:]
    assert [e.seed for e in a2c.evaluate(run, episodes=3).episodes] == usual[1:]
    with pytest.raises(a2c.UserError, match="learned from the episode"):
        a2c.watch(run, seed=seed)


@pytest.mark.parametrize("interface", ["table", "pysc2"])
def test_scripted_games_replay_the_recordings_and_resume_exactly(recorded, small, interface):
    settings = a2c.Settings(
        **SHORT | dict(demonstrations="shown", kept_scripts=2, interface=interface, screen=32)
    )
    unbroken = a2c.train(settings, "unbroken")
    scores = RunFolder(unbroken.run_dir).latest().training["metrics"]["windows"]["script"]
    assert len(scores) == 6 and set(scores) <= {track.score for track in recorded}
    if interface == "table":  # A teacher's state is saved in the same way in both.
        a2c.train(settings, "broken", callback=lambda progress: progress.steps >= 96)
        a2c.resume("broken")
        assert same_arrays(final_weights("unbroken"), final_weights("broken"))


def test_recordings_that_do_not_fit_are_refused_before_a_folder_is_made(recorded):
    track = recorded[0]
    save_replay(Path("seed.replay"), [dataclasses.replace(track, seed=5)])
    calls = track.arrays["calls"] + np.int32([0, 0, 0, 999, 0, 0, 0])
    save_replay(
        Path("far.replay"), [dataclasses.replace(track, arrays=track.arrays | {"calls": calls})]
    )
    for changes, cause in (
        (dict(map="MoveToBeacon"), "is of CollectMineralShards"),
        (dict(step_mul=8), "step_mul 160"),
        (dict(demonstrations="nowhere"), "no demonstrations"),
        (dict(demonstrations="seed.replay"), "plays out differently"),
        (dict(demonstrations="far.replay"), "damaged"),
        (dict(script="shards"), "only one"),
    ):
        with pytest.raises(a2c.UserError, match=cause):
            a2c.train(a2c.Settings(**SHORT | {"demonstrations": "shown"} | changes))
    assert not Path("runs").exists()
