"""The simulator as the game, driven by the unmodified pysc2 client."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import minigames.sc2  # noqa: F401  # Quietens pysc2's import.

# isort: split
from pysc2_evolved.agents import scripted_agent
from pysc2_evolved.env import sc2_env
from pysc2_evolved.lib import actions
from pysc2_evolved.maps.mini_games import MiniGame
from s2clientprotocol import error_pb2

from benchmarks.pysc2_agents import play
from minigames.errors import UserError
from minigames.sc2.client.playback import play_in_game
from minigames.sc2.server.connection import serve
from minigames.sc2.server.game.edition import Edition
from minigames.sc2.server.stand_in import install_simulator
from tests.helpers import ROOT, assert_refused

FUNCTIONS = actions.FUNCTIONS


def open_env(name, screen=84, minimap=64, opponents=(), **options):
    return sc2_env.SC2Env(
        map_name=name,
        players=[sc2_env.Agent(sc2_env.Race.terran), *opponents],
        agent_interface_format=sc2_env.AgentInterfaceFormat(
            feature_dimensions=sc2_env.Dimensions(screen=screen, minimap=minimap),
            use_feature_units=screen > 16,
        ),
        random_seed=1,
        **options,
    )


def python(*arguments):
    environment = os.environ | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    environment["PYTHONPATH"] = str(ROOT)
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)


def test_pysc2s_own_easy_scripted_test_passes(game):
    module = "pysc2_evolved.tests.easy_scripted_test"
    done = python("-m", "pytest", "--pyargs", module, "-q", "-p", "no:cacheprovider")
    assert "6 passed" in done.stdout, done.stdout


def test_pysc2s_window_for_a_human_player_runs(game, tmp_path):
    """It asks for a computer opponent, both kinds of cropping, RGB and the game's data."""
    flags = ["--map_name", "MoveToBeacon", "--max_game_steps", 6, "--render", "--render_sync"]
    done = python("-m", "pysc2_evolved.bin.play", *flags, "--no_save_replay")
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    assert "for 6 steps" in done.stdout


def test_pysc2s_beacon_script_scores_as_in_the_real_game(game):
    with open_env("MoveToBeacon", 16, 16) as env:
        scores = play(env, scripted_agent.MoveToBeacon(), 16)
    assert np.mean(scores) == pytest.approx(25.87, abs=1.5)


def test_python_sc2_bots_collect_shards_and_build_marines(game):
    pytest.importorskip("sc2", reason="burnysc2 is not installed")
    done = python("-m", "tests.python_sc2_bots")
    assert done.returncode == 0, done.stderr
    played = json.loads(done.stdout.splitlines()[-1])
    shards, marines = played["scores"]
    assert played["results"] == ["Victory"] * 2 and shards > 90 and marines > 100
    assert played["destroyed"] == shards


def test_panels_groups_last_actions_and_errors_with_a_computer_opponent(game):
    bot = sc2_env.Bot(sc2_env.Race.zerg, sc2_env.Difficulty.easy)
    with open_env("CollectMineralsAndGas", opponents=[bot], score_index=11) as env:

        def do(call):
            return env.step([call])[0].observation

        env.reset()
        seen = do(FUNCTIONS.select_idle_worker("select_all"))
        assert seen.multi_select[:, 0].tolist() == [45] * 12 and seen.last_actions.tolist() == [6]
        assert do(FUNCTIONS.select_control_group("set", 3)).control_groups[3].tolist() == [45, 12]
        assert do(FUNCTIONS.select_unit("select", 2)).single_select[:, :3].tolist() == [[45, 1, 45]]
        (base,) = [unit for unit in seen.feature_units if unit.unit_type == 18]
        assert (base.x, base.y, base.radius, base.ideal_harvesters) == (33, 33, 9, 16)
        do(FUNCTIONS.select_point("select", (base.x, base.y)))
        (step,) = env.step([FUNCTIONS.Train_SCV_quick("now")])
        seen = step.observation
        assert step.reward == 50  # That index is spent_minerals.
        assert seen.build_queue[:, 0].tolist() == [45] and seen.player.food_used == 13
        assert (seen.feature_screen.selected == (seen.feature_screen.unit_type == 18)).all()
        assert not seen.feature_minimap.unit_type.any()  # A cheating layer.
        assert do(FUNCTIONS.build_queue(0)).player.minerals == 50
        env.send_chat_messages(["gg"])
        seen = do(FUNCTIONS.select_point("select", (99, 99)))
        assert seen.action_result.tolist() == [error_pb2.Error] and not len(seen.last_actions)
        assert env.reset()[0].observation.away_race_requested == sc2_env.Race.zerg


