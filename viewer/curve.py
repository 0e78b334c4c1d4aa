"""A run's learning curve, as a picture."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from common.config.settings import Settings
from common.runs.metrics import Row
from common.storage import replacing
from minigames.spec.maps import find_map


def draw_curve(path: Path, rows: list[Row], settings: Settings, label: str) -> None:
    def column(name: str) -> np.ndarray:
        return np.array([row[name] for row in rows], float)

    figure = Figure(figsize=(7.2, 3.8), layout="constrained")
    axes = figure.subplots()
    steps = column("steps")
    scripting = np.diff(column("script_steps"), prepend=0) > 0
    series = (
        ("learner, last 100 episodes", column("a2c_score"), "-", "#1b9e77"),
        (
            "script, until it hands over",
            np.where(scripting, column("script_score"), np.nan),
            "-",
            "#e6a012",
        ),
        ("validation", column("validation_score"), "o", "#2c6fbb"),
    )
    for name, scores, style, colour in series:
        if np.isfinite(scores).any():
            axes.plot(steps, scores, style, color=colour, label=name, markersize=4)
    published = find_map(settings.map).published
    for name, score, style in (
        ("GrandMaster", published.grandmaster, "--"),
        ("random", published.random, ":"),
    ):
        axes.axhline(
            score, color="grey", linestyle=style, linewidth=1, label=f"{name}, real game ({score})"
        )
    seconds = rows[-1]["seconds"] if rows else 0
    axes.set_title(f"{settings.map} ({label}, step_mul {settings.step_mul}, seed {settings.seed})")
    axes.set(xlabel=f"steps ({seconds:.0f} s in all)", ylabel="score", xlim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="best", fontsize="small")
    with replacing(path) as partial:
        figure.savefig(partial, dpi=110)
