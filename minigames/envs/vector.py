"""A batch of games on either backend, as a Gymnasium vector environment."""

import pkgutil
import re
from typing import Any, cast

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from minigames.backends import open_backend
from minigames.control.interpreter import resample
from minigames.envs import arguments
from minigames.errors import UserError
from minigames.records import Arrays, Backend, Observation, plain
from minigames.sc2 import REAL_TIME_LOOPS_PER_SECOND
from minigames.spec import seeds
from minigames.spec.interfaces import Interface
from minigames.spec.maps import Map

Info = dict[str, Any]


class MinigameVectorEnv(VectorEnv):
    """By default, finished games start their next episode within the same step.

    The map's timer terminates an episode, since observations carry the clock. Only a crash of the
    real game truncates one. docs/environments.md describes observations, actions and infos.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012
        "autoreset_mode": AutoresetMode.SAME_STEP,
        "render_modes": arguments.RENDER_MODES,
    }

    def __init__(
        self,
        map_name: str | Map = "CollectMineralShards",
        num_envs: int = 1,
        backend: str = "sim",
        step_mul: int = 8,
        layers: bool = False,
        render_mode: str | None = None,
        *,
        interface: str | Interface = "table",
        variation: Any = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.SAME_STEP,
        **options: Any,
    ) -> None:
        arguments.check_render_mode(render_mode)
        self.map = arguments.choose_map(map_name, variation)
        if variation is not None:
            arguments.check_physics(self.map, options.get("physics"))
        self.interface = arguments.choose_interface(interface, self.map, layers, options)
        self.num_envs = num_envs = arguments.count("num_envs", num_envs)
        self.step_mul = arguments.count("step_mul", step_mul)
        self._autoreset = arguments.choose_autoreset(autoreset_mode)
        self.metadata = self.metadata | {
            "autoreset_mode": self._autoreset,
            "render_fps": max(round(4 * REAL_TIME_LOOPS_PER_SECOND / self.step_mul), 1),
        }
        self.single_action_space = space = self.interface.action_space(self.map)
        self.single_observation_space = self.interface.observation_space(self.map)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.backend, self.backend_name = self._open(backend, options), backend
        self.controller = self.interface.controller(self.map, num_envs)
        self.episode_seeds = np.zeros(num_envs, np.int64)
        self.limits = space.nvec
        self._all = np.ones(num_envs, bool)
        self._done = np.zeros(num_envs, bool)  # The games that are waiting for a reset.
        self._started = False
        self.spectating = False  # Whether a step's info has the first game's "scene".
        self.render_mode, self._view = render_mode, cast(Any, None)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """`options["reset_mask"]` [B] picks the games, and `options["seeds"]` [B] their seeds."""
        which, first = arguments.reset_options(options or {}, self.num_envs)
        # Checked here because Gymnasium passes on a worker's errors only once it is running.
        arguments.check_process(self.backend_name)
        if not (self._started or which.all()):
            raise UserError("Reset every game once before using reset_mask.")
        super().reset(seed=seed)
        if first is None and seed is None and not which.all():
            first = seeds.advance(self.episode_seeds, 1)  # Another would relaunch the real game.
        if first is None:
            drawn = int(self.np_random.integers(1 << 30))
            first = seeds.first_seeds(seeds.Purpose.TRAINING, drawn, self.num_envs)
        self.episode_seeds[which] = first[which]
        observation, self._started = self.restart(which, self.episode_seeds), True
        self._show()
        return observation, {}

    def step(self, actions: Any) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, Info]:
        if not self._started:
            raise UserError("Call reset() before step().")
        checked = arguments.actions(actions, (self.num_envs, len(self.limits)), self.limits)
        return self.step_calls(*self.controller.decide(checked))

    def step_calls(
        self, calls: np.ndarray, used: np.ndarray
    ) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, Info]:
        """The rest of a step, once the controller has decided."""
        waiting = self._done
        self.backend.step(calls)
        frames = self.backend.frames
        self.controller.observe(frames, self._all, fresh=False)
        if self._autoreset == AutoresetMode.NEXT_STEP and waiting.any():
            self.abandon(waiting)
        observation = self.observation()
        rewards = frames.status["reward"].astype(np.float32)
        terminated, truncated = frames.status["ended"].copy(), frames.status["broken"].copy()
        info: Info = {"call": calls, self.interface.used_key: used}
        if self.spectating:
            info["scene"] = self.scene(0)
        done = self._done = terminated | truncated
        if done.any():
            scores = {"score": np.where(done, frames.player["score"], 0), "_score": done}
            if self._autoreset == AutoresetMode.SAME_STEP:
                info |= self._final_info(observation, done, scores)
                observation = self.abandon(done)
            else:
                info |= scores
        self._show()
        return observation, rewards, terminated, truncated, info

    def abandon(self, which: np.ndarray) -> Observation:
        """Moves the games marked in `which` [B] on to their next episodes."""
        self.episode_seeds[which] = seeds.advance(self.episode_seeds[which], 1)
        return self.restart(which, self.episode_seeds)

    def restart(self, which: np.ndarray, first: np.ndarray) -> Observation:
        """Begins the episodes with these seeds [B]. Those that follow them stay as they were."""
        self.backend.start(which, first)
        self.controller.observe(self.backend.frames, which, fresh=True)
        self._done = self._done & ~which
        return self.observation()

    def scene(self, game: int) -> Arrays:
        """What a spectator sees of one game: `players`, `units` and, under fog, `visibility`."""
        frames, layers = self.backend.frames, self.interface.minimap_layers
        scene = {"players": plain(frames.player)[game].copy()}
        scene["units"] = plain(self.backend.scene(game))
        if self.map.fog and "visibility_map" in layers:
            visibility = frames.minimap[game, layers.index("visibility_map")]
            scene["visibility"] = resample(visibility).astype(np.uint8)
        return scene

    def action_masks(self) -> np.ndarray:
        """bool [B, sum of the action's sizes], as sb3-contrib's MaskablePPO takes them."""
        masks = np.ones((self.num_envs, self.limits.sum()), bool)
        masks[:, : self.limits[0]] = self.controller.offered
        return masks

    def render(self) -> Any:
        """With "rgb_array", a picture of each game. With "human", the first game in a window."""
        if self.render_mode is None:
            return None
        if self._view is None:
            self._view = pkgutil.resolve_name("viewer.live:LiveView")(self)
        return self._view.render()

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
        """Takes what `state` gave, here or in an environment with the same arguments."""
        own = self.state()
        if not own:
            raise UserError("Only simulated games can be restored.")
        if any(np.shape(state.get(name, ())) != part.shape for name, part in own.items()):
            raise UserError("This state is of another map, interface or number of games.")
        self.backend.restore(state)
        for name, part in self.controller.state().items():
            part[:] = state[name]
        self.episode_seeds[:] = state["seeds"]
        self._started, self._done = True, self.backend.frames.status["ended"].copy()
        return self.observation()

    def close_extras(self, **_: Any) -> None:
        self.backend.close()
        if self._view:
            self._view.close()

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()

    def _open(self, name: str, options: Info) -> Backend:
        try:
            return open_backend(
                name, self.map, self.num_envs, self.step_mul, self.interface, **options
            )
        except TypeError as error:  # Only the backend knows its own options.
            keyword = re.search(r"argument '(\w+)'", str(error))
            if not keyword or keyword[1] not in options:
                raise
            raise UserError(
                f"Unknown argument {keyword[1]!r} for the {name} backend. An environment takes"
                " backend, step_mul, layers, interface, variation, autoreset_mode and render_mode,"
                " and on the simulator physics and randomise."
            ) from None

    def _final_info(self, observation: Observation, done: np.ndarray, scores: Info) -> Info:
        final = np.full(self.num_envs, None, object)
        for game in np.flatnonzero(done):
            final[game] = {name: part[game] for name, part in observation.items()}
        return {"final_obs": final, "_final_obs": done, "final_info": scores, "_final_info": done}
