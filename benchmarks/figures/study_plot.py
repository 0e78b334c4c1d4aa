"""The picture in docs/mixing.md."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.figures.playing import score, usual_episodes
from benchmarks.figures.trainings import STUDIED, curve, study_arm, study_episodes
from common.config.defaults import SCHEMES

_COLOURS = dict(zip(SCHEMES, ("#1b9e77", "#7570b3", "#d95f02", "#e7298a", "#333333"), strict=True))
_AXES = (("thousands of steps", 1000), ("seconds of one core", 1))


def draw_study(root: Path, path: Path) -> None:
    figure = Figure(figsize=(3.4 * len(STUDIED), 6), layout="constrained")
    for name, column in zip(STUDIED, figure.subplots(2, len(STUDIED)).T, strict=True):
        script = score(root, "script", name, usual_episodes(name))["mean"]
        untrained = score(root, "untrained", name, study_episodes(name))["mean"]
        for axis, (axes, (label, unit)) in enumerate(zip(column, _AXES, strict=True)):
            for scheme, colour in _COLOURS.items():
                runs = study_arm(name, scheme).finished(root)
                curves = np.array(
                    [[[0, 0, untrained], *curve(r, "validation_score")] for r in runs]
                )
                x, scores = curves[..., axis].mean(0) / unit, curves[..., 2]
                axes.plot(x, scores.mean(0), ".-", color=colour, label=scheme)
                axes.fill_between(x, scores.min(0), scores.max(0), color=colour, alpha=0.1)
            axes.axhline(script, color="grey", linestyle="--", label="the script")
            axes.axhline(untrained, color="grey", linestyle=":", label="the untrained network")
            axes.set_xlabel(label)
            axes.spines[["top", "right"]].set_visible(False)
        column[0].set_title(name, fontsize="medium")
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=7, frameon=False)
    figure.supylabel("simulated score of the policy alone", fontsize="medium")
    figure.savefig(path, dpi=90)
