"""SplitMix64 random numbers for compiled code, kept in the `rng` field of any record."""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)


@helper
def _mix(z: np.uint64) -> np.uint64:
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@helper
def seed(owner: Record, value: int, stream: int) -> None:
    """Streams keep the game's and an agent's numbers unrelated under one episode seed."""
    owner.rng = _mix(np.uint64(value) + (np.uint64(stream + 1) << np.uint64(32)))


@helper
def random(owner: Record) -> float:
    owner.rng += _INCREMENT
    return float(_mix(owner.rng) >> np.uint64(11)) / 2.0**53


@helper
def uniform(owner: Record, low: float, high: float) -> float:
    return low + (high - low) * random(owner)


@helper
def below(owner: Record, count: int) -> int:
    return int(random(owner) * count)


@helper
def peek(owner: Record, key: int) -> float:
    """A number for each key that is unrelated to the stream's own, and leaves it where it is."""
    return float(_mix(_mix(owner.rng) + np.uint64(key)) >> np.uint64(11)) / 2.0**53
