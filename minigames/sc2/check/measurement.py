"""What a probe returns, and the estimates that several probes share."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from minigames.units import LOOPS_PER_SECOND

_MEAN_DELAY = 0.5  # Loops. The game adds a random -1 to 2 to each weapon's period.
_WIDEST_DEVIATION = 3  # An interval further than this from the median had a walk or a turn in it.
_FEWEST_SAMPLES = 5


class Inconclusive(Exception):
    """The game did not do what the probe needs. The message says what was missing."""


class Measurement(NamedTuple):
    value: float
    error: float = 0  # The truth should lie within this of the value.
    at_least: bool = False  # The probe ran out of range: the truth may be any larger number.

    def agrees_with(self, number: float) -> bool:
        return abs(number - self.value) <= self.error or (self.at_least and number > self.value)


def between(low: float, high: float, margin: float = 0) -> Measurement:
    """From two bounds. Noise may have crossed them."""
    return Measurement((low + high) / 2, abs(high - low) / 2 + margin)


def cruising_speed(strides: Sequence[float]) -> Measurement:
    """A game second's travel, from the commonest stride: the others are starts, stops and bumps."""
    moving = np.array([stride for stride in strides if stride > 0.01])
    alike = np.abs(moving[:, None] / moving - 1) < 0.004
    if not len(moving) or alike.sum(1).max() < _FEWEST_SAMPLES:
        raise Inconclusive("the unit never walked at a steady pace")
    speed = float(np.median(moving[alike[alike.sum(1).argmax()]])) * LOOPS_PER_SECOND
    return Measurement(speed, 0.004 * speed)


def weapon_period(intervals: Sequence[int]) -> Measurement:
    """In game seconds, from the loops between one attacker's hits on one victim."""
    middle = statistics.median(intervals) if intervals else 0
    steady = [loops for loops in intervals if abs(loops - middle) <= _WIDEST_DEVIATION]
    if len(steady) < _FEWEST_SAMPLES:
        raise Inconclusive("too few hits followed one another")
    error = 3 * max(statistics.stdev(steady), 0.5) / math.sqrt(len(steady))
    period = statistics.fmean(steady) - _MEAN_DELAY
    return Measurement(period / LOOPS_PER_SECOND, error / LOOPS_PER_SECOND)
