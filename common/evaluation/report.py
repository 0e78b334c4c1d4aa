"""Scores as text."""

import contextlib
import os
import shutil
import sys
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from minigames.spec.maps import find_map, title_of

_MOST_LISTED = 6  # With more episodes than this, only the worst and the best are listed.
_GLUE = "\N{NO-BREAK SPACE}"


def title_with_changes(name: str, variation: Mapping[str, Any], physics: Mapping[str, Any]) -> str:
    """A map's name, with what its variation and the simulator's changed numbers make of it."""
    numbers = {key: float(f"{value:.4g}") for key, value in physics.items()}
    plain = {key: int(value) if value.is_integer() else value for key, value in numbers.items()}
    return title_of(name, plain | dict(variation))


def is_simulated(label: str) -> bool:
    """Published scores are from the real game, so they never stand beside a simulated one."""
    return label.startswith("simulated")


def _wrapped(line: str) -> str:
    """In a terminal, a long line breaks after a comma, and so never within a number."""
    if not sys.stdout.isatty():
        return line
    width, indent = shutil.get_terminal_size().columns - 1, line[: len(line) - len(line.lstrip())]
    parts = line.lstrip().replace(" = ", f"{_GLUE}={_GLUE}").split(", ")
    parts = [part.replace(" ", _GLUE) if len(part) < width - 5 else part for part in parts]
    filled = textwrap.fill(
        ", ".join(parts), width, initial_indent=indent, subsequent_indent=" " * 4
    )
    return filled.replace(_GLUE, " ")


def _describe_episode(episode: Mapping[str, Any]) -> str:
    drawn = "".join(f", {name} = {value:g}" for name, value in episode["drawn"].items())
    return f"episode {episode['number']}, seed {episode['seed']}: score {episode['score']}{drawn}"


def _list_episodes(episodes: list[Mapping[str, Any]]) -> list[str]:
    if len(episodes) <= _MOST_LISTED:
        return [f"  {_describe_episode(episode)}" for episode in episodes]
    worst = sorted(episodes, key=lambda episode: episode["score"])[: _MOST_LISTED // 2]
    best = sorted(episodes, key=lambda episode: -episode["score"])[: _MOST_LISTED // 2]
    return [
        f"  {heading * (place == 0):<7}{_describe_episode(episode)}"
        for heading, some in (("worst:", worst), ("best:", best))
        for place, episode in enumerate(some)
    ]


def describe_scores(summary: Mapping[str, Any], with_episodes: bool = False) -> str:
    """An evaluation's summary. One of the real game has the published scores below it."""
    count = summary["episodes"]
    title = title_with_changes(
        summary["map"], summary.get("variation", {}), summary.get("physics", {})
    )
    lines = [
        f"{summary['agent']} on {title}",
        f"  {summary['label']}, backend {summary['backend']}, step_mul {summary['step_mul']},"
        f" {count} episode{'s' * (count > 1)}, seed {summary['seed']}",
    ]
    if summary["interval"]:
        low, high = summary["interval"]
        lines += [
            f"  mean {summary['mean']:.1f}, 95% interval {low:.1f} to {high:.1f}",
            f"  standard deviation {summary['std']:.1f},"
            f" range {summary['min']} to {summary['max']}",
        ]
    elif not with_episodes:
        lines.append(f"  score {summary['mean']:.0f}")
    if with_episodes:
        lines += _list_episodes(summary["episode_list"])
    if not is_simulated(summary["label"]) and (published := find_map(summary["map"]).published):
        lines.append(
            f"  published: random {published.random}, FullyConv {published.fullyconv},"
            f" human {published.human}, GrandMaster {published.grandmaster}"
        )
    return "\n".join(map(_wrapped, lines))


@contextlib.contextmanager
def prints_to_stderr() -> Iterator[None]:
    """Keeps standard output for the result, whatever users' code or its child processes print."""
    stdout, saved = sys.stdout, os.dup(1)
    stdout.flush()
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
