"""Training's progress on standard error: a live panel on a terminal, plain lines elsewhere."""

import collections
import datetime
import time
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from common.evaluation.report import is_simulated, title_with_changes
from common.runs.results import Progress

_LIVE_PERIOD, _PLAIN_PERIOD = 0.25, 5.0  # Seconds.
_SPEED_WINDOW = 15.0


def _score(score: float | None, progress: Progress) -> str:
    """Before any episode has ended, how far the first ones have come."""
    if score is not None:
        return f"{score:.1f}"
    settings = progress.settings
    share = progress.steps / settings.games / settings.spec.steps(settings.step_mul)
    return f"first episode {share:.0%}" if share < 1 else "no episode yet"


class ProgressDisplay:
    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False)
        self._live: Live | None = None
        self._cell: Any = None  # The panel's place in a notebook.
        self._shown_at = -float("inf")
        self._history: collections.deque[Progress] = collections.deque()

    def show(self, progress: Progress) -> None:
        if progress.phase == "starting":
            self.close()
            return
        live = self._console.is_interactive or self._console.is_jupyter
        period = _LIVE_PERIOD if live else _PLAIN_PERIOD
        if time.monotonic() - self._shown_at < period:
            return
        self._shown_at = time.monotonic()
        self._history.append(progress)
        while (
            len(self._history) > 2 and progress.seconds - self._history[0].seconds > _SPEED_WINDOW
        ):
            self._history.popleft()
        if self._console.is_jupyter:  # There, rich's Live would need ipywidgets.
            from IPython.display import display

            self._cell = self._cell or display(Text(""), display_id=True)
            self._cell.update(self._panel(progress))
            return
        if not live:
            parts = [
                self._pace(progress),
                *(f"{name} {text}" for name, text, _ in _scores(progress)),
            ]
            self._console.print(" | ".join([*parts, progress.label]), soft_wrap=True, markup=False)
            return
        if self._live is None:
            self._live = Live(console=self._console, auto_refresh=False, redirect_stdout=False)
            self._live.start()
        # The cursor rests on a blank line, where the ^C that a terminal echoes cannot wrap.
        self._live.update(Group(self._panel(progress), Text("")), refresh=True)

    def close(self) -> None:
        if self._live:
            self._live.stop()
        self._live, self._shown_at = None, -float("inf")
        self._history.clear()

    def _pace(self, progress: Progress) -> str:
        before = self._history[0]
        text = f"{progress.steps:,} steps ({progress.fraction:.0%})"
        seconds, gained = progress.seconds - before.seconds, progress.fraction - before.fraction
        if seconds > 0 and gained > 0:
            left = datetime.timedelta(seconds=round((1 - progress.fraction) * seconds / gained))
            text += f", {(progress.steps - before.steps) / seconds:,.0f} steps/s, {left} left"
        return text if progress.phase == "training" else f"{text}, {progress.phase}"

    def _panel(self, progress: Progress) -> Panel:
        rows = _scores(progress)
        top = max(value or 0 for _, _, value in rows) or 1
        table = Table.grid(padding=(0, 2))
        for (name, text, value), colour in zip(rows, _colours(rows), strict=True):
            table.add_row(
                name,
                ProgressBar(top, max(value or 0, 0), 36, False, "grey19", colour, colour),
                text,
            )
        settings, body = progress.settings, Table.grid()
        title = title_with_changes(settings.map, settings.variation, settings.physics)
        if title != settings.map:  # The border has no room for the changes.
            body.add_row(Text(title.removeprefix(f"{settings.map} ")))
        body.add_row(ProgressBar(1, progress.fraction, 68))
        body.add_row(self._pace(progress) + "\n")
        body.add_row(table)
        title = f"{settings.map} ({progress.label}, step_mul {settings.step_mul})"
        key = "Interrupting" if self._console.is_jupyter else "Ctrl-C"
        return Panel(body, title=Text(title), subtitle=f"{key} saves and stops", expand=False)


def _colours(rows: list[tuple[str, str, float | None]]) -> list[str]:
    return [
        {"learner": "green", "script": "yellow", "best": "cyan"}.get(row[0], "grey50")
        for row in rows
    ]


def _scores(progress: Progress) -> list[tuple[str, str, float | None]]:
    settings, rows = progress.settings, []
    if settings.num_agents:
        rows.append(("learner", _score(progress.score, progress), progress.score))
    if settings.num_scripts:
        games = f"{progress.scripted_games} games" if progress.scripted_games else "handed over"
        text = f"{_score(progress.script_score, progress)} ({games})"
        rows.append(("script", text, progress.script_score))
    if progress.best_score is not None:
        rows.append(("best", f"{progress.best_score:.1f}", progress.best_score))
    if is_simulated(progress.label) or not (published := settings.spec.published):
        return rows
    for name, score in (("random", published.random), ("GrandMaster", published.grandmaster)):
        rows.append((name, f"{score} (published)", score))
    return rows
