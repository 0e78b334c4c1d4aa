"""Collects one game of a batch into a Track."""

import collections
from typing import TYPE_CHECKING, Any

import numpy as np

from common.evaluation.replay import HEAT_LEVELS, Track
from minigames.records import SIZE, Arrays, plain
from minigames.units import UNIT_TYPES

if TYPE_CHECKING:
    from minigames.envs.vector import MinigameVectorEnv

_DESCRIBED = ("name", "alliance", "radius", "health", "width", "height")
_RAGGED = ("units", "routes")


class Recorder:
    """Begins with the game's present frame."""

    def __init__(
        self,
        env: MinigameVectorEnv,
        agent: str,
        physics: dict[str, float] | None = None,
        game: int = 0,
    ) -> None:
        self._env, self._agent, self._physics, self._game = env, agent, physics, game
        self._choices = env.interface.choices(env.map)
        self._seed = int(env.episode_seeds[game])
        self._parts: dict[str, list[np.ndarray]] = collections.defaultdict(list)
        self._add(env.scene(game))

    def add_step(self, overlay: Arrays, action: np.ndarray, info: dict[str, Any]) -> None:
        """`info` is the step's, from an environment that is `spectating`."""
        overlay, interface = dict(overlay), self._env.interface
        if "target_probabilities" in overlay:
            # The square root keeps unlikely targets visible, and having few levels compresses well.
            probabilities = overlay.pop("target_probabilities")
            shares = np.sqrt(probabilities / probabilities.max(axis=(1, 2), keepdims=True))
            overlay["heat"] = np.round(shares * HEAT_LEVELS).astype(np.uint8)
        call, used = plain(info["call"])[self._game], info[interface.used_key][self._game, :2]
        # Every interface's first two arguments are points, which a track keeps at 32 pixels a side.
        sides = np.array(list(interface.point_sides.values())[:2])
        y, x = (np.array(np.divmod(action[1:3], sides)) + 0.5) * SIZE // sides
        base = action[0] if action[0] in self._choices else interface.no_op(self._env.map)
        action = np.array([base, *(SIZE * y + x)], np.int32)
        self._add(
            overlay | info["scene"] | {"actions": action, "calls": call, "targets_used": used}
        )

    def add_frame(self) -> None:
        """For a track that is only to be drawn, and has no actions."""
        self._add(self._env.scene(self._game))

    def _add(self, parts: Arrays) -> None:
        for name, part in parts.items():
            self._parts[name].append(np.array(part))

    def track(self, last_steps: int | None = None) -> Track:
        """The episode so far, or only its last steps."""
        env, arrays = self._env, {}
        first = max(len(self._parts["players"]) - 1 - last_steps, 0) if last_steps else 0
        for name, recorded in self._parts.items():
            parts = recorded[first:]
            arrays[name] = np.concatenate(parts) if name in _RAGGED else np.stack(parts)
            if name in _RAGGED:
                arrays[f"{name}_ends"] = np.cumsum([len(part) for part in parts], dtype=np.int32)
        spec, interface = env.map, env.interface
        base_actions = list(self._choices.values())
        if list(self._choices) != list(range(len(self._choices))):
            base_actions = _renumber_choices(arrays, self._choices)
        return Track(
            map=spec.name,
            agent=self._agent,
            backend=env.backend_name,
            label=env.backend.label,
            step_mul=env.step_mul,
            seed=self._seed,
            loops=spec.loops,
            playable=list(spec.playable),
            camera=list(spec.camera),
            base_actions=base_actions,
            unit_types=[{key: getattr(kind, key) for key in _DESCRIBED} for kind in UNIT_TYPES],
            arrays=arrays,
            variation=spec.variation,
            physics=self._physics or {},
            interface=interface.name,
            screen=interface.screen,
            minimap=interface.minimap,
        )


def _renumber_choices(arrays: Arrays, choices: dict[int, str]) -> list[str]:
    """pysc2's ids have gaps, so a track numbers just those that it used. Returns their names."""
    if "actions" not in arrays:
        return []
    used, arrays["actions"][:, 0] = np.unique(arrays["actions"][:, 0], return_inverse=True)
    if "base_probabilities" in arrays:
        arrays["base_probabilities"] = arrays["base_probabilities"][:, used]
    return [choices[choice] for choice in used]
