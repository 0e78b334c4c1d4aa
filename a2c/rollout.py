"""The records that pass from acting to learning. docs/research.md describes them for users.

Arrays are time-major: T steps of B games. An action has 1 + K parts: a base action and two targets,
or a pysc2 function and its 13 arguments.
"""

from typing import Any, NamedTuple

import numpy as np

from minigames.records import Arrays

type Array = Any  # NumPy's in a rollout, and TensorFlow's inside a loss.


class Transitions(NamedTuple):
    """What happened in the games. Each field is [B, ...] for one step, and [T, B, ...] stacked."""

    starts: np.ndarray  # The step is its episode's first.
    scripted: np.ndarray  # The script chose the action.
    actions: np.ndarray
    used: np.ndarray  # [B, K]: the targets that the step read.
    log_probs: np.ndarray  # [B, 1 + K]: the policy's, for each part of the action.
    values: np.ndarray  # [B, 2]: if the policy plays on, and if the script does.
    functions: np.ndarray  # The pysc2 function that was called.
    rewards: np.ndarray
    ended: np.ndarray
    crashed: np.ndarray
    labelled: np.ndarray
    labels: np.ndarray
    labels_used: np.ndarray


class Steps(NamedTuple):
    """What a loss knows of each step. A loss sees [T, B] flattened to N."""

    actions: Array  # int32 [N, 1 + K]
    used: Array  # [N, K]: 1 for each target that the step read.
    log_probs: Array  # Of the action, under the policy at the time, whoever chose it.
    rewards: Array
    ended: Array  # 1 where the step was its episode's last.
    values: Array  # The policy's value at the time, of the observation before the step,
    next_values: Array  # and of the one after it, which is 0 if the episode ended.
    returns: Array  # The value target of whoever acted.
    advantages: Array  # That return, less the value of whoever acted.
    policy_mask: Array  # 1 where the policy chose the action.
    script_mask: Array  # 1 where the script did. Padding and crashed episodes have neither.
    labels: Array  # Like `actions`: what the script did, or would have done.
    labels_used: Array  # Like `used`.
    label_mask: Array  # 1 where there is a label.


class Rollout(NamedTuple):
    features: Arrays  # [T, B, ...]
    memory: np.ndarray  # [B, memory size], from before the first step.
    starts: np.ndarray  # [T, B]
    steps: Steps  # [T, B, ...]


class Minibatch(NamedTuple):
    """Part `number` of a rollout that is split into `total` parts. `seed` shuffles the split."""

    number: int = 0
    total: int = 1
    seed: int = 0
