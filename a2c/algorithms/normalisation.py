"""Means and deviations from sums, which is all that workers send back."""

import math
from collections.abc import Mapping

_SMALLEST_DEVIATION = 1e-2  # Before the first reward, there is nothing but noise to magnify.


def moments(sums: Mapping[str, float], name: str, count: str) -> tuple[float, float]:
    """From the sums `name` and `name_squared` over `count` steps. With too few, 0 and 1."""
    if sums[count] < 2:
        return 0.0, 1.0
    mean = sums[name] / sums[count]
    variance = sums[f"{name}_squared"] / sums[count] - mean**2
    return mean, math.sqrt(max(variance, _SMALLEST_DEVIATION**2))
