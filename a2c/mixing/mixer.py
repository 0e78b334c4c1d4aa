"""Answers the runner's question at each step: who acts, and what would the script do?"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from a2c.mixing.handover import Handover
from a2c.mixing.schemes import Games, Scheme
from a2c.mixing.teachers import build_teacher
from a2c.user_state import restore_states, save_states
from common.config.defaults import SCHEMES
from common.config.extensions import load_class
from common.config.settings import Settings
from common.evaluation.demonstrations import Demonstration
from common.evaluation.random_agent import GameRngs
from minigames.envs.vector import MinigameVectorEnv
from minigames.errors import UserError
from minigames.records import Arrays, Observation, as_bytes

_SEED_OFFSET = 1 << 40  # Keeps a scheme's random numbers apart from the policy's.


class Guidance(NamedTuple):
    observation: Observation  # A teacher that replays recordings puts the game in their episode.
    scripted: np.ndarray  # bool [B]: the script acts.
    labelled: np.ndarray  # bool [B]: `labels` has what it does, or would do.
    labels: np.ndarray  # [B, 1 + K]
    labels_used: np.ndarray  # bool [B, K]: the targets that each label reads.


class Mixer:
    """For the games with these `numbers`. The scheme says who acts, and the teacher says how."""

    def __init__(
        self,
        settings: Settings,
        env: MinigameVectorEnv,
        numbers: np.ndarray,
        demonstrations: Sequence[Demonstration] = (),
    ) -> None:
        self._env, self._numbers, self._name = env, numbers, settings.mixing
        self._scheme = load_class(settings.mixing, "mixing", SCHEMES, Scheme)(settings)
        self._teacher = build_teacher(settings, env, demonstrations)
        if self._scheme.needs_labels:
            self._require_labels()
        self._kept = numbers < settings.kept_games
        self._scripted = np.zeros(len(numbers), bool)
        self._rngs = GameRngs(len(numbers))

    def guide(self, observation: Observation, steps: np.ndarray, handover: Handover) -> Guidance:
        """`steps` [B] counts those of each game's episode so far."""
        env, teacher, starts = self._env, self._teacher, steps == 0
        self._rngs.seed(starts, env.episode_seeds + _SEED_OFFSET)
        uniforms = self._rngs.uniform(1)[:, 0]
        games = Games(self._numbers, steps, self._scripted, uniforms, observation, handover.share)
        scripted = self._checked(self._scheme.script_acts(games)) | self._kept
        if not teacher.can_label and (scripted & ~self._scripted & ~starts).any():
            self._require_labels()
        asked = self._scripted = scripted
        if handover.labels and teacher.can_label:
            asked = scripted | self._checked(self._scheme.script_labels(games))
        if starts.any():
            observation = teacher.begin(starts, scripted) or observation
        labels, labelled = teacher.label(observation, asked)
        labels = labels * labelled[:, None]
        used = env.interface.arguments_used(env.map, observation, labels)
        return Guidance(observation, scripted, labelled, labels, used)

    def calls_for(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The step's calls, and the targets that they read. The teacher learns of each call."""
        calls, used = self._env.controller.decide(actions)
        return self._teacher.follow(calls, self._scripted), used

    def state(self) -> Arrays:
        own = {"scheme": save_states([self._scheme], len(self._numbers))}
        return self._views() | own | self._teacher.state()

    def restore(self, state: Arrays) -> None:
        for name, view in self._views().items():
            view[:] = state[name]
        restore_states([self._scheme], state["scheme"])
        self._teacher.restore(state)

    def _views(self) -> Arrays:
        return {"scripted": self._scripted, "scheme_rngs": as_bytes(self._rngs.streams)}

    def _checked(self, answer: Any) -> np.ndarray:
        answer = np.asarray(answer)
        if answer.dtype != bool or answer.shape not in ((), self._numbers.shape):
            raise UserError(
                f"--mixing {self._name} must answer True or False for each of"
                f" {len(self._numbers)} games, not {answer.dtype} of shape {answer.shape}."
            )
        return answer

    def _require_labels(self) -> None:
        if not self._teacher.can_label:
            raise UserError(
                f"--mixing {self._name} asks the teacher about games that the policy has played."
                " Demonstrations cannot answer, and a script of your own needs can_label = True."
            )
