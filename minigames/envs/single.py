"""One game as an ordinary Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from minigames.envs.vector import Info, MinigameVectorEnv
from minigames.records import Observation


def _only(observation: Observation) -> Observation:
    return {name: part[0] for name, part in observation.items()}


class MinigameEnv(gymnasium.Env):
    """Takes the arguments of MinigameVectorEnv, less `num_envs`."""

    def __init__(self, map_name: str = "CollectMineralShards", **options: Any) -> None:
        self._games = MinigameVectorEnv(map_name, 1, **options)
        self.action_space = self._games.single_action_space
        self.observation_space = self._games.single_observation_space
        self._next_episode: Observation | None = None  # Begun by the step that ended the last.

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        observation, self._next_episode = self._next_episode, None
        if observation is None or seed is not None or options:
            observation, _ = self._games.reset(seed=seed, options=options)
        return _only(observation), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        observation, rewards, terminated, truncated, info = self._games.step(
            np.asarray(action)[None]
        )
        outcome = float(rewards[0]), bool(terminated[0]), bool(truncated[0])
        ours = {"targets_used": info["targets_used"][0]}
        if "final_obs" not in info:
            self._next_episode = None
            return _only(observation), *outcome, ours
        self._next_episode = observation
        return info["final_obs"][0], *outcome, ours | {"score": int(info["final_info"]["score"][0])}

    def close(self) -> None:
        self._games.close()
