"""The real game through pysc2, and a server that lets the simulator stand in for it."""

import logging
import os

SIMULATOR_NAME = "sc2-a2c simulator"  # How the server identifies itself.
REAL_TIME_LOOPS_PER_SECOND = 22.4
DEFAULT_TIMEOUT = "360"  # Seconds, as DeepMind's pysc2 has it. A launch can take minutes.

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("TIMEOUT_SECONDS", DEFAULT_TIMEOUT)  # pysc2-evolved reads it on import.
# Without a handler here, pysc2-evolved installs its own on import, and logs its settings.
logging.getLogger().addHandler(logging.NullHandler())


def _bypass_proxy() -> None:
    """pysc2 would send its connection to the game, which is on this machine, to a web proxy."""
    hosts = os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
    has_proxy = any(name.lower() == "http_proxy" for name in os.environ)
    if has_proxy and not {"*", "127.0.0.1"} & set(hosts.split(",")):
        os.environ["no_proxy"] = f"{hosts},127.0.0.1".lstrip(",")


_bypass_proxy()


def label_of(game_version: str) -> str:
    """How to describe a score from the game that gives this as its version."""
    if not game_version.startswith(SIMULATOR_NAME):
        return "real game"
    return game_version.replace(SIMULATOR_NAME, "simulated, through pysc2")  # A variation follows.
