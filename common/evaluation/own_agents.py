"""Users' agents, of three kinds, as `Agent`s. See docs/own-code.md."""

import copy
import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from common.config.user_code import name_of
from common.evaluation.scoring import Player
from minigames.envs import arguments
from minigames.envs.named import NamedObservation
from minigames.envs.spaces import action_space
from minigames.errors import UserError
from minigames.records import Arrays, Observation
from minigames.spec import functions as fn
from minigames.spec.action_tables import ANYONE, index_of
from minigames.spec.interfaces import Interface, pysc2_interface
from minigames.spec.maps import Map

if TYPE_CHECKING:
    from minigames.envs.vector import MinigameVectorEnv

_PYSC2_SCREEN, _PYSC2_MINIMAP = 84, 64  # pysc2's own defaults, which its agents often assume.
_MOST_INSTANCES = 32


class _OwnAgent:
    def __init__(self, make: Callable[..., Any], games: int) -> None:
        self._make, self._games = make, games

    def attach(self, env: "MinigameVectorEnv", interface: Interface | None = None) -> None:
        """`interface` is the one that it plays in, if that is not the environment's."""
        self._map, self._interface = env.map, interface or env.interface
        self._limits = action_space(env.map, self._interface).nvec
        in_table = self._interface.name == "table"
        self.no_op = index_of(env.map.rows, ANYONE, fn.NO_OP) if in_table else fn.NO_OP

    def overlay(self, game: int) -> Arrays:
        return {}


class _Batched(_OwnAgent):
    def attach(self, env: "MinigameVectorEnv", interface: Interface | None = None) -> None:
        super().attach(env, interface)
        self._agent = self._make(self._games)

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self._agent.begin(which.copy(), seeds.copy())

    def act(self, observation: Observation, which: np.ndarray | None = None) -> np.ndarray:
        limits = self._limits
        given = self._agent.act({name: part.copy() for name, part in observation.items()})
        return arguments.actions(given, (self._games, len(limits)), limits).copy()


class _OneForEachGame(_OwnAgent):
    def attach(self, env: "MinigameVectorEnv", interface: Interface | None = None) -> None:
        super().attach(env, interface)
        self._agents = [self._make() for _ in range(self._games)]
        self._first = np.ones(self._games, bool)

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self._first |= which
        for game in np.flatnonzero(which):
            if reset := getattr(self._agents[game], "reset", None):
                reset()

    def act(self, observation: Observation, which: np.ndarray | None = None) -> np.ndarray:
        limits = self._limits
        actions = np.zeros((self._games, len(limits)), np.int32)
        for game in range(self._games) if which is None else np.flatnonzero(which).tolist():
            actions[game] = arguments.actions(self._ask(observation, game), limits.shape, limits)
            self._first[game] = False
        return actions

    def _ask(self, observation: Observation, game: int) -> Any:
        own = {name: part[game].copy() for name, part in observation.items()}
        return self._agents[game].act(NamedObservation(own, self._map, self._interface))


class _Pysc2Agents(_OneForEachGame):
    def attach(self, env: "MinigameVectorEnv", interface: Interface | None = None) -> None:
        from minigames.envs.timesteps import TimeSteps

        super().attach(env, interface)
        self._steps = TimeSteps(env)
        for agent in self._agents:
            agent.setup(self._steps.features.observation_spec(), self._steps.features.action_spec())

    def _ask(self, observation: Observation, game: int) -> Any:
        timestep = self._steps.timestep(game, self._first[game])
        if timestep is None:
            return np.zeros_like(self._limits)
        return self._steps.action(self._agents[game].step(timestep))


def own_player(
    kind: Any,
    spec: Map,
    screen: int | None = None,
    minimap: int | None = None,
) -> Player:
    """`kind` is a class, an instance to copy for each game, or a function that stands for `act`.

    Its attributes ask for an interface, with the names of a Gymnasium environment's arguments.
    """
    name, described = name_of(kind).rpartition(":")[2], getattr(kind, "func", kind)
    make = kind if isinstance(described, type) else functools.partial(copy.deepcopy, kind)
    if callable(kind) and not isinstance(described, type) and not hasattr(kind, "act"):
        make, described = functools.partial(SimpleNamespace, act=kind), SimpleNamespace(act=kind)
    asked = {
        key: getattr(described, key) for key in Interface._fields[1:] if hasattr(described, key)
    }
    sizes = {key: size for key, size in (("screen", screen), ("minimap", minimap)) if size}
    adapter: Callable[..., Any]
    if hasattr(described, "step") and hasattr(described, "setup"):
        chosen = {"screen": _PYSC2_SCREEN} | asked | sizes
        chosen.setdefault("minimap", min(chosen["screen"], _PYSC2_MINIMAP))
        wanted = pysc2_interface(chosen["screen"], chosen["minimap"], (), ["visibility_map"])
        adapter = _Pysc2Agents
    elif hasattr(described, "act"):
        its_own = getattr(described, "interface", "table")
        options = asked | sizes if its_own == "pysc2" else {}
        wanted = arguments.choose_interface(
            its_own, spec, getattr(described, "layers", False), options
        )
        batched = hasattr(described, "begin") and isinstance(described, type)
        adapter = _Batched if batched else _OneForEachGame
    else:
        raise UserError(
            f"{name} is not an agent: it has no act(observation), nor pysc2's step(obs)."
        )
    most = 256 if adapter is _Batched else _MOST_INSTANCES
    return Player(name, functools.partial(adapter, make), wanted, most)
