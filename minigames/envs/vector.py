"""A batch of games on either backend, as a Gymnasium vector environment."""

import re
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from minigames.backends import open_backend
from minigames.control.controller import Controller
from minigames.envs import arguments, spaces
from minigames.errors import UserError
from minigames.records import Arrays, Backend, Observation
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
        render_mode: None = None,
        **backend_options: Any,
    ) -> None:
        arguments.check_display(layers, render_mode)
        self.map = find_map(str(map_name))
        self.num_envs = num_envs = arguments.count("num_envs", num_envs)
        self.step_mul = arguments.count("step_mul", step_mul)
        self.single_action_space = spaces.action_space(self.map)
        self.single_observation_space = spaces.observation_space(self.map, layers)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.backend = self._open(backend, bool(layers), backend_options)
        self._backend_name = backend
        self.controller = Controller(self.map, num_envs)
        self.episode_seeds = np.zeros(num_envs, np.int64)
        self._limits = spaces.action_space(self.map).nvec
        self._all = np.ones(num_envs, bool)
        self._started = False
        self.spectating = False  # Whether a step's info has the first game's "scene".

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """`options["reset_mask"]` [B] picks the games, and `options["seeds"]` [B] their seeds."""
        which, first = arguments.reset_options(options or {}, self.num_envs)
        # Checked here because Gymnasium passes on a worker's errors only once it is running.
        arguments.check_process(self._backend_name)
        if not (self._started or which.all()):
            raise UserError("Reset every game once before using reset_mask.")
        super().reset(seed=seed)
        if first is None and seed is None and not which.all():
            return self.abandon(which), {}  # A new seed would make the real game launch again.
        if first is None:
            drawn = int(self.np_random.integers(1 << 30))
            first = seeds.first_seeds(seeds.Purpose.TRAINING, drawn, self.num_envs)
        self.episode_seeds[which] = first[which]
        self._start(which)
        self._started = True
        return self.observation(), {}

    def step(self, actions: Any) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, Info]:
        if not self._started:
            raise UserError("Call reset() before step().")
        checked = arguments.actions(actions, (self.num_envs, 3), self._limits)
        calls, used = self.controller.decide(checked)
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

    def _open(self, name: str, layers: bool, options: Info) -> Backend:
        try:
            return open_backend(name, self.map, self.num_envs, self.step_mul, layers, **options)
        except TypeError as error:  # Only the backend knows its own options.
            keyword = re.search(r"argument '(\w+)'", str(error))
            if not keyword or keyword[1] not in options:
                raise
            raise UserError(
                f"Unknown argument {keyword[1]!r} for the {name} backend. An environment takes"
                " backend, step_mul and layers."
            ) from None

    def _start(self, which: np.ndarray) -> None:
        self.backend.start(which, self.episode_seeds)
        self.controller.observe(self.backend.frames, which, fresh=True)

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
