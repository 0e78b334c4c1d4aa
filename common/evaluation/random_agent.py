"""Random numbers for agents, and the agent that uses nothing else."""

import numpy as np

from minigames.compiled import compiled
from minigames.records import SIZE, Arrays, Observation, record
from minigames.spec import rng
from minigames.spec.arguments import action_sizes
from minigames.spec.interfaces import Interface

_RNG = record(rng="u8")
_RNG_STREAM = 1


@compiled
def _seed(rngs: np.ndarray, which: np.ndarray, seeds: np.ndarray) -> None:
    for g in range(len(rngs)):
        if which[g]:
            rng.seed(rngs[g], seeds[g], _RNG_STREAM)


@compiled
def _fill_uniform(rngs: np.ndarray, out: np.ndarray) -> None:
    for g in range(len(rngs)):
        for i in range(out.shape[1]):
            out[g, i] = (rng.below(rngs[g], 1 << 23) + 0.5) / (1 << 23)


class GameRngs:
    """A stream of random numbers for each game, so that play does not depend on the batch."""

    def __init__(self, games: int) -> None:
        self.streams = np.zeros(games, _RNG)

    def seed(self, which: np.ndarray, seeds: np.ndarray) -> None:
        _seed(self.streams, which, seeds)

    def uniform(self, count: int) -> np.ndarray:
        """float32 [B, count], strictly between 0 and 1."""
        out = np.empty((len(self.streams), count), np.float32)
        _fill_uniform(self.streams, out)
        return out


class RandomAgent:
    """Any available base action and any targets, with equal probabilities."""

    def __init__(self, games: int) -> None:
        self._rngs = GameRngs(games)

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self._rngs.seed(which, seeds)

    def act(self, observation: Observation) -> np.ndarray:
        available = observation["available"]
        uniforms = self._rngs.uniform(2 + available.shape[1])
        base = (uniforms[:, 2:] * available).argmax(axis=1)
        return np.column_stack([base, uniforms[:, :2] * SIZE * SIZE]).astype(np.int32)

    def overlay(self, game: int) -> Arrays:
        return {}


class RandomCalls(RandomAgent):
    """In the pysc2 interface: any available function and any arguments, as pysc2's random agent."""

    def __init__(self, games: int, interface: Interface) -> None:
        super().__init__(games)
        self._sizes = action_sizes(interface)[1:]

    def act(self, observation: Observation) -> np.ndarray:
        counts = observation["available_actions"].cumsum(1)
        uniforms = self._rngs.uniform(1 + len(self._sizes))
        function = (counts > uniforms[:, :1] * counts[:, -1:]).argmax(axis=1)
        return np.column_stack([function, uniforms[:, 1:] * self._sizes]).astype(np.int32)
