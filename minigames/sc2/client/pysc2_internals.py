"""Every use of pysc2-evolved's private parts. A test fails if a new release moves one."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pysc2_evolved.lib.sc_process import StarcraftProcess


class GameExited(Exception):
    """The game's program ended before it took a connection."""


def controller_of(env: Any) -> Any:
    """SC2Env neither tells the game's version nor hands over a replay's bytes."""
    return env._controllers[0]


def program_of(config: Any) -> Path:
    """A run configuration names its program only as it launches it."""
    build = f"Base{config.version.build_version:05}"
    return Path(config.data_dir, "Versions", build, config._exec_name)


def response_of(timestep: Any) -> Any:
    """The protocol's own observation, whose positions are not rounded to pixels."""
    return timestep.observation["_response_observation"]()


def create_afresh(env: Any, seed: int) -> None:
    """Loads the map again in the running game. SC2Env can only restart it, with its first seed."""
    env._random_seed = seed
    env._create_join()
    env._episode_count = 0  # So that the next `reset` does not restart the new game.


@contextlib.contextmanager
def noticing_exit() -> Iterator[None]:
    """A launch in here raises GameExited within a second of the program's end.

    pysc2-evolved's own `running` is always true, so it would wait out its whole timeout.
    """

    def running(process: Any) -> bool:
        code = process._proc.poll()
        if code is not None:
            cause = f"exit code {code}" if code >= 0 else f"signal {-code}"
            raise GameExited(f"{process._proc.args[0]} ended at launch with {cause}")
        return True

    original = StarcraftProcess.running
    StarcraftProcess.running = property(running)
    try:
        yield
    finally:
        StarcraftProcess.running = original
