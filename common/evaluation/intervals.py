"""Confidence intervals."""

import math
import statistics
from collections.abc import Sequence


def interval_of(values: Sequence[float]) -> tuple[float, float] | None:
    """95% confidence for the mean, by Student's t. One value gives none."""
    if len(values) < 2:
        return None
    from scipy.special import stdtrit  # Slow to import, and --help does without.

    t, mean = float(stdtrit(len(values) - 1, 0.975)), statistics.fmean(values)
    margin = t * statistics.stdev(values) / math.sqrt(len(values))
    return mean - margin, mean + margin
