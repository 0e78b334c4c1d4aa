"""The pysc2 interface: calls go to the backend as they are, and frames to the agent."""

import numpy as np

from minigames.records import Arrays, Frames, Observation, copies_of, plain
from minigames.spec import functions as fn
from minigames.spec.arguments import READS, calls_of
from minigames.spec.interfaces import PYSC2_PLAYER, Interface

_FUNCTIONS = np.array(fn.ALL)
# pysc2's columns of `player`, by our names for them. The minigames have no warp gates or larvae.
_COLUMNS = dict(minerals=1, gas=2, supply_used=3, supply_cap=4, workers=6, idle_workers=7, army=8)
_PLAYER_ID, _FOOD_ARMY = 0, 5


class Passthrough:
    """Takes the controller's place, and remembers nothing."""

    used_key = "arguments_used"

    def __init__(self, interface: Interface, games: int) -> None:
        self._interface, self._available = interface, np.zeros(games, np.int64)

    def observe(self, frames: Frames, which: np.ndarray, fresh: bool) -> None:
        self._available[:] = frames.status["available"]

    @property
    def offered(self) -> np.ndarray:
        """int8 [B, function id]."""
        offered = np.zeros((len(self._available), len(fn.BIT)), np.int8)
        offered[:, _FUNCTIONS] = self._available[:, None] & fn.BIT[_FUNCTIONS] != 0
        return offered

    def observation(self, frames: Frames) -> Observation:
        player = np.zeros((len(self._available), len(PYSC2_PLAYER)), np.int32)
        player[:, _PLAYER_ID], player[:, _FOOD_ARMY] = 1, frames.status["army_supply"]
        for name, column in _COLUMNS.items():
            player[:, column] = frames.player[name]
        parts = {
            "feature_screen": frames.screen,
            "feature_minimap": frames.minimap,
            "feature_units": plain(frames.feature_units),
            "player": player,
            "available_actions": self.offered,
            "last_actions": frames.status["last_function"].astype(np.int32)[:, None],
            "game_loop": frames.player["loop"][:, None],
        }
        return copies_of(parts)

    def decide(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The CALLs [B] for actions [B, 14], and which arguments they read [B, 13].

        A function that is not available becomes a no-op, where pysc2 would raise an error.
        """
        actions = actions * (self._available & fn.BIT[actions[:, 0]] != 0)[:, None]
        return calls_of(actions, self._interface), READS[actions[:, 0]]

    def overrule(self, calls: np.ndarray) -> None:
        pass

    def state(self) -> Arrays:
        return {"available": self._available}
