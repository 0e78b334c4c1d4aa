"""The simulator as the game, driven by the unmodified pysc2 client."""

import contextlib
import os
import subprocess
import sys

import numpy as np
import pytest

import minigames.sc2

# isort: split
from pysc2_evolved import run_configs
from pysc2_evolved.agents import random_agent, scripted_agent
from pysc2_evolved.env import sc2_env
from pysc2_evolved.lib import actions, protocol
from s2clientprotocol import sc2api_pb2 as api

from benchmarks.pysc2_agents import play
from minigames.errors import UserError
from minigames.sc2.server.abilities import ABILITIES
from minigames.sc2.server.connection import serve
from minigames.spec.maps import MAPS
from tests.helpers import ROOT, assert_refused

FUNCTIONS = actions.FUNCTIONS


def open_env(name, screen=84, minimap=64, seed=1, **interface):
    dimensions = sc2_env.Dimensions(screen=screen, minimap=minimap)
    return sc2_env.SC2Env(
        map_name=name,
        players=[sc2_env.Agent(sc2_env.Race.terran)],
        agent_interface_format=sc2_env.AgentInterfaceFormat(
            feature_dimensions=dimensions, **interface
        ),
        random_seed=seed,
    )


def test_pysc2s_own_easy_scripted_test_passes(game):
    module = ["--pyargs", "pysc2_evolved.tests.easy_scripted_test", "-q", "-p", "no:cacheprovider"]
    done = subprocess.run([sys.executable, "-m", "pytest", *module], capture_output=True, text=True)
    assert "6 passed" in done.stdout, done.stdout


def test_pysc2s_own_command_runs_with_its_renderer(game):
    arguments = [
        "-m",
        "pysc2_evolved.bin.agent",
        "--map_name",
        "MoveToBeacon",
        "--max_episodes",
        "1",
    ]
    environment = os.environ | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, env=environment
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr


def test_pysc2s_beacon_script_scores_as_in_the_real_game(game):
    with open_env("MoveToBeacon", 16, 16) as env:
        assert np.mean(play(env, scripted_agent.MoveToBeacon(), 25)) == pytest.approx(
            25.87, abs=1.2
        )


@pytest.mark.parametrize("name", list(MAPS)[1:])
def test_pysc2s_random_agent_can_do_whatever_it_is_offered(game, name):
    with open_env(name, 24, 24, use_feature_units=True, use_raw_units=True) as env:
        (score,) = play(env, random_agent.RandomAgent(), 1)
    assert -9 <= score < MAPS[name].published.grandmaster / 2


def test_the_ability_ids_are_pysc2s():
    for function, ability in ABILITIES.items():
        general, *specific = ability.ids
        assert FUNCTIONS[function].ability_id == general
        assert all(f.general_id == general for id_ in specific for f in actions.ABILITY_IDS[id_])


def test_panels_groups_and_last_actions(game):
    with open_env("CollectMineralsAndGas", use_feature_units=True) as env:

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
        seen = do(FUNCTIONS.Train_SCV_quick("now"))
        assert seen.build_queue[:, 0].tolist() == [45] and seen.player.food_used == 13
        assert (seen.feature_screen.selected == (seen.feature_screen.unit_type == 18)).all()
        assert not seen.feature_minimap.unit_type.any()  # A cheating layer.
        assert do(FUNCTIONS.build_queue(0)).player.minerals == 50


def test_a_seed_repeats_its_episodes_and_a_restart_brings_a_new_one(game):
    def starts(seed):
        with open_env("CollectMineralShards", (48, 32), 32, seed) as env:
            return [
                env.reset()[0].observation.feature_screen.player_relative.tobytes()
                for _ in range(2)
            ]

    first = starts(7)
    assert first == starts(7) and len({*first, *starts(8)}) == 4


def test_it_names_itself_and_what_it_cannot_do(game):
    def create(path="mini_games/MoveToBeacon.SC2Map", data=b"", **fields):
        return controller.create_game(
            api.RequestCreateGame(local_map=api.LocalMap(map_path=path, map_data=data), **fields)
        )

    def refused(what):
        return pytest.raises(protocol.ProtocolError, match=f"simulator does not support.*{what}")

    with contextlib.closing(run_configs.get().start(want_rgb=False)) as process:
        controller = process.controller
        assert controller.ping().game_version == minigames.sc2.SIMULATOR_NAME
        with refused("Simple64"):
            create("Melee/Simple64.SC2Map")
        with refused("edited"):
            create(data=b"my own map")
        with refused("replay"):
            controller.replay_info(b"MPQ\x1b from the real game")
        create()
        with refused("RGB"):
            controller.join_game(api.RequestJoinGame(options={"render": {"width": 24}}))
        controller.join_game(api.RequestJoinGame(options={"raw": True}))
        assert len(controller.observe().observation.raw_data.units) == 2


def server(*arguments):
    command = [sys.executable, "-m", "minigames.sc2.server", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=ROOT, timeout=60)


def test_it_refuses_to_install_over_a_real_game_and_keeps_the_users_maps(game, tmp_path):
    program = tmp_path / "real" / "Versions" / "Base99999" / "SC2_x64"
    program.parent.mkdir(parents=True)
    program.write_bytes(b"\x7fELF")
    assert_refused(server("--install", tmp_path / "real"), "real StarCraft II")
    mine = tmp_path / "ours" / "Maps" / "mini_games" / "MoveToBeacon.SC2Map"
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    assert [server("--install", tmp_path / "ours").returncode for _ in range(2)] == [0, 0]
    assert mine.read_text() == "mine" and len(list(mine.parent.iterdir())) == 7


def test_it_listens_on_loopback_only():
    # The port is out of range for a socket too, so nothing could listen even if the check failed.
    with pytest.raises(UserError, match="loopback only"):
        serve("0.0.0.0", 10**6)
