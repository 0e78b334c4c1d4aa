"""What acting hands to learning. Arrays are time-major: T steps of B games.

An action has 1 + K parts: a base action and two targets, or a function and pysc2's 13 arguments.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from minigames.records import Arrays

Array: TypeAlias = Any  # NumPy's in a rollout, and TensorFlow's inside a loss.


class Transitions(NamedTuple):
    """What the games did. Each field is [B, ...] for one step, and [T, B, ...] once stacked."""

    starts: np.ndarray  # The step is its episode's first.
    scripted: np.ndarray
    actions: np.ndarray
    log_probs: np.ndarray  # [B, 1 + K], of each part of the action.
    values: np.ndarray
    functions: np.ndarray  # The pysc2 function that was called.
    used: np.ndarray
    rewards: np.ndarray
    labels: np.ndarray
    labels_used: np.ndarray
    labelled: np.ndarray
    untaught: np.ndarray  # A demonstration's call that no action stands for.
    ended: np.ndarray
    crashed: np.ndarray


class Steps(NamedTuple):
    """What a loss needs to know of each step. A loss sees [T, B] flattened to N."""

    actions: Array  # int32 [N, 1 + K]
    used: Array  # [N, K]: 1 for each target that the step read.
    log_probs: Array  # [N]: of the action, when the policy chose it.
    returns: Array  # [N]
    advantages: Array  # [N]
    policy_mask: Array  # [N]: 1 where the policy chose the action.
    script_mask: Array  # [N]: 1 where the script did. A crashed episode's steps have neither.
    labels: Array  # Like `actions`: what the script did, or would do.
    labels_used: Array  # [N, K]
    label_mask: Array  # [N]: 1 where there is a label.


class Rollout(NamedTuple):
    features: Arrays  # [T, B, ...]
    memory: np.ndarray  # [B, memory size], from before the first step.
    starts: np.ndarray  # [T, B]
    steps: Steps  # [T, B, ...]


class Minibatch(NamedTuple):
    """One of `total` parts of the rollouts. `seed` shuffles which steps fall in which."""

    number: int = 0
    total: int = 1
    seed: int = 0


def steps_of(
    minibatch: Minibatch, rollout: Rollout, games: np.ndarray, all_games: int
) -> np.ndarray:
    """bool [T, B], for games with these numbers. It does not depend on how they are shared out."""
    rng, length = np.random.default_rng(minibatch.seed), len(rollout.starts)
    if rollout.memory.size:  # It is replayed from the start, so a game's steps stay together.
        # Even and odd games are shuffled apart, so that two workers have equal shares of each part.
        order = np.concatenate([rng.permutation(np.arange(n, all_games, 2)) for n in (0, 1)])
        return np.tile(np.argsort(order)[games] % minibatch.total == minibatch.number, (length, 1))
    shifts = rng.permutation(length)
    # Workers are dealt games in turn, and with this skew each still has some of every part.
    skewed = games + games // minibatch.total + rng.integers(minibatch.total)
    return (shifts[:, None] + skewed) % minibatch.total == minibatch.number


def pieces(rollout: Rollout, chosen: np.ndarray, steps: int) -> Iterator[Rollout]:
    """The `chosen` [T, B] steps as rollouts of about `steps` each: at least one, all of one shape.

    The last is filled with steps whose masks are zero.
    """
    if not rollout.memory.size:  # Without memory, each step is a sequence of its own.
        chosen = chosen.reshape(1, -1)
        rollout = Rollout(
            {name: _in_one_row(part) for name, part in rollout.features.items()},
            np.zeros((chosen.size, 0), np.float32),
            _in_one_row(rollout.starts),
            Steps(*map(_in_one_row, rollout.steps)),
        )
    sequences = np.flatnonzero(chosen[0])
    width = min(max(steps // len(chosen), 1), chosen.shape[1])
    for first in range(0, max(len(sequences), 1), width):
        wanted = sequences[first : first + width]
        index, real = np.resize(wanted, width), np.arange(width) < len(wanted)
        part = Steps(*(field[:, index] for field in rollout.steps))
        yield Rollout(
            {name: field.take(index, 1) for name, field in rollout.features.items()},
            rollout.memory[index],
            rollout.starts[:, index],
            part._replace(
                policy_mask=part.policy_mask * real,
                script_mask=part.script_mask * real,
                label_mask=part.label_mask * real,
            ),
        )


def _in_one_row(part: np.ndarray) -> np.ndarray:
    return part.reshape(1, part.shape[0] * part.shape[1], *part.shape[2:])
