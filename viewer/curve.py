"""A run's learning curve, as a picture."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from common.config.settings import Settings
from common.evaluation.report import is_simulated, title_with_changes
from common.runs.metrics import Row
from common.storage import replacing
from minigames.spec.maps import Published

_FEW_POINTS = 30  # Below this each is marked, since a line through one point is invisible.
_LEAST_SHARE = 0.4  # Of the picture's height that a reference line must leave to the scores.


def _column(rows: list[Row], name: str) -> np.ndarray:
    return np.array([row[name] for row in rows], float)


def _plot_scores(axes: Axes, rows: list[Row]) -> np.ndarray:
    """Returns every score that it drew."""
    steps, drawn = _column(rows, "steps"), []
    scripting = np.diff(_column(rows, "script_steps"), prepend=0) > 0
    script = np.where(scripting, _column(rows, "script_score"), np.nan)
    for name, scores, colour, dashes in (
        ("learner, last 100 episodes", _column(rows, "a2c_score"), "#1b9e77", "-"),
        ("script, until it hands over", script, "#e6a012", "-"),
        ("validation", _column(rows, "validation_score"), "#2c6fbb", ":"),
    ):
        known = np.isfinite(scores)
        if known.any():
            style = dashes + "o" * int(known.sum() < _FEW_POINTS)
            axes.plot(steps[known], scores[known], style, color=colour, label=name, markersize=4)
            drawn += scores[known].tolist()
    return np.array(drawn)


def _plot_published(axes: Axes, scores: np.ndarray, published: Published) -> None:
    """A published score far above the run's is only named, so that it does not flatten the rest."""
    for name, score, dashes in (
        ("GrandMaster", published.grandmaster, "--"),
        ("random", published.random, ":"),
    ):
        label = f"{name} ({score})"
        if scores.size and score > published.random and scores.max() < _LEAST_SHARE * score:
            axes.plot([], [], " ", label=f"{label}: off the scale")
        else:
            axes.axhline(score, color="grey", linestyle=dashes, linewidth=1, label=label)


def curve_figure(rows: list[Row], settings: Settings, label: str) -> Figure:
    figure = Figure(figsize=(7.2, 3.8), layout="constrained")
    axes = figure.subplots()
    scores = _plot_scores(axes, rows)
    if settings.spec.published and not is_simulated(label):
        _plot_published(axes, scores, settings.spec.published)
    steps, seconds = (rows[-1]["steps"] or 0, rows[-1]["seconds"]) if rows else (0, 0)
    if not any(row["a2c_episodes"] or row["script_episodes"] for row in rows):
        needed = settings.spec.steps(settings.step_mul) * settings.games
        note = f"No training episode has ended yet.\nOne in each game takes up to {needed:,} steps."
        axes.text(0.02, 0.8, note, color="grey", size="small", transform=axes.transAxes)
    title = title_with_changes(settings.map, settings.variation, settings.physics)
    axes.set_title(
        f"{title} ({label}, step_mul {settings.step_mul}, seed {settings.seed})", wrap=True
    )
    axes.set(xlabel=f"steps ({seconds:.0f} s in all)", ylabel="score")
    axes.set_xlim(0, max(1.03 * steps, 10))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    if axes.get_legend_handles_labels()[0]:
        figure.legend(frameon=False, loc="outside lower center", ncols=3, fontsize="small")
    return figure


def draw_curve(path: Path, rows: list[Row], settings: Settings, label: str) -> None:
    with replacing(path) as partial:
        curve_figure(rows, settings, label).savefig(partial, dpi=110)
