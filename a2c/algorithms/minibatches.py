"""Picks a minibatch's steps out of a rollout, and cuts them into pieces of one shape."""

from collections.abc import Iterator

import numpy as np

from a2c.rollout import Minibatch, Rollout, Steps


def steps_of(minibatch: Minibatch, length: int, games: np.ndarray) -> np.ndarray:
    """bool [T, B], for games with these numbers. It does not depend on how they are shared out."""
    rng = np.random.default_rng(minibatch.seed)
    shifts = rng.permutation(length)
    # Workers are dealt games in turn, and with this skew each still has some of every minibatch.
    skewed = games + games // minibatch.total + rng.integers(minibatch.total)
    return (shifts[:, None] + skewed) % minibatch.total == minibatch.number


def games_of(minibatch: Minibatch, all_games: int) -> np.ndarray:
    """bool [all_games], for a minibatch that keeps each game's steps together."""
    rng = np.random.default_rng(minibatch.seed)
    # Even and odd games are shuffled apart, so that two workers have equal shares of a minibatch.
    order = np.concatenate([rng.permutation(np.arange(n, all_games, 2)) for n in (0, 1)])
    return np.argsort(order) % minibatch.total == minibatch.number


def as_single_steps(rollout: Rollout) -> Rollout:
    """[T, B] becomes [1, T * B]: without memory, each step can be a sequence of its own."""

    def in_one_row(part: np.ndarray) -> np.ndarray:
        return part.reshape(1, rollout.starts.size, *part.shape[2:])

    return Rollout(
        {name: in_one_row(part) for name, part in rollout.features.items()},
        np.zeros((rollout.starts.size, 0), np.float32),
        in_one_row(rollout.starts),
        Steps(*map(in_one_row, rollout.steps)),
    )


def pieces(rollout: Rollout, chosen: np.ndarray, steps: int) -> Iterator[Rollout]:
    """The `chosen` [B] sequences, as at least one rollout of about `steps` steps.

    All have one shape, so the last is padded with steps whose masks are zero.
    """
    sequences = np.flatnonzero(chosen)
    width = min(max(steps // len(rollout.starts), 1), len(chosen))
    for first in range(0, max(len(sequences), 1), width):
        wanted = sequences[first : first + width]
        index, is_real = np.resize(wanted, width), np.arange(width) < len(wanted)
        part = Steps(*(field.take(index, 1) for field in rollout.steps))
        for mask in (part.policy_mask, part.script_mask, part.label_mask):
            mask *= is_real
        features = {name: field.take(index, 1) for name, field in rollout.features.items()}
        yield Rollout(features, rollout.memory[index], rollout.starts[:, index], part)
