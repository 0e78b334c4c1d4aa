"""One game as an ordinary Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from minigames.envs import arguments
from minigames.envs.vector import Info, MinigameVectorEnv
from minigames.errors import UserError
from minigames.records import Observation

_ONLY = np.ones(1, bool)


def _only(observation: Observation) -> Observation:
    return {name: part[0] for name, part in observation.items()}


class MinigameEnv(gymnasium.Env):
    """Takes the arguments of MinigameVectorEnv, less `num_envs` and `autoreset_mode`."""

    metadata = {"render_modes": arguments.RENDER_MODES}  # noqa: RUF012

    def __init__(self, map_name: str = "CollectMineralShards", **options: Any) -> None:
        for name in options.keys() & {"num_envs", "autoreset_mode"}:
            raise UserError(f"{name} is for gymnasium.make_vec. gymnasium.make gives one game.")
        games = MinigameVectorEnv(map_name, 1, autoreset_mode=AutoresetMode.DISABLED, **options)
        self.action_space = games.single_action_space
        self.observation_space = games.single_observation_space
        self.metadata = self.metadata | {"render_fps": games.metadata["render_fps"]}
        self.map, self.interface, self.render_mode = games.map, games.interface, games.render_mode
        self._games, self._done = games, False

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        follows_on, self._done = self._done and seed is None and not options, False
        if follows_on:
            return _only(self._games.abandon(_ONLY)), {}
        return _only(self._games.reset(seed=seed, options=options)[0]), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        games = self._games
        batch = arguments.actions(action, games.limits.shape, games.limits)[None]
        if self._done:
            games.abandon(_ONLY)
        observations, rewards, terminated, truncated, infos = games.step(batch)
        info = {name: infos[name][0] for name in ("call", self.interface.used_key)}
        self._done = "score" in infos
        if self._done:
            info["score"] = int(infos["score"][0])
        return _only(observations), float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

    def action_masks(self) -> np.ndarray:
        return self._games.action_masks()[0]

    def render(self) -> Any:
        pictures = self._games.render()
        return pictures and pictures[0]

    def close(self) -> None:
        self._games.close()
