"""What the benchmarks' pictures share."""

import math
from typing import Any

from matplotlib.figure import Figure


def add_map_axes(figure: Figure, names: list[str]) -> dict[str, Any]:
    """A small plot of score against time for each map."""
    across = min(len(names), 4)
    down = math.ceil(len(names) / across)
    figure.set_size_inches(max(3 * across, 7), 2.7 * down)
    plots = {name: figure.add_subplot(down, across, i) for i, name in enumerate(names, 1)}
    for name, axes in plots.items():
        axes.set_title(name, fontsize="medium")
        axes.set_xlabel("seconds")
        axes.spines[["top", "right"]].set_visible(False)
    return plots
