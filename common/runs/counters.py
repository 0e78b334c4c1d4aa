"""What workers count in a rollout. Every record here adds up across workers."""

import dataclasses
import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

BEHAVIOURS = POLICY, SCRIPT, SHARED = "a2c", "script", "shared"  # Who played an episode.
_SMALLEST_DEVIATION = 1e-2  # Before the first reward, there is nothing but noise to magnify.


class Episode(NamedTuple):
    """Sorting these gives the order in which they ended, however the games are shared out."""

    step: int  # Within its rollout.
    game: int
    behaviour: str
    score: int


@dataclasses.dataclass(frozen=True)
class Mean:
    total: float
    count: float = 1

    def __add__(self, other: Mean) -> Mean:
        return Mean(self.total + other.total, self.count + other.count)

    @property
    def value(self) -> float | None:
        return self.total / self.count if self.count else None


def add_by_name[T: (Mean, float)](parts: Iterable[Mapping[str, T]]) -> dict[str, T]:
    sums: dict[str, T] = {}
    for part in parts:
        for name, value in part.items():
            sums[name] = sums[name] + value if name in sums else value
    return sums


@dataclasses.dataclass(frozen=True)
class Moments:
    """Sums over some numbers. With fewer than two numbers, the mean is 0 and the deviation 1."""

    count: int = 0
    total: float = 0.0
    squares: float = 0.0

    @classmethod
    def of(cls, values: np.ndarray) -> Moments:
        total, squares = values.sum(dtype=float), np.square(values, dtype=float).sum()
        return cls(values.size, float(total), float(squares))

    def __add__(self, other: Moments) -> Moments:
        return Moments(
            self.count + other.count, self.total + other.total, self.squares + other.squares
        )

    @property
    def mean(self) -> float:
        return self.total / self.count if self.count > 1 else 0.0

    @property
    def variance(self) -> float:
        return self.squares / self.count - self.mean * self.mean if self.count > 1 else 1.0

    @property
    def deviation(self) -> float:
        return math.sqrt(max(self.variance, _SMALLEST_DEVIATION**2))


class Counts(NamedTuple):
    """Of one rollout."""

    episodes: list[Episode]
    steps: int
    script_steps: int
    scripted_games: int  # At the last step.
    crashes: int
    rewards: Moments  # Over the steps of either player,
    value_errors: Moments  # as are these.
    advantages: Moments  # Over the policy's steps,
    returns: Moments  # as are these.
    means: dict[str, Mean]  # By their columns in metrics.csv.


def add_counts(parts: Iterable[Counts]) -> Counts:
    *fields, means = zip(*parts, strict=True)
    return Counts._make([*(sum(rest, first) for first, *rest in fields), add_by_name(means)])
