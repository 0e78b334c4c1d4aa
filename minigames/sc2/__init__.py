"""The real game through pysc2, and a server that lets the simulator stand in for it."""

import logging
import os

SIMULATOR_NAME = "sc2-a2c simulator"  # How the server identifies itself.
REAL_TIME_LOOPS_PER_SECOND = 22.4

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
# Without a handler here, pysc2-evolved installs its own on import, and logs its settings.
logging.getLogger().addHandler(logging.NullHandler())


def label_of(game_version: str) -> str:
    """How to describe a score from the game that gives this as its version."""
    return "simulated, through pysc2" if game_version == SIMULATOR_NAME else "real game"
