"""Episode seeds: 32 bits, as the game's protocol takes them.

The top two bits name a purpose, so no episode can serve two. Within a purpose the seeds form one
long cycle. A game starts somewhere on it and moves one place on with each episode.
"""

import enum
from typing import Any

import numpy as np

_CYCLE = 1 << 30
_STRIDE = 663_608_943  # Odd, so it visits every seed; large, so seeds 1 and 2 lie far apart.
_PLACES_PER_USER_SEED = 1_000_003


class Purpose(enum.IntEnum):
    TRAINING = 0
    VALIDATION = 1
    EVALUATION = 2
    RECORDING = 3


def advance(seeds: Any, episodes: Any) -> Any:
    """The seeds that games started with `seeds` have after so many episodes."""
    return seeds - seeds % _CYCLE + (seeds + episodes % _CYCLE * _STRIDE) % _CYCLE


def first_seeds(purpose: Purpose, seed: int, games: int, episodes_each: int = 0) -> np.ndarray:
    """One seed a game, `episodes_each` places apart (by default as far apart as possible)."""
    spacing = episodes_each or _CYCLE // games
    places = seed * _PLACES_PER_USER_SEED % _CYCLE + spacing * np.arange(games, dtype=np.int64)
    return advance(np.int64(purpose * _CYCLE), places)
