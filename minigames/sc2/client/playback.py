"""Plays a .SC2Replay file in the game."""

import contextlib
import sys
import time
from pathlib import Path
from typing import Any

from pysc2_evolved import run_configs
from pysc2_evolved.lib.get_replay_version import get_replay_version
from pysc2_evolved.lib.sc_process import SC2LaunchError
from s2clientprotocol import sc2api_pb2 as api

from minigames.errors import UserError
from minigames.sc2 import REAL_TIME_LOOPS_PER_SECOND, SIMULATOR_NAME, label_of
from minigames.sc2.client.installation import find_game, prepare_game
from minigames.sc2.client.launch import GAME_ERRORS, launched, one_line
from minigames.sc2.client.pysc2_internals import program_of

_MAX_BYTES = 2**25


def _game_that_recorded(path: Path, data: bytes) -> Any:
    """The run configuration for a replay. It holds only orders, so no other build can play it."""
    newest = find_game()
    if not data.startswith(b"MPQ"):  # Not the real game's archive, so perhaps our server's.
        return newest
    try:
        version = get_replay_version(data)
    except Exception as error:  # The archive reader has no error of its own.
        raise UserError(f"{path} is cut short or damaged: it names no game version.") from error
    # Unless every field is filled in, pysc2 looks the version up in a list that is years old.
    with contextlib.suppress(ValueError, SC2LaunchError):
        config = run_configs.get(version._replace(binary=program_of(newest).name))
        if program_of(config).is_file():
            return config
    raise UserError(
        f"{path} needs StarCraft II {version.game_version}, and {newest.data_dir} has no"
        f" Versions/Base{version.build_version}. Open the replay in the retail game to download it."
    )


def _play(controller: Any, config: Any, data: bytes, watch: bool) -> dict[str, Any]:
    info = controller.replay_info(data)
    name = Path(info.local_map_path).stem
    prepare_game(name)
    request = api.RequestStartReplay(
        replay_data=data,
        map_data=config.map_data(info.local_map_path),
        options=api.InterfaceOptions(raw=True, score=True),
        observed_player_id=1,
    )
    controller.start_replay(request)
    version = controller.ping().game_version
    # Only the Windows and macOS games have a window, and so anybody to keep the pace for.
    paced = watch and not version.startswith(SIMULATOR_NAME) and sys.platform != "linux"
    began, seen = time.monotonic(), controller.observe()
    while not seen.player_result and not controller.status_ended:
        controller.step(1 if paced else 8)
        seen = controller.observe()
        if paced:
            due = began + seen.observation.game_loop / REAL_TIME_LOOPS_PER_SECOND
            time.sleep(max(due - time.monotonic(), 0))
    score, label = seen.observation.score.score, label_of(version)
    about = {"map": name, "agent": "replay", "backend": "sc2", "label": label, "step_mul": None}
    return about | {"episodes": 1, "scores": [score], "mean": float(score), "std": 0.0}


def play_in_game(path: Path, watch: bool) -> dict[str, Any]:
    """Returns a summary with the score at the replay's end."""
    if path.stat().st_size > _MAX_BYTES:
        raise UserError(f"{path} is over 32 MB, the limit for a .SC2Replay.")
    data = path.read_bytes()
    config = _game_that_recorded(path, data)
    try:
        with launched(config) as controller:
            return _play(controller, config, data, watch)
    except GAME_ERRORS as error:
        raise UserError(f"The game could not play {path}: {one_line(error)}.") from error
