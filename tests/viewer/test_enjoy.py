"""enjoy.py, a2c.evaluate and a2c.watch: each option takes effect or is refused."""

import dataclasses
import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest

import a2c
import enjoy
from common.evaluation.replay import load_replay
from common.evaluation.report import describe_scores
from common.runs.checkpoint import load_checkpoint, save_checkpoint
from minigames.spec.seeds import advance
from minigames.units import SHARD
from tests.helpers import FIXTURES, assert_refused, command, run, wait_for, window_titled, xdotool

SHORT = {"seconds": 20}
AGENT = """
import os
print("loading")

class Agent:
    def act(self, observation):
        print("thinking")
        os.write(1, b"as a child process would")
        return observation.action("no-op")
"""


@pytest.fixture
def enjoy_here(caplog, capsys):
    """Runs the command without the cost of a new process, and gives its output and its log."""

    def play(*arguments):
        caplog.clear()
        with caplog.at_level("INFO"):
            assert enjoy.command(list(map(str, arguments))) == 0
        output = capsys.readouterr().out
        return json.loads(output) if "--json" in arguments else output, caplog.text

    return play


@pytest.fixture
def weights(finished_run, monkeypatch):
    """Saves the run's best weights under other settings. A script stands in for the network."""
    from a2c.players import make_player

    def stand_in(agent, spec, step_mul, options):
        name = getattr(agent, "name", agent)
        return make_player("script", spec, step_mul, options)._replace(name=name)

    def save(path, **changes):
        checkpoint = load_checkpoint(finished_run.run_dir / "best.npz")
        settings = dataclasses.replace(checkpoint.settings, **changes)
        Path(path).parent.mkdir(exist_ok=True)
        save_checkpoint(Path(path), checkpoint._replace(settings=settings))
        return path

    monkeypatch.setattr("a2c.evaluators.make_player", stand_in)
    return save


def test_scores_are_reported_with_their_conditions_and_follow_the_seed(enjoy_here):
    arguments = ["--agent=Random", "--map=collectmineralshards", "--episodes=2e1", "--step_mul=16"]
    result, _ = enjoy_here(*arguments, "--json")
    conditions = dict(map="CollectMineralShards", agent="random", backend="sim", step_mul=16)
    assert result.items() >= conditions.items() and result["episodes"] == 20
    assert (result["mean"], result["std"]) == pytest.approx(
        (np.mean(result["scores"]), np.std(result["scores"]))
    )
    margin = 2.093 * np.std(result["scores"], ddof=1) / 20**0.5
    assert result["interval"] == pytest.approx(
        [result["mean"] - margin, result["mean"] + margin], abs=0.01
    )
    assert enjoy_here(*arguments, "--seed", 1, "--json")[0]["scores"] != result["scores"]
    text, _ = enjoy_here(*arguments)
    worst = min(result["episode_list"], key=lambda episode: episode["score"])
    assert f"worst: episode {worst['number']}, seed {worst['seed']}: score {result['min']}" in text
    assert "simulated" in text and f"mean {result['mean']:.1f}, 95% interval" in text
    assert "GrandMaster" not in text and max(map(len, text.splitlines())) < 80
    assert "GrandMaster 177" in describe_scores(result | {"label": "real game"})


def test_in_a_narrow_terminal_a_summary_breaks_between_its_figures(monkeypatch):
    result = a2c.evaluate("random", episodes=2, variation=SHORT | {"shards": [5, 9], "marines": 3})
    monkeypatch.setenv("COLUMNS", "48")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    lines = repr(result).splitlines()
    assert (
        max(map(len, lines)) < 48 and lines[1] == "    marines = 3, seconds = 20, shards = [5, 9]"
    )


def test_a_listed_episode_opens_by_its_number_or_its_seed_and_had_the_listed_draws():
    variation = SHORT | {"shards": [5, 40]}
    episodes = a2c.evaluate("random", episodes=300, variation=variation).episodes
    for listed in (episodes[0], episodes[7], episodes[299]):
        for choice in ({"episode": listed.number}, {"seed": listed.seed}):
            (track,) = a2c.watch("random", variation=variation, **choice).tracks
            assert (track.seed, track.score) == (listed.seed, listed.score)
            assert {"shards": (track.units(0)["kind"] == SHARD).sum()} == listed.drawn
    as_map = a2c.evaluate("random", {"base": "CollectMineralShards"} | variation, episodes=3)
    assert as_map.episodes == episodes[:3]


@pytest.mark.parametrize(("which", "pick"), [("best", max), ("worst", min)])
def test_the_best_and_worst_episodes_of_an_agent_with_its_own_dice_are_the_scored_ones(which, pick):
    dice = random.Random()

    def wander(observation):
        return observation.action("army attacks", (dice.randrange(32), dice.randrange(32)))

    options = dict(map="DefeatZerglingsAndBanelings", episodes=40, step_mul=64)
    dice.seed(1)
    expected = pick(a2c.evaluate(wander, **options).episodes, key=lambda episode: episode.score)
    dice.seed(1)
    own, script = a2c.watch(wander, "script", episode=which, **options).tracks
    assert (own.score, own.seed, script.seed) == (expected.score, expected.seed, expected.seed)


