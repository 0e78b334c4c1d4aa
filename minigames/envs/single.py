"""One game as an ordinary Gymnasium environment."""

from typing import Any

import gymnasium

from minigames.envs import arguments, spaces
from minigames.envs.vector import Info, MinigameVectorEnv
from minigames.errors import UserError
from minigames.records import Observation


def _only(observation: Observation) -> Observation:
    return {name: part[0] for name, part in observation.items()}


class MinigameEnv(gymnasium.Env):
    """Takes the arguments of MinigameVectorEnv, less `num_envs`."""

    def __init__(self, map_name: str = "CollectMineralShards", **options: Any) -> None:
        if "num_envs" in options:
            raise UserError("num_envs is for gymnasium.make_vec. gymnasium.make gives one game.")
        self._games = MinigameVectorEnv(map_name, 1, **options)
        self.action_space = self._games.single_action_space
        self.observation_space = self._games.single_observation_space
        self._limits = spaces.action_space(self._games.map).nvec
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
        batch = arguments.actions(action, (3,), self._limits)[None]
        observations, rewards, terminated, truncated, infos = self._games.step(batch)
        info = {name: infos[name][0] for name in ("call", "targets_used")}
        observation, self._next_episode = _only(observations), None
        if "final_obs" in infos:
            observation, self._next_episode = infos["final_obs"][0], observations
            info["score"] = int(infos["final_info"]["score"][0])
        return observation, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

    def close(self) -> None:
        self._games.close()
