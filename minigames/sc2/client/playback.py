"""Plays a .SC2Replay file in the game."""

import sys
import time
from pathlib import Path
from typing import Any

from pysc2_evolved.lib.protocol import ConnectionError as GameConnectionError
from pysc2_evolved.lib.protocol import ProtocolError
from pysc2_evolved.lib.remote_controller import ConnectError, RequestError
from pysc2_evolved.lib.sc_process import SC2LaunchError
from s2clientprotocol import sc2api_pb2 as api

from minigames.errors import UserError
from minigames.sc2 import SIMULATOR_NAME
from minigames.sc2.client.installation import find_game, prepare_game

_MAX_BYTES = 2**25
_LOOPS_PER_SECOND = 22.4


def _play(controller: Any, config: Any, data: bytes, watch: bool) -> dict[str, Any]:
    simulated = controller.ping().game_version == SIMULATOR_NAME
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
    # Only the Windows and macOS games have a window, and so anybody to keep the pace for.
    paced = watch and not simulated and sys.platform != "linux"
    began, seen = time.monotonic(), controller.observe()
    while not seen.player_result and not controller.status_ended:
        controller.step(1 if paced else 8)
        seen = controller.observe()
        if paced:
            time.sleep(
                max(began + seen.observation.game_loop / _LOOPS_PER_SECOND - time.monotonic(), 0)
            )
    score = seen.observation.score.score
    label = "simulated, through pysc2" if simulated else "real game"
    about = {"map": name, "agent": "replay", "backend": "sc2", "label": label, "step_mul": None}
    return about | {"episodes": 1, "scores": [score], "mean": float(score), "std": 0.0}


def play_in_game(path: Path, watch: bool) -> dict[str, Any]:
    """Returns a summary with the score at the replay's end."""
    if path.stat().st_size > _MAX_BYTES:
        raise UserError(f"{path} is over 32 MB, the limit for a .SC2Replay.")
    data, config = path.read_bytes(), find_game()
    try:
        with config.start(want_rgb=False) as controller:
            return _play(controller, config, data, watch)
    except (
        GameConnectionError,
        ProtocolError,
        ConnectError,
        RequestError,
        SC2LaunchError,
    ) as error:
        raise UserError(
            f"The game could not play {path}: {' '.join(str(error).split())}"
        ) from error
