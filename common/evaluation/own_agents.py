"""Users' agents, of three kinds, as `Agent`s. See docs/own-code.md."""

import contextlib
import copy
import functools
import logging
from collections.abc import Callable, Iterator, Mapping
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from common.config.user_code import name_of, parts_of, signature_of
from common.evaluation.own_actions import ActionCheck
from common.evaluation.scoring import Player
from minigames.envs import arguments
from minigames.envs.named import NamedObservation
from minigames.errors import UserError
from minigames.records import Arrays, Observation
from minigames.spec.interfaces import Interface, pysc2_interface
from minigames.spec.maps import Map

if TYPE_CHECKING:
    from minigames.envs.vector import MinigameVectorEnv

_PYSC2_SCREEN, _PYSC2_MINIMAP = 84, 64  # pysc2's own defaults, which its agents often assume.
_MOST_INSTANCES = 32

log = logging.getLogger("sc2-a2c")


class _OwnAgent:
    """After `attach`, `instances` has the user's objects: one a game, or one for the batch."""

    instances: list[Any]

    def __init__(self, name: str, make: Callable[..., Any], games: int) -> None:
        self._name, self._make, self._games = name, make, games
        self._numbers: Mapping[int, int] = {}
        self._warned: set[str] = set()

    def attach(self, env: MinigameVectorEnv, interface: Interface | None = None) -> None:
        """`interface` is the one that it plays in, if that is not the environment's."""
        self._env, self._interface = env, interface or env.interface
        self._check = ActionCheck(env.map, self._interface)
        self.no_op = self._interface.no_op(env.map)
        self.instances = self._make_instances()

    def number_episodes(self, numbers: Mapping[int, int]) -> None:
        """Each episode's number by its seed, for messages."""
        self._numbers = numbers

    def overlay(self, game: int) -> Arrays:
        return {}

    def _make_instances(self) -> list[Any]:
        return [self._make() for _ in range(self._games)]

    def _step(self, game: int) -> int:
        return int(self._env.backend.frames.player["loop"][game]) // self._env.step_mul

    def _where(self, game: int) -> str:
        seed = int(self._env.episode_seeds[game])
        episode = f"episode {self._numbers[seed]}" if seed in self._numbers else "an episode"
        return f"{self._name}, in {episode} (seed {seed}), at step {self._step(game)}"

    @contextlib.contextmanager
    def _playing(self, game: int) -> Iterator[None]:
        """Adds to any error where it arose. The user's own errors keep their type."""
        try:
            yield
        except (Exception, SystemExit) as error:
            error.add_note(f"The agent was {self._where(game)}.")
            raise

    def _warn(self, game: int, problem: str, details: str) -> None:
        if problem not in self._warned:
            self._warned.add(problem)
            log.warning("%s: %s %s", self._where(game), problem, details)


class _Batched(_OwnAgent):
    def _make_instances(self) -> list[Any]:
        return [self._make(self._games)]

    def _where(self, game: int) -> str:
        return f"{self._name}, playing {self._games} games, at step {self._step(game)} of the first"

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        with self._playing(0):
            self.instances[0].begin(which.copy(), seeds.copy())

    def act(self, observation: Observation, which: np.ndarray | None = None) -> np.ndarray:
        with self._playing(0):
            given = self.instances[0].act({name: part.copy() for name, part in observation.items()})
            actions = self._check.checked(given, self._games).copy()
            self._check.refuse_coordinates(actions)
        return actions


class _OneForEachGame(_OwnAgent):
    def attach(self, env: MinigameVectorEnv, interface: Interface | None = None) -> None:
        super().attach(env, interface)
        self._first = np.ones(self._games, bool)

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self._first |= which
        for game in np.flatnonzero(which).tolist():
            if reset := getattr(self.instances[game], "reset", None):
                with self._playing(game):
                    reset()

    def act(self, observation: Observation, which: np.ndarray | None = None) -> np.ndarray:
        actions = np.zeros((self._games, len(self._check.limits)), np.int32)
        games = list(range(self._games)) if which is None else np.flatnonzero(which).tolist()
        for game in games:
            with self._playing(game):
                actions[game] = self._check.checked(self._ask(observation, game))
            self._first[game] = False
        if games:
            with self._playing(games[0]):
                self._check.refuse_coordinates(actions[games])
        return actions

    def _ask(self, observation: Observation, game: int) -> Any:
        own = {name: part[game].copy() for name, part in observation.items()}
        reward = int(self._env.backend.frames.status["reward"][game]) if self._step(game) else 0
        warn = functools.partial(self._warn, game)
        named = NamedObservation(own, self._env.map, self._interface, reward, warn)
        return self.instances[game].act(named)


class _Pysc2Agents(_OneForEachGame):
    def attach(self, env: MinigameVectorEnv, interface: Interface | None = None) -> None:
        from minigames.envs.timesteps import TimeSteps

        super().attach(env, interface)
        self._steps = TimeSteps(env)
        for agent in self.instances:
            agent.setup(self._steps.features.observation_spec(), self._steps.features.action_spec())

    def _ask(self, observation: Observation, game: int) -> Any:
        timestep = self._steps.timestep(game, self._first[game])
        if timestep is None:
            return np.zeros_like(self._check.limits)
        return self._steps.action(self.instances[game].step(timestep))


def is_agent(kind: Any) -> bool:
    return hasattr(kind, "act") or _is_pysc2_agent(kind)


def _is_pysc2_agent(kind: Any) -> bool:
    return hasattr(kind, "step") and hasattr(kind, "setup")


def _check_constructor(name: str, make: Callable[..., Any], batched: bool) -> None:
    try:
        signature_of(make).bind(*[1] * batched)
    except ValueError:  # Python cannot tell what this class takes.
        pass
    except TypeError as error:
        given = "the number of games" if batched else "no arguments"
        raise UserError(
            f"{name} is made with {given}, which its __init__ refuses ({error}). Give each"
            f' parameter a default, or a value as in "FILE.py:{name.partition("(")[0]}(k=1)".'
        ) from None


def own_player(
    kind: Any,
    spec: Map,
    screen: int | None = None,
    minimap: int | None = None,
) -> Player:
    """`kind` is a class, an instance to copy for each game, or a function that stands for `act`.

    Its attributes ask for an interface, with the names of a Gymnasium environment's arguments.
    """
    name, described = parts_of(name_of(kind)).label, getattr(kind, "func", kind)
    make = kind if isinstance(described, type) else functools.partial(copy.deepcopy, kind)
    if callable(kind) and not isinstance(described, type) and not hasattr(kind, "act"):
        make, described = functools.partial(SimpleNamespace, act=kind), SimpleNamespace(act=kind)
    asked = {
        key: getattr(described, key) for key in Interface._fields[1:] if hasattr(described, key)
    }
    sizes = {key: size for key, size in (("screen", screen), ("minimap", minimap)) if size}
    adapter: Callable[..., Any]
    if _is_pysc2_agent(described):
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
    if isinstance(described, type):
        _check_constructor(name, make, adapter is _Batched)
    most = 256 if adapter is _Batched else _MOST_INSTANCES
    return Player(name, functools.partial(adapter, name, make), wanted, most)
