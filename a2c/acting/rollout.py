"""What acting hands to learning. Arrays are time-major: T steps of B games."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from minigames.records import Arrays

Array: TypeAlias = Any  # NumPy's in a rollout, and TensorFlow's inside a loss.


class Transitions(NamedTuple):
    """What the games did. Each field is [B, ...] for one step, and [T, B, ...] once stacked."""

    starts: np.ndarray  # The step is its episode's first.
    scripted: np.ndarray
    actions: np.ndarray
    log_probs: np.ndarray  # [B, 3], of each part of the action.
    values: np.ndarray
    functions: np.ndarray  # The pysc2 function that was called.
    used: np.ndarray
    rewards: np.ndarray
    ended: np.ndarray
    crashed: np.ndarray


class Steps(NamedTuple):
    """What a loss needs to know of each step. A loss sees [T, B] flattened to N."""

    actions: Array  # int32 [N, 3]
    used: Array  # [N, 2]: 1 for each target that the step read.
    log_probs: Array  # [N]: of the action, when the policy chose it.
    returns: Array  # [N]
    advantages: Array  # [N]
    policy_mask: Array  # [N]: 1 where the policy chose the action.
    teacher_mask: Array  # [N]: 1 where the script did. A crashed episode's steps have neither.


class Rollout(NamedTuple):
    features: Arrays  # [T, B, ...]
    memory: np.ndarray  # [B, memory size], from before the first step.
    starts: np.ndarray  # [T, B]
    steps: Steps  # [T, B, ...]
