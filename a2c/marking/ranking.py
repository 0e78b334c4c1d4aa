"""Marks in order, each with its lead over the next, as JSON, CSV or a table."""

import statistics
from collections.abc import Sequence
from typing import Any

from a2c.marking.isolation import Mark
from common.evaluation.intervals import interval_of
from common.evaluation.report import title_with_changes
from viewer.tables import aligned_table, as_text, csv_table

_CONDITIONS = ("map", "variation", "physics", "backend", "label", "seed", "episodes")
_OWN = ("mean", "interval", "step_mul", "scores")


def _ranked(marks: Sequence[Mark]) -> list[dict[str, Any]]:
    """Best first, and failures last. Equal means share a rank."""
    agents: list[dict[str, Any]] = [
        {"name": mark.entry.name, "agent": mark.entry.agent, "rank": None}
        | {name: (mark.summary or {}).get(name) for name in _OWN}
        | {"difference": None, "difference_interval": None, "error": mark.error}
        for mark in marks
    ]
    scored = sorted((a for a in agents if not a["error"]), key=lambda agent: -agent["mean"])
    for agent, below in zip(scored, [*scored[1:], None], strict=False):
        agent["rank"] = 1 + sum(other["mean"] > agent["mean"] for other in scored)
        if below:  # Episode by episode, which takes out the luck that the two shared.
            leads = [a - b for a, b in zip(agent["scores"], below["scores"], strict=True)]
            agent["difference"] = statistics.fmean(leads)
            agent["difference_interval"] = interval_of(leads)
    return scored + [agent for agent in agents if agent["error"]]


def _conditions(marks: Sequence[Mark]) -> dict[str, Any]:
    summary = next((mark.summary for mark in marks if mark.summary), {})
    return {name: summary[name] for name in _CONDITIONS if name in summary}


def as_json(marks: Sequence[Mark]) -> dict[str, Any]:
    return _conditions(marks) | {"agents": _ranked(marks)}


def as_csv(marks: Sequence[Mark]) -> str:
    def numbers(mean: float | None, interval: Sequence[float] | None) -> list[float | None]:
        low, high = interval or (None, None)
        return [number and round(number, 2) for number in (mean, low, high)]

    header = ["rank", "name", "mean", "low", "high"]
    header += ["difference", "difference_low", "difference_high", "step_mul", "error"]
    conditions = _conditions(marks)
    rows = [
        [
            *(agent["rank"], agent["name"]),
            *numbers(agent["mean"], agent["interval"]),
            *numbers(agent["difference"], agent["difference_interval"]),
            *(agent["step_mul"], agent["error"], *conditions.values()),
        ]
        for agent in _ranked(marks)
    ]
    return csv_table([[*header, *conditions], *rows])


def _figures(mean: float | None, interval: Sequence[float] | None) -> list[str]:
    return [
        "" if mean is None else f"{mean:.1f}",
        f"{interval[0]:.1f} to {interval[1]:.1f}" if interval else "",
    ]


def as_table(marks: Sequence[Mark]) -> str:
    agents, shared, parts = _ranked(marks), _conditions(marks), []
    if scored := [agent for agent in agents if not agent["error"]]:
        paces = {agent["step_mul"] for agent in scored}
        differ, count = len(paces) > 1, shared["episodes"]
        title = title_with_changes(
            shared["map"], shared.get("variation", {}), shared.get("physics", {})
        )
        parts.append(
            f"{title}\n{shared['label']}, backend {shared['backend']},"
            + f" step_mul {min(paces)}," * (not differ)
            + f" {count} episode{'s' * (count > 1)}, seed {shared['seed']}"
        )
        header = ["rank", "name", "mean", "95% interval", "lead over next", "95% interval"]
        rows = [
            [agent["rank"], agent["name"]]
            + _figures(agent["mean"], agent["interval"])
            + _figures(agent["difference"], agent["difference_interval"])
            + [agent["step_mul"]] * differ
            for agent in scored
        ]
        parts.append(aligned_table([header + ["step_mul"] * differ, *rows]))
        if scored[1:] and count > 1:
            parts.append("A lead whose interval includes 0 may be luck.")
    if failed := [f"{agent['name']}: {agent['error']}" for agent in agents if agent["error"]]:
        parts.append("\n".join(["No score:", *(f"  {as_text(line)}" for line in failed)]))
    return "\n\n".join(parts)