def test_the_command_opens_the_worst_episode(enjoy_here):
    arguments = ["--agent", "random", "--step_mul", 64, "--episodes", 9, "--json"]
    scored, _ = enjoy_here(*arguments)
    worst, log = enjoy_here(*arguments, "--episode", "Worst", "--video", "a.png", "--step", 3)
    assert worst["episode_list"] == [min(scored["episode_list"], key=lambda e: e["score"])]
    assert "9 episodes" in log and Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_changed_physics_takes_effect_and_shows_in_every_score(enjoy_here):
    Path("fast.toml").write_text("format_version = 1\nmarine_speed = 8")
    arguments = ["--agent", "script", "--map", "MoveToBeacon", "--episodes", 1]
    usual, _ = enjoy_here(*arguments, "--json")
    text, _ = enjoy_here(*arguments, "--physics", "fast.toml", "--save_replay", "a.replay")
    replayed, _ = enjoy_here("--replay", "a.replay", "--json")
    assert "physics" not in usual and "script on MoveToBeacon with marine_speed = 8\n" in text
    assert replayed["physics"] == {"marine_speed": 8} and replayed["mean"] > 2 * usual["mean"]


def test_side_by_side_each_run_has_its_own_conditions_unless_they_are_given(weights, enjoy_here):
    paths = [
        weights("a/best.npz", step_mul=8, physics={"marine_speed": 1}),
        weights("b/best.npz", step_mul=8, variation={"marine_speed": 8, "shards": 21}),
    ]
    arguments = ["--run_dir", ",".join(paths), "--json"]
    slow, fast = enjoy_here(*arguments)[0]["agents"]
    assert (slow["agent"], fast["agent"]) == ("best.npz (a)", "best.npz (b)")
    assert slow["physics"] == {"marine_speed": 1} and "physics" not in fast
    assert fast["variation"]["marine_speed"] == 8 and fast["mean"] > 1.5 * slow["mean"]
    first, second = enjoy_here(*arguments, "--physics", "4.10")[0]["agents"]
    assert "physics" not in first and second["variation"] == {"shards": 21}
    assert slow["mean"] < first["mean"] and second["mean"] < fast["mean"]


def test_agents_of_one_name_are_told_apart_and_their_prints_leave_the_json_alone():
    for student in ("ann", "bob"):
        Path(student).mkdir()
        Path(student, "agent.py").write_text(AGENT)
    agents = "ann/agent.py:Agent,bob/agent.py:Agent,random,random"
    done = run("enjoy", "--agent", agents, "--step_mul", 960, "--json")
    names = [each["agent"] for each in json.loads(done.stdout)["agents"]]
    assert names == ["Agent (ann/agent.py)", "Agent (bob/agent.py)", "random (3)", "random (4)"]
    assert all(words in done.stderr for words in ("loading", "thinking", "child process"))


def test_the_interface_and_its_sizes_take_effect():
    options = dict(interface="pysc2", screen=48, minimap=24, variation=SHORT)
    (track,) = a2c.watch("random", **options).tracks
    assert (track.interface, track.screen, track.minimap) == ("pysc2", 48, 24)


def test_with_no_flags_and_no_display_the_newest_run_plays_into_a_video(
    finished_run, enjoy_here, monkeypatch
):
    monkeypatch.setattr("viewer.video._LOOPS_PER_FRAME", 192)
    shutil.copytree(FIXTURES / "series-v1" / "CollectMineralShards", "runs/older")
    shutil.copytree(finished_run.run_dir, "runs/newer", copy_function=shutil.copyfile)
    text, log = enjoy_here()
    score = finished_run.evaluation["scores"][0]
    name = f"CollectMineralShards_trained_seed2147483648_score{score}.mp4"
    assert f"newer{os.sep}best.npz" in log and name in log and f"score {score}" in text
    about, *frames = imageio_ffmpeg.read_frames(name)
    held = 30  # The last frame stays for a second.
    assert about["size"] == (1024, 576) and len(frames) == 11 + held and frames[0] != frames[5]


def test_greedy_play_of_the_latest_checkpoint_beside_the_script(finished_run, enjoy_here):
    arguments = ("--run_dir", finished_run.run_dir, "--checkpoint", "latest", "--greedy")
    _, log = enjoy_here(*arguments, "--agent", "trained,script", "--save_replay", "out/both.replay")
    trained, script = load_replay(Path("out/both.replay"))
    assert "checkpoint-0000000000216.npz" in log
    assert (trained.agent, script.agent, script.step_mul) == ("trained, greedy", "script", 160)
    assert (trained.units(0) == script.units(0)).all()
    assert (trained.arrays["actions"][:, 0] == trained.arrays["base_probabilities"].argmax(1)).all()


