"""Counts a worker's episodes, and sums up its rollouts."""

from typing import Any

import numpy as np

from a2c.rollout import Steps, Transitions
from common.runs.counters import POLICY, SCRIPT, SHARED, Counts, Episode, Mean, Moments
from minigames.spec import functions as fn


class EpisodeCounter:
    """An episode counts for the policy or for the script only if that one played all of it."""

    def __init__(self, numbers: np.ndarray) -> None:
        self.steps = np.zeros(len(numbers), np.int32)  # Of each game's present episode.
        self.script_steps = np.zeros_like(self.steps)
        self._numbers = numbers
        self._ended: list[Episode] = []

    def add_step(
        self, t: int, scripted: np.ndarray, ended: np.ndarray, crashed: np.ndarray, info: Any
    ) -> None:
        self.steps += 1
        self.script_steps += scripted
        if (over := ended | crashed).any():
            for g in np.flatnonzero(ended):
                behaviour = {0: POLICY, self.steps[g]: SCRIPT}.get(self.script_steps[g], SHARED)
                score = int(info["final_info"]["score"][g])
                self._ended.append(Episode(t, int(self._numbers[g]), behaviour, score))
            self.forget(over)

    def forget(self, which: np.ndarray) -> None:
        self.steps[which] = self.script_steps[which] = 0

    def take(self) -> list[Episode]:
        ended, self._ended = self._ended, []
        return ended


def _mean(values: np.ndarray) -> Mean:
    return Mean(float(values.sum()), values.size)


def count(
    taken: Transitions, steps: Steps, episodes: list[Episode], own: dict[str, Mean]
) -> Counts:
    """`own` has whatever the user's wrapper has logged."""
    by_policy = steps.policy_mask > 0
    by_either = by_policy | (steps.script_mask > 0)
    functions, used = taken.functions[by_policy], taken.used[by_policy]
    surprise = -taken.log_probs[by_policy][:, 1:]  # Its mean estimates the entropy.
    return Counts(
        episodes=episodes,
        steps=by_policy.size,
        script_steps=int(taken.scripted.sum()),
        scripted_games=int(taken.scripted[-1].sum()),
        crashes=int(taken.crashed.sum()),
        rewards=Moments.of(taken.rewards[by_either]),
        value_errors=Moments.of(steps.advantages[by_either]),
        advantages=Moments.of(steps.advantages[by_policy]),
        returns=Moments.of(steps.returns[by_policy]),
        means=own
        | {
            "entropy_xy0": _mean(surprise[used[:, 0], 0]),
            "entropy_xy1": _mean(surprise[used[:, 1], 1]),
            "no_op_share": _mean(functions == fn.NO_OP),
            "select_share": _mean(fn.is_selection(functions)),
            "label_share": _mean(steps.label_mask),
        },
    )
