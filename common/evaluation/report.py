"""Scores as text."""

from collections.abc import Mapping
from typing import Any

from minigames.spec.maps import find_map, title_of


def describe_scores(summary: Mapping[str, Any]) -> str:
    """An evaluation's summary, beside the published scores."""
    count, published = summary["episodes"], find_map(summary["map"]).published
    title = title_of(summary["map"], summary.get("variation"))
    text = (
        f"{summary['agent']} on {title} ({summary['label']}, backend {summary['backend']},"
        f" step_mul {summary['step_mul']}, {count} episode{'s' * (count > 1)},"
        f" seed {summary['seed']})\n"
    )
    if summary["interval"]:
        low, high = summary["interval"]
        text += (
            f"  mean {summary['mean']:.1f}, standard deviation {summary['std']:.1f},"
            f" range {summary['min']} to {summary['max']}, 95% interval {low:.1f} to {high:.1f}\n"
        )
    else:
        text += f"  score {summary['mean']:.0f}\n"
    if summary.get("variation") or not published:
        return text.rstrip()
    return text + (
        f"  published, real game: random {published.random}, FullyConv {published.fullyconv},"
        f" human {published.human}, GrandMaster {published.grandmaster}"
    )
