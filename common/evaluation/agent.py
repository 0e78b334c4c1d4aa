"""The interface that scripts, networks and random play share."""

from typing import Protocol

import numpy as np

from minigames.records import Arrays, Observation


class Agent(Protocol):
    """Plays a fixed batch of games. Its play in one depends only on that episode and its seed."""

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        """The games marked in `which` [B] have begun episodes with these `seeds` [B]."""

    def act(self, observation: Observation) -> np.ndarray:
        """int32 [B, 3]: base, xy0, xy1."""

    def overlay(self, game: int) -> Arrays:
        """What lay behind the last action in one game, for the viewer."""
