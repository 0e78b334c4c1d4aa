"""Scoring and watching from Python: what enjoy.py does. See docs/watching.md."""

import difflib
from collections.abc import Iterable
from typing import Any

from a2c.evaluators import make_evaluators
from common.config.playing import PLAY_OPTIONS
from common.config.settings import OPTIONS
from common.evaluation import scoring
from common.evaluation.episodes import play_in_turn
from common.evaluation.scoring import Evaluation
from minigames.errors import UserError
from viewer.episode import Episode

_OPTIONS = PLAY_OPTIONS | {"variation": OPTIONS["variation"]}


def _parse(options: dict[str, Any]) -> dict[str, Any]:
    """An option that is None counts as not given."""
    for name in options.keys() - _OPTIONS.keys():
        close = difflib.get_close_matches(name, _OPTIONS, n=1) or list(_OPTIONS)
        raise UserError(f"Unknown option {name!r}. Try {', '.join(close)}.")
    if options.get("greedy") not in (None, True, False):
        raise UserError(f"greedy must be True or False, not {options['greedy']!r}.")
    return {
        name: value if name in ("map", "greedy") else _OPTIONS[name].parse(name, value)
        for name, value in options.items()
        if value is not None
    }


def evaluate(
    agent: Any = "trained",
    map: Any = None,
    episodes: int = 100,
    *,
    taught: Iterable[int] = (),
    **options: Any,
) -> Evaluation:
    """Scores an agent. Whichever it is, the same `seed` gives it the same episodes.

    `agent` is your class, a `Result`, the `Path` of a run, or a name that --agent takes. `options`
    are enjoy.py's flags, such as `seed` and `step_mul`, and `variation`, which is a dictionary.
    Episodes that taught a run are passed over, and so are those whose seeds are in `taught`.
    """
    parsed = _parse(options | {"map": map, "episodes": episodes})
    if "episode" in parsed:
        raise UserError("episode is for a2c.watch. A result of evaluate lists its `episodes`.")
    (evaluator,) = make_evaluators([agent], parsed | {"taught": taught})
    return scoring.evaluate(*evaluator)


def watch(*agents: Any, map: Any = None, **options: Any) -> Episode:
    """Plays one episode with up to four agents, side by side. It takes what `evaluate` takes.

    `episode` is its number, or "best" or "worst" for the first agent's among `episodes`.
    """
    parsed = _parse(options | {"map": map})
    if parsed.get("episodes", 1) > 1 and "episode" not in parsed:
        raise UserError('watch plays one episode. Choose it too, as with episode="worst".')
    evaluators = make_evaluators(agents or ["trained"], parsed)
    results = next(play_in_turn(evaluators, parsed.get("episode")))
    return Episode([result.track for result in results if result.track])
