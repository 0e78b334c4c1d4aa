"""A batch of games on either backend, as a Gymnasium vector environment."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from minigames.backends import open_backend
from minigames.control.controller import Controller
from minigames.envs import spaces
from minigames.errors import UserError
from minigames.records import Arrays, Observation
from minigames.spec import seeds
from minigames.spec.maps import find_map

Info = dict[str, Any]


class MinigameVectorEnv(VectorEnv):
    """Finished games start their next episode within the same step.

    The map's timer terminates an episode, since observations carry the clock. Only a crash of the
    real game truncates one. docs/environments.md describes observations, actions and infos.
    """

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": []}  # noqa: RUF012

    def __init__(
        self,
        map_name: str = "CollectMineralShards",
        num_envs: int = 1,
        backend: str = "sim",
        step_mul: int = 8,
        layers: bool = False,
        **backend_options: Any,
    ) -> None:
        if num_envs < 1 or step_mul < 1:
            raise UserError("num_envs and step_mul must be at least 1.")
        self.map = find_map(map_name)
        self.num_envs, self.step_mul = num_envs, step_mul
        self.single_action_space = spaces.action_space(self.map)
        self.single_observation_space = spaces.observation_space(self.map, layers)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.backend = open_backend(
            backend, self.map, num_envs, step_mul, layers, **backend_options
        )
        self.controller = Controller(self.map, num_envs)
        self.episode_seeds = np.zeros(num_envs, np.int64)
        self._limits = spaces.action_space(self.map).nvec
        self._all = np.ones(num_envs, bool)
        self._started = False
        self.spectating = False  # Whether a step's info has the first game's "scene".

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """`options["seeds"]` gives each game's first episode seed outright."""
        super().reset(seed=seed)
        if options and "seeds" in options:
            self.episode_seeds[:] = options["seeds"]
        else:
            drawn = int(self.np_random.integers(1 << 30))
            self.episode_seeds[:] = seeds.first_seeds(seeds.Purpose.TRAINING, drawn, self.num_envs)
        self._start(self._all)
        self._started = True
        return self.observation(), {}

    def step(self, actions: Any) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, Info]:
        if not self._started:
            raise UserError("Call reset() before step().")
        calls, used = self.controller.decide(self._checked(actions))
        self.backend.step(calls)
        frames = self.backend.frames
        self.controller.observe(frames, self._all, fresh=False)
        observation = self.observation()
        rewards = frames.status["reward"].astype(np.float32)
        terminated, truncated = frames.status["ended"].copy(), frames.status["broken"].copy()
        info: Info = {"call": calls, "targets_used": used}
        if self.spectating:
            info["scene"] = self.backend.scene(0)
        done = terminated | truncated
        if done.any():
            info |= self._final_info(observation, done)
            observation = self.abandon(done)
        return observation, rewards, terminated, truncated, info

    def abandon(self, which: np.ndarray) -> Observation:
        """Moves the games marked in `which` [B] on to their next episodes."""
        self.episode_seeds[which] = seeds.advance(self.episode_seeds[which], 1)
        self._start(which)
        return self.observation()

    def observation(self) -> Observation:
        return self.controller.observation(self.backend.frames)

    def state(self) -> Arrays:
        """A copy of the games in progress. It is empty for the real game, which cannot be saved."""
        games = self.backend.state()
        if not games:
            return {}
        parts = games | self.controller.state() | {"seeds": self.episode_seeds}
        return {name: part.copy() for name, part in parts.items()}

    def restore(self, state: Arrays) -> Observation:
        self.backend.restore(state)
        for name, part in self.controller.state().items():
            part[:] = state[name]
        self.episode_seeds[:] = state["seeds"]
        self._started = True
        return self.observation()

    def close_extras(self, **_: Any) -> None:
        self.backend.close()

    def _start(self, which: np.ndarray) -> None:
        self.backend.start(which, self.episode_seeds)
        self.controller.observe(self.backend.frames, which, fresh=True)

    def _checked(self, actions: Any) -> np.ndarray:
        """Compiled code checks no bounds, and pysc2 lets a target past the screen through."""
        given = np.asarray(actions)
        if given.shape != (self.num_envs, 3) or given.dtype.kind not in "iu":
            raise UserError(f"Actions must be integers of shape ({self.num_envs}, 3).")
        if given.min() < 0 or (given >= self._limits).any():
            raise UserError(f"An action must be at least 0 and below {self._limits.tolist()}.")
        return np.ascontiguousarray(given, np.int32)

    def _final_info(self, observation: Observation, done: np.ndarray) -> Info:
        final = np.full(self.num_envs, None, object)
        for game in np.flatnonzero(done):
            final[game] = {name: part[game] for name, part in observation.items()}
        scores = np.where(done, self.backend.frames.player["score"], 0)
        return {
            "final_obs": final,
            "_final_obs": done,
            "final_info": {"score": scores, "_score": done},
            "_final_info": done,
        }