def server(*arguments):
    return python("-m", "minigames.sc2.server", *arguments)


def test_it_refuses_to_install_over_a_real_game_and_keeps_the_users_maps(game):
    program = Path("real/Versions/Base99999/SC2_x64")
    program.parent.mkdir(parents=True)
    program.write_bytes(b"\x7fELF")
    assert_refused(server("--install", "real"), "real StarCraft II")
    mine = Path("ours/Maps/mini_games/MoveToBeacon.SC2Map")
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    for version in ("4.10", "3.16.1"):
        install_simulator(Path("ours").resolve(), game_version=version)
    assert mine.read_text() == "mine" and len(list(mine.parent.iterdir())) == 7
    assert [build.name for build in Path("ours/Versions").iterdir()] == ["Base55958"]


@pytest.mark.parametrize(
    ("physics", "copies", "cause"),
    [("9.9", 0, "game version"), (None, 2, "Two variations"), ("5.0.16", 1, "Both --physics and")],
)
def test_choices_that_cannot_all_take_effect_install_nothing(game, physics, copies, cause):
    Path("dear.toml").write_text('base = "CollectMineralsAndGas"\ncommand_center_cost = 500')
    with pytest.raises(UserError, match=cause):
        install_simulator(Path("ours"), physics, variations=[Path("dear.toml")] * copies)
    assert not Path("ours").exists()


def test_a_variation_plays_as_its_base_map_and_as_a_users_own_and_its_replay_plays(
    game, monkeypatch
):
    Path("ManyShards.toml").write_text('base = "CollectMineralShards"\nshards = 40\nmarines = 1')
    assert server("--install", "ours", "--map", "ManyShards.toml").returncode == 0
    monkeypatch.setenv("SC2PATH", str(Path("ours").resolve()))
    Path("ours/Maps/mini_games/CollectMineralShards.SC2Map").write_text("The user's edited map.")
    own_map = type("ManyShards", (MiniGame,), {"filename": "ManyShards"})()
    for name in ("CollectMineralShards", own_map):
        with open_env(name, 32, 32) as env:
            units = env.reset()[0].observation.feature_units
            assert sorted(unit.unit_type for unit in units) == [48] + [1680] * 40
            replay = Path(env.save_replay(Path.cwd()))
    label = play_in_game(replay, watch=False)["label"]
    assert label == "simulated, through pysc2 with marines = 1, shards = 40"


def test_the_game_is_reached_past_a_web_proxy_and_gets_360_seconds(game, monkeypatch):
    program = (
        "import os; from minigames.sc2.client import installation, launch\n"
        "from pysc2_evolved.settings import TIMEOUT_SECONDS\n"
        "with launch.launched(installation.find_game(), timeout_seconds=20) as game:\n"
        "    print(game.ping().base_build, TIMEOUT_SECONDS, os.environ['no_proxy'])"
    )
    for name in ("no_proxy", "TIMEOUT_SECONDS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NO_PROXY", "intranet")
    with socket.socket() as proxy:  # It holds a port, and refuses every connection.
        proxy.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        done = python("-c", program)
    assert done.stdout == "75689 360 intranet,127.0.0.1\n", done.stderr


def test_it_listens_on_loopback_only():
    # The port is out of range for a socket too, so nothing could listen even if the check failed.
    with pytest.raises(UserError, match="loopback only"):
        serve("0.0.0.0", 10**6, Edition())
