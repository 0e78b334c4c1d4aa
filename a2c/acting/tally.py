"""What a rollout adds to the run's counters. All of it adds up across workers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from a2c.acting.rollout import Steps, Transitions
from common.runs.metrics import Episode, add_sums
from minigames.spec import functions as fn


class Tally(NamedTuple):
    episodes: list[Episode]
    sums: dict[str, float]


def add_tallies(tallies: Sequence[Tally]) -> Tally:
    episodes = [episode for tally in tallies for episode in tally.episodes]
    return Tally(episodes, add_sums(tally.sums for tally in tallies))


def count(taken: Transitions, steps: Steps) -> dict[str, float]:
    chosen = steps.policy_mask > 0
    whole = chosen | (steps.script_mask > 0)  # Not in an episode that crashed.
    functions, used = taken.functions[chosen], taken.used[chosen]
    surprise = -(taken.log_probs[chosen][:, 1:] * used).sum(0)
    sums = {
        "steps": chosen.size,
        "script_steps": taken.scripted.sum(),
        "scripted_games": taken.scripted[-1].sum(),
        "crashes": taken.crashed.sum(),
        "policy_steps": chosen.sum(),
        "whole_steps": whole.sum(),
        "used_xy0": used[:, 0].sum(),
        "used_xy1": used[:, 1].sum(),
        "entropy_xy0": surprise[0],
        "entropy_xy1": surprise[1],
        "no_ops": (functions == fn.NO_OP).sum(),
        "selects": fn.is_selection(functions).sum(),
    }
    for name, values in (
        ("rewards", taken.rewards[whole]),
        ("errors", steps.advantages[whole]),
        ("advantages", steps.advantages[chosen]),
        ("returns", steps.returns[chosen]),
    ):
        sums[name], sums[f"{name}_squared"] = (
            values.sum(dtype=float),
            np.square(values, dtype=float).sum(),
        )
    return {name: float(value) for name, value in sums.items()}
