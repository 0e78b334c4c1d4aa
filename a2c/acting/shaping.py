"""Lets a user's Gymnasium wrapper change the rewards that the learner gets.

The wrapper goes round a stand-in that repeats the step which the games have just made. So it may
be a wrapper of one game or of a batch, and the runner keeps its hold on the games themselves.
"""

from typing import Any

import gymnasium
import numpy as np

from common.config.user_code import load_code
from minigames.envs.vector import MinigameVectorEnv
from minigames.errors import UserError
from minigames.records import Observation


class _Repeater:
    action: Any
    result: tuple[Any, ...]

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        return self.result[0], {}

    def step(self, actions: Any) -> Any:
        if not np.array_equal(actions, self.action):
            raise UserError("A --wrapper may change rewards, but this one changes actions.")
        return self.result


class _Game(_Repeater, gymnasium.Env):
    def __init__(self, env: MinigameVectorEnv) -> None:
        self.action_space = env.single_action_space
        self.observation_space = env.single_observation_space
        self.map, self.interface = env.map, env.interface


class _Batch(_Repeater, gymnasium.vector.VectorEnv):
    def __init__(self, env: MinigameVectorEnv) -> None:
        for name in (
            "num_envs",
            "metadata",
            "map",
            "interface",
            "action_space",
            "observation_space",
        ):
            setattr(self, name, getattr(env, name))
        self.single_action_space = env.single_action_space
        self.single_observation_space = env.single_observation_space


def _rewards(wrapper: Any, inner: _Repeater, action: Any, result: tuple[Any, ...]) -> Any:
    inner.action, inner.result = action, result
    observation, rewards, *_ = wrapper.step(action)
    if observation is not result[0]:
        raise UserError(
            "A --wrapper may change rewards, but this one changes observations."
            " Do that in your network's prepare(), which also plays and exports."
        )
    return rewards


def _game_of(observation: Observation, game: int) -> Observation:
    return {name: part[game] for name, part in observation.items()}


class Shaping:
    def __init__(self, wrapper: str, env: MinigameVectorEnv) -> None:
        kind = load_code(wrapper, "wrapper").target
        named = getattr(kind, "func", kind)
        self._batched = isinstance(named, type) and issubclass(named, gymnasium.vector.VectorEnv)
        self._inner: list[_Repeater] = (
            [_Batch(env)] if self._batched else [_Game(env) for _ in range(env.num_envs)]
        )
        self._wrappers = [kind(inner) for inner in self._inner]

    def begin(self, which: np.ndarray, observation: Observation, ended: bool = False) -> None:
        """A batch's wrapper has seen for itself the episodes that `ended`."""
        if not self._batched:
            for game in np.flatnonzero(which).tolist():
                self._inner[game].result = (_game_of(observation, game),)
                self._wrappers[game].reset()
        elif not ended:
            self._inner[0].result = (observation,)
            self._wrappers[0].reset(options=None if which.all() else {"reset_mask": which.copy()})

    def rewards(self, actions: np.ndarray, step: tuple[Any, ...]) -> np.ndarray:
        """float32 [B], for a step of the games themselves."""
        if self._batched:
            rewards = _rewards(self._wrappers[0], self._inner[0], actions, step)
            return np.broadcast_to(rewards, len(actions)).astype(np.float32)
        observation, rewards, ended, crashed, info = step
        shaped = np.empty_like(rewards)
        for g, (wrapper, inner) in enumerate(zip(self._wrappers, self._inner, strict=True)):
            own = {name: info[name][g] for name in info if name == "call" or name.endswith("_used")}
            if done := ended[g] or crashed[g]:
                own["score"] = int(info["final_info"]["score"][g])
            seen = info["final_obs"][g] if done else _game_of(observation, g)
            result = seen, float(rewards[g]), bool(ended[g]), bool(crashed[g]), own
            shaped[g] = _rewards(wrapper, inner, actions[g], result)
        return shaped
