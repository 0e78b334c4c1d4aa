"""What a rollout adds to the run's counters. All of it adds up across workers."""

from collections.abc import Sequence
from typing import NamedTuple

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
    """Sums over a rollout. Those after `teacher_steps` cover only the policy's steps."""
    chosen = steps.policy_mask > 0
    functions, used = taken.functions[chosen], taken.used[chosen]
    rewards = taken.rewards[chosen].astype(float)
    advantages = steps.advantages[chosen].astype(float)
    sums = {
        "steps": chosen.size,
        "script_steps": taken.scripted.sum(),
        "scripted_games": taken.scripted[-1].sum(),
        "crashes": taken.crashed.sum(),
        "policy_steps": chosen.sum(),
        "teacher_steps": steps.teacher_mask.sum(),
        "used_xy0": used[:, 0].sum(),
        "used_xy1": used[:, 1].sum(),
        "no_ops": (functions == fn.NO_OP).sum(),
        "selects": ((functions >= fn.SELECT_POINT) & (functions <= fn.SELECT_ARMY)).sum(),
        "rewards": rewards.sum(),
        "rewards_squared": rewards @ rewards,
        "advantages": advantages.sum(),
        "advantages_squared": advantages @ advantages,
    }
    return {name: float(value) for name, value in sums.items()}
