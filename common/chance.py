"""Random numbers for agents, and the agent that uses nothing else."""

import numpy as np

from minigames import rng
from minigames.compiled import compiled
from minigames.records import SIZE, Arrays, Observation, record

_DICE = record(rng="u8")
_DICE_STREAM = 1


@compiled
def _seed_dice(dice: np.ndarray, which: np.ndarray, seeds: np.ndarray) -> None:
    for g in range(len(dice)):
        if which[g]:
            rng.seed(dice[g], seeds[g], _DICE_STREAM)


@compiled
def _roll(dice: np.ndarray, out: np.ndarray) -> None:
    for g in range(len(dice)):
        for i in range(out.shape[1]):
            out[g, i] = (rng.below(dice[g], 1 << 23) + 0.5) / (1 << 23)


class Dice:
    """A stream of random numbers for each game, so that play does not depend on the batch."""

    def __init__(self, games: int) -> None:
        self.streams = np.zeros(games, _DICE)

    def seed(self, which: np.ndarray, seeds: np.ndarray) -> None:
        _seed_dice(self.streams, which, seeds)

    def roll(self, count: int) -> np.ndarray:
        """float32 [B, count], strictly between 0 and 1."""
        out = np.empty((len(self.streams), count), np.float32)
        _roll(self.streams, out)
        return out


class RandomAgent:
    """Any available base action and any targets, with equal chances."""

    def __init__(self, games: int) -> None:
        self._dice = Dice(games)

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self._dice.seed(which, seeds)

    def act(self, observation: Observation) -> np.ndarray:
        available = observation["available"]
        rolls = self._dice.roll(2 + available.shape[1])
        base = (rolls[:, 2:] * available).argmax(axis=1)
        return np.column_stack([base, rolls[:, :2] * SIZE * SIZE]).astype(np.int32)

    def overlay(self, game: int) -> Arrays:
        return {}
