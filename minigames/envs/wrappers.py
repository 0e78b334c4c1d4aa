"""Wrappers that make the games look as general-purpose trainers expect. See docs/other-trainers.md.

Each takes one game or a batch, in either interface and any autoreset mode.
"""

import functools
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from minigames.envs import arguments
from minigames.envs.named import NamedObservation
from minigames.envs.scaling import as_image, as_vector
from minigames.errors import UserError

Change = Callable[[Any], Any]


def _same(value: Any) -> Any:
    return value


class _OneGame(gymnasium.Wrapper):
    def __init__(self, env: gymnasium.Env, observe: Change, act: Change, mask: Change) -> None:
        super().__init__(env)
        self._observe, self._act, self._mask = observe, act, mask

    def reset(self, **options: Any) -> Any:
        observation, info = self.env.reset(**options)
        return self._observe(observation), info

    def step(self, action: Any) -> Any:
        observation, *rest = self.env.step(self._act(action))
        return self._observe(observation), *rest

    def action_masks(self) -> np.ndarray:
        return self._mask(action_masks(self.env))


class _Batch(VectorWrapper):
    def __init__(self, env: VectorEnv, observe: Change, act: Change, mask: Change) -> None:
        super().__init__(env)
        self._observe, self._act, self._mask = observe, act, mask

    def reset(self, **options: Any) -> Any:
        observation, info = self.env.reset(**options)
        return self._observe(observation), info

    def step(self, actions: Any) -> Any:
        observation, *rest, info = self.env.step(self._act(actions))
        for game in np.flatnonzero(info["_final_obs"]) if "_final_obs" in info else ():
            info["final_obs"][game] = self._observe(info["final_obs"][game])
        return self._observe(observation), *rest, info

    def action_masks(self) -> np.ndarray:
        return self._mask(action_masks(self.env))


def action_masks(env: Any) -> np.ndarray:
    """For a MultiDiscrete action, whether each value of each part is allowed, end to end."""
    while not hasattr(env, "action_masks"):
        env = env.env
    return env.action_masks()


def _space(env: Any, name: str) -> Any:
    return getattr(env, f"single_{name}" if isinstance(env, VectorEnv) else name)


def _wrap[Env: gymnasium.Env | VectorEnv](
    env: Env, observe: Change = _same, act: Change = _same, mask: Change = _same, **changed: Any
) -> Env:
    wrapped: Any = (_Batch if isinstance(env, VectorEnv) else _OneGame)(env, observe, act, mask)  # type: ignore[arg-type]
    for name, space in changed.items():
        if isinstance(env, VectorEnv):
            setattr(wrapped, f"single_{name}", space)
            space = batch_space(space, env.num_envs)
        setattr(wrapped, name, space)
    return wrapped


def _observed[Env: gymnasium.Env | VectorEnv](
    env: Env, change: Callable[..., np.ndarray], low: float, high: float
) -> Env:
    games: Any = env.unwrapped
    if not isinstance(space := _space(env, "observation_space"), spaces.Dict):
        raise UserError("This wrapper needs the game's own observations, so put it on first.")

    def observe(observation: Any) -> np.ndarray:
        return change(observation, games.map, games.interface)

    example = observe({name: np.zeros(part.shape, part.dtype) for name, part in space.items()})
    return _wrap(
        env, observe, observation_space=spaces.Box(low, high, example.shape, example.dtype.type)
    )


def float_observations[Env: gymnasium.Env | VectorEnv](env: Env) -> Env:
    """One float32 vector, of about unit scale, of every part that is not an image."""
    return _observed(env, as_vector, -10, 10)


def image_observations[Env: gymnasium.Env | VectorEnv](env: Env, least_size: int = 36) -> Env:
    """One uint8 image [layer, y, x]. Pixels are repeated up to the size that Atari's CNN needs."""
    return _observed(env, functools.partial(as_image, least=least_size), 0, 255)


def named_observations(env: gymnasium.Env) -> gymnasium.Env:
    """For one game: the observations that a plain agent gets."""
    game: Any = env.unwrapped
    return _wrap(env, lambda observation: NamedObservation(observation, game.map, game.interface))


def _sides(env: Any) -> tuple[np.ndarray, np.ndarray]:
    """The side of each point's grid, and the sizes of the arguments that follow the points."""
    games, sizes = env.unwrapped, getattr(_space(env, "action_space"), "nvec", ())
    if list(sizes) != games.interface.action_sizes(games.map):
        raise UserError("This wrapper needs the game's own actions, so use only one for actions.")
    sides = np.array(list(games.interface.point_sides.values()))
    return sides, np.array(sizes[1 + len(sides) :], int)


def _joined(base: np.ndarray, xy: np.ndarray, rest: np.ndarray, sides: np.ndarray) -> np.ndarray:
    return np.concatenate([base, xy[..., ::2] + sides * xy[..., 1::2], rest], -1)


def factored_targets[Env: gymnasium.Env | VectorEnv](env: Env) -> Env:
    """Each target as an x and a y: two choices of 32, in place of one of 1,024."""
    sides, rest = _sides(env)
    bases = int(_space(env, "action_space").nvec[0])
    space = spaces.MultiDiscrete(np.concatenate([[bases], sides.repeat(2), rest]))

    def act(action: Any) -> np.ndarray:
        given = arguments.actions(action, (*np.shape(action)[:-1], len(space)), space.nvec)
        end = 1 + 2 * len(sides)
        return _joined(given[..., :1], given[..., 1:end], given[..., end:], sides)

    def mask(masks: np.ndarray) -> np.ndarray:
        return masks[..., : space.nvec.sum()]  # Only the base action has values that are barred.

    return _wrap(env, act=act, mask=mask, action_space=space)


def continuous_targets[Env: gymnasium.Env | VectorEnv](env: Env) -> Env:
    """Numbers from -1 to 1: a score for each base action, then each target's x and y.

    The available base action with the highest score is taken. Any other argument is one number.
    """
    sides, rest = _sides(env)
    games: Any = env.unwrapped
    choices = np.array(list(games.interface.choices(games.map)))
    sizes = np.concatenate([sides.repeat(2), rest])
    space = spaces.Box(-1, 1, (len(choices) + len(sizes),), np.float32)

    def act(action: Any) -> np.ndarray:
        given = np.asarray(action, np.float32)
        if given.shape[-1:] != space.shape or not np.isfinite(given).all():
            raise UserError(f"An action must be {space.shape[0]} finite numbers.")
        scores, shares = np.split(given, [len(choices)], -1)
        best = np.where(action_masks(env)[..., choices], scores, -np.inf).argmax(-1, keepdims=True)
        values = np.clip((shares + 1) / 2 * sizes, 0, sizes - 1).astype(np.int64)
        return _joined(
            choices[best], values[..., : 2 * len(sides)], values[..., 2 * len(sides) :], sides
        )

    return _wrap(env, act=act, action_space=space)
