"""Launches the game for a conversation in its protocol, without an SC2Env."""

import contextlib
from collections.abc import Iterator
from typing import Any

from pysc2_evolved.lib import protocol, remote_controller
from pysc2_evolved.lib.sc_process import SC2LaunchError
from websocket import WebSocketException

from minigames.sc2.client.pysc2_internals import GameExited, noticing_exit

# pysc2's errors have no common base, and its ConnectionError is not Python's.
GAME_ERRORS = (
    GameExited,
    SC2LaunchError,
    WebSocketException,
    protocol.ConnectionError,
    protocol.ProtocolError,
    remote_controller.ConnectError,
    remote_controller.RequestError,
)


@contextlib.contextmanager
def launched(config: Any, **options: Any) -> Iterator[Any]:
    """Yields pysc2's controller for the game that a run configuration names."""
    with noticing_exit():
        process = config.start(want_rgb=False, **options)
    with process as controller:
        yield controller


def one_line(error: Exception) -> str:
    return " ".join(str(error).split()).rstrip(".")