def test_with_no_run_the_shipped_agent_plays_or_else_the_script(weights, monkeypatch, enjoy_here):
    assert "agent shipped for MoveToBeacon" in enjoy_here("--map", "MoveToBeacon", "--json")[1]
    monkeypatch.setattr("a2c.players.SHIPPED", Path("nowhere"))
    assert "Playing its script" in enjoy_here("--map", "MoveToBeacon", "--json")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--video out.avi", "must end in .mp4"),
        ("--video a.gif --save_replay a.gif", "its own file"),
        ("--video a.gif --step 3", "--step chooses"),
        ("--agent humane", "An agent is one of"),
        ("--agent human", "needs a display"),
        ("--agent human --episode worst", "A person cannot"),
        ("--episodes 0", "--episodes must be"),
        ("--episode -1", "must be best, worst or"),
        ("--episode 2147483648", "own seed"),
        ("--agent random --episode 5 --episodes 5", "no episode 5"),
        ("--agent random --episode 5 --record out", "cannot go with --record"),
        ("--agent random --episode 5 --backend sc2", "for the simulator"),
        ("--agent random --physics 5.0.16 --backend sc2", "for the simulator"),
        ("--agent random --physics fast.toml --map slow.toml", "Both the variation and"),
        ("--run_dir nowhere", "no saved run"),
        ("--run_dir X --map MoveToBeacon", "no saved run of MoveToBeacon"),
        ("--run_dir X/best.npz --map MoveToBeacon", "trained on CollectMineralShards"),
        ("--run_dir X,X --agent script", "do not play"),
        ("--run_dir X --agent X", "do not play"),
        ("--run_dir X/best.npz --checkpoint latest", "no latest checkpoint"),
        ("--checkpoint latest", "no latest checkpoint"),
        ("--run_dir X --policy mine.py:Network", "a network of your own"),
        ("--agent script --checkpoint latest", "--checkpoint is for"),
        ("--agent script --greedy", "--greedy is for"),
        ("--agent script --policy mine.py:Network", "--policy is for"),
        ("--agent script --interface pysc2", "no effect on script"),
        ("--agent script --minimap 64", "no effect on script"),
        ("--agent random --screen 64", "needs --interface pysc2"),
        ("--agent script --save_replay x.SC2Replay", "--backend sc2"),
        ("--replay fast.toml", "not an sc2-a2c replay"),
        ("--replay a.replay --seed 3", "--seed cannot go with"),
        ("--replay a.SC2Replay --video a.gif", "--video cannot go with"),
        ("--export out --seed 3", "--seed cannot go with"),
        ("--export out --backend sc2", "--backend cannot go with"),
        ("--export X", "not empty"),
    ],
)
def test_a_flag_that_cannot_take_effect_is_refused(arguments, cause):
    Path("fast.toml").write_text("format_version = 1\nmarine_speed = 8")
    Path("slow.toml").write_text('base = "MoveToBeacon"\nmarine_speed = 1')
    shutil.copytree(FIXTURES / "series-v1" / "CollectMineralShards", "X")
    with pytest.raises(a2c.UserError, match=cause):
        enjoy.command(arguments.split())
    assert sorted(os.listdir()) == ["X", "fast.toml", "slow.toml"]


@pytest.mark.parametrize(
    ("call", "options", "cause"),
    [
        (a2c.evaluate, {"episode": 3}, "for a2c.watch"),
        (a2c.watch, {"episodes": 3}, "plays one episode"),
        (a2c.evaluate, {"greedy": "no"}, "True or False"),
        (a2c.evaluate, {"variation": "mine.toml"}, "must be a table"),
        (a2c.evaluate, {"variation": {"shard": 3}}, "Did you mean shards"),
        (a2c.evaluate, {"sead": 3}, "Try seed"),
        (a2c.watch, {"video": "a.gif"}, "Unknown option"),
    ],
)
def test_an_option_that_cannot_take_effect_is_refused(call, options, cause):
    with pytest.raises(a2c.UserError, match=cause):
        call("random", **options)


def test_saving_a_replay_over_weights_gets_one_line_before_anything_is_played():
    source = FIXTURES / "series-v1" / "CollectMineralShards" / "best.npz"
    shutil.copy(source, "best.npz")
    done = run("enjoy", "--save_replay", "best.npz")
    assert_refused(done, "best.npz exists and is not an sc2-a2c replay")
    assert len(done.stderr.splitlines()) == 1
    assert Path("best.npz").read_bytes() == source.read_bytes()


def test_the_window_obeys_real_keys_and_clicks(screen):
    def expect(title, *action):
        xdotool(*action)
        wait_for(lambda: title in xdotool("getwindowname", window), 20)

    with subprocess.Popen(
        command("enjoy", "--agent", "script"), stderr=subprocess.PIPE, text=True
    ) as viewer:
        try:
            window = wait_for(lambda: window_titled("seed 2147483648, playing"))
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
            expect(f"seed {advance(2**31, 1)}, step 0,", "key", "n")
            xdotool("key", "q")
            assert viewer.wait(20) == 0 and "Traceback" not in viewer.stderr.read()
        finally:
            viewer.kill()
