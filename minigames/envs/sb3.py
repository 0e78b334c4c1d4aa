"""The batched games as a Stable-Baselines3 VecEnv. Only this module needs that library."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.vec_env import VecEnv

from minigames.envs.wrappers import action_masks
from minigames.errors import UserError

Indices = int | Iterable[int] | None


class SB3VecEnv(VecEnv):
    """Takes what gymnasium.make_vec gives, wrapped or not. It reports episodes as Monitor does."""

    def __init__(self, env: VectorEnv) -> None:
        if not isinstance(env, VectorEnv):
            raise UserError("SB3VecEnv takes a batch of games, from gymnasium.make_vec.")
        self.env, self._actions = env, np.zeros(0)
        if env.metadata["autoreset_mode"] != AutoresetMode.SAME_STEP:
            raise UserError(
                "Stable-Baselines3 resets in the same step, so leave autoreset_mode out."
            )
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self._lengths = np.zeros(env.num_envs, int)

    def reset(self) -> Any:
        observation, _ = self.env.reset(seed=self._seeds[0])
        self._reset_seeds()
        self._lengths[:] = 0
        return observation

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observation, rewards, terminated, truncated, info = self.env.step(self._actions)
        done, infos = terminated | truncated, [dict[str, Any]() for _ in range(self.num_envs)]
        self._lengths += 1
        for game in np.flatnonzero(done):
            infos[game] = {
                "terminal_observation": info["final_obs"][game],
                "TimeLimit.truncated": bool(truncated[game]),
                "episode": {"r": int(info["final_info"]["score"][game]), "l": self._lengths[game]},
            }
        self._lengths[done] = 0
        return observation, rewards, done, infos

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Any:
        return self.env.render()

    def action_masks(self) -> np.ndarray:
        return action_masks(self.env)

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        owner = self if attr_name == "action_masks" else self.env.unwrapped
        return [getattr(owner, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        setattr(self.env.unwrapped, attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: Indices = None, **keywords: Any
    ) -> list[Any]:
        """For methods that answer for the whole batch, such as `action_masks`."""
        answers = self.get_attr(method_name, 0)[0](*arguments, **keywords)
        return [answers[game] for game in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]
