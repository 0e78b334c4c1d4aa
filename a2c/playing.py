"""Scoring and watching from Python: what enjoy.py does. See docs/own-code.md."""

import difflib
from typing import Any

from a2c.players import Entrant, line_up
from common.config.playing import PLAY_OPTIONS
from common.evaluation import scoring
from common.evaluation.scoring import Evaluation
from minigames.errors import UserError
from viewer.episode import Episode


def _line_up(agents: tuple[Any, ...], options: dict[str, Any]) -> list[Entrant]:
    for name in options.keys() - PLAY_OPTIONS.keys():
        close = difflib.get_close_matches(name, PLAY_OPTIONS, n=1) or list(PLAY_OPTIONS)
        raise UserError(f"Unknown option {name!r}. Try {', '.join(close)}.")
    parsed = {
        name: value if name in ("map", "greedy") else PLAY_OPTIONS[name].parse(name, value)
        for name, value in options.items()
        if value is not None
    }
    return line_up(agents, parsed)


def evaluate(
    agent: Any = "trained", map: Any = None, episodes: int = 100, **options: Any
) -> Evaluation:
    """Scores an agent. Whichever it is, the same `seed` gives it the same episodes.

    `agent` is your class, a `Result`, the `Path` of a run, or a name that --agent takes. `options`
    are enjoy.py's flags, such as `seed`, `step_mul`, `backend` and `policy`.
    """
    (entrant,) = _line_up((agent,), options | {"map": map, "episodes": episodes})
    return scoring.evaluate(*entrant)


def watch(*agents: Any, map: Any = None, **options: Any) -> Episode:
    """Plays one episode with up to four agents, side by side. It takes what `evaluate` takes."""
    entrants = _line_up(agents or ("trained",), options | {"map": map, "episodes": 1})
    results = [scoring.evaluate(*entrant, record=True) for entrant in entrants]
    return Episode([result.track for result in results if result.track])
