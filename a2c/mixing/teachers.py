"""Who plays the script's part: the map's script, a user's agent or recorded episodes."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from a2c.user_state import restore_states, save_states
from common.config.extensions import class_of
from common.config.settings import Settings
from common.config.user_code import is_code, load_code
from common.evaluation.demonstrations import Demonstration
from common.evaluation.own_agents import own_player
from minigames.control.interpreter import Interpreter
from minigames.envs.vector import MinigameVectorEnv
from minigames.errors import UserError
from minigames.records import CALL, Arrays, Observation, as_bytes
from minigames.spec.interfaces import Interface
from scripted.catalogue import script_name
from scripted.player import ScriptedPlayer


class Teacher:
    """The base class of teachers. A run with no teacher uses it as it is, and never asks it."""

    can_label = False  # Whether it can be asked about a game in which the policy has acted.

    def __init__(self, env: MinigameVectorEnv) -> None:
        self._env = env

    def begin(self, which: np.ndarray, scripted: np.ndarray) -> Observation | None:
        """The games in `which` have begun episodes. If it restarts any, it observes them anew."""
        return None

    def act(self, observation: Observation, asked: np.ndarray) -> np.ndarray:
        """Actions [B, 1 + K]. Those of games that were not `asked` about mean nothing."""
        raise NotImplementedError

    def label(self, observation: Observation, asked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Its actions, and the games [B] for which it has one."""
        if not asked.any():
            return np.zeros((len(asked), len(self._env.limits)), np.int32), asked
        return self.act(observation, asked), asked

    def follow(self, calls: np.ndarray, scripted: np.ndarray) -> np.ndarray:
        """Sees the calls that the step is about to make, and returns the calls to make."""
        return calls

    def state(self) -> Arrays:
        """Arrays [B, ...] of what it remembers. By default they are views, which restore it."""
        return {}

    def restore(self, state: Arrays) -> None:
        for name, view in self.state().items():
            view[:] = state[name]


class Script(Teacher):
    can_label = True

    def __init__(self, env: MinigameVectorEnv, settings: Settings) -> None:
        super().__init__(env)
        self._script = ScriptedPlayer(env.map, env.num_envs, env.step_mul, settings.script)
        self._known = _known_actions(settings)

    def begin(self, which: np.ndarray, scripted: np.ndarray) -> None:
        self._script.begin(which, self._env.episode_seeds)
        self._script.hurry(which & ~scripted)

    def act(self, observation: Observation, asked: np.ndarray) -> np.ndarray:
        offered = observation["available"] * self._known
        return self._script.act(observation | {"available": offered}, asked)

    def state(self) -> Arrays:
        return {"script_memory": as_bytes(self._script.memories)}


class OwnScript(Teacher):
    """A user's agent, which plays in `interface`."""

    def __init__(self, env: MinigameVectorEnv, settings: Settings, interface: Interface) -> None:
        super().__init__(env)
        kind = load_code(settings.script, "script").target
        self.can_label = bool(getattr(class_of(kind), "can_label", False))
        self._agent = cast(Any, own_player(kind, env.map).make(env.num_envs))
        self._agent.attach(env, interface)
        self._mask_key, self._no_op = interface.mask_key, interface.no_op(env.map)
        self._known = _known_actions(settings) if settings.base_actions else 1
        self._waiting = np.ones(env.num_envs, bool)  # To be begun, once they are asked about.

    def begin(self, which: np.ndarray, scripted: np.ndarray) -> None:
        self._waiting |= which

    def act(self, observation: Observation, asked: np.ndarray) -> np.ndarray:
        self._begin_waiting(asked)
        actions = self._agent.act(observation, asked)
        # A masked action does nothing, and the policy gives it no probability to imitate.
        offered = observation[self._mask_key] * self._known
        actions[offered[np.arange(len(actions)), actions[:, 0]] == 0, 0] = self._no_op
        return actions

    def state(self) -> Arrays:
        own = save_states(self._agent.instances, len(self._waiting))
        return {"own_script": own, "own_script_waiting": self._waiting}

    def restore(self, state: Arrays) -> None:
        self._begin_waiting(~state["own_script_waiting"])
        restore_states(self._agent.instances, state["own_script"])

    def _begin_waiting(self, which: np.ndarray) -> None:
        if (due := self._waiting & which).any():
            self._agent.begin(due, self._env.episode_seeds)
            self._waiting &= ~due


class Interpreted(Teacher):
    """A teacher of the table interface, in the pysc2 interface."""

    def __init__(self, env: MinigameVectorEnv, teacher: Teacher) -> None:
        super().__init__(env)
        self._teacher, self.can_label = teacher, teacher.can_label
        self._interpreter = Interpreter(env.map, env.num_envs, env.interface)

    def begin(self, which: np.ndarray, scripted: np.ndarray) -> None:
        self._teacher.begin(which, scripted)
        self._interpreter.begin(which)

    def act(self, observation: Observation, asked: np.ndarray) -> np.ndarray:
        frames = self._env.backend.frames
        actions = self._teacher.act(self._interpreter.observe(frames), asked)
        return self._interpreter.translate(frames, actions)

    def follow(self, calls: np.ndarray, scripted: np.ndarray) -> np.ndarray:
        self._interpreter.follow(calls, ~scripted)
        return calls

    def state(self) -> Arrays:
        return self._teacher.state() | self._interpreter.state()

    def restore(self, state: Arrays) -> None:
        self._teacher.restore(state)
        for name, view in self._interpreter.state().items():
            view[:] = state[name]


class Demonstrator(Teacher):
    """Plays recorded episodes again, call for call. Each game's episode seed picks which."""

    def __init__(self, env: MinigameVectorEnv, episodes: Sequence[Demonstration]) -> None:
        super().__init__(env)
        self._episodes = episodes
        self._places = np.zeros((env.num_envs, 2), np.int64)  # Each game's episode and step.
        self._calls = np.zeros(env.num_envs, CALL)

    def begin(self, which: np.ndarray, scripted: np.ndarray) -> Observation | None:
        if not (replayed := which & scripted).any():
            return None
        for g in np.flatnonzero(replayed):
            rng = np.random.default_rng(self._env.episode_seeds[g])
            self._places[g] = rng.integers(len(self._episodes)), 0
        chosen = self._places[:, 0] % len(self._episodes)
        return self._env.restart(replayed, np.array([self._episodes[i].seed for i in chosen]))

    def label(self, observation: Observation, asked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A person can make a call that no base action stands for, and then there is no label."""
        actions = np.zeros((len(asked), len(self._env.limits)), np.int32)
        labelled, self._calls = np.zeros_like(asked), np.zeros_like(self._calls)
        for g in np.flatnonzero(asked):
            number, step = self._places[g]
            episode = self._episodes[number % len(self._episodes)]
            if step < len(episode.calls):  # The files may have changed since the run was saved.
                actions[g], self._calls[g] = episode.actions[step], episode.calls[step]
                labelled[g] = episode.taught[step]
        self._places[asked, 1] += 1
        return actions, labelled

    def follow(self, calls: np.ndarray, scripted: np.ndarray) -> np.ndarray:
        calls[scripted] = self._calls[scripted]
        self._env.controller.overrule(calls)
        return calls

    def state(self) -> Arrays:
        return {"demonstrations": self._places}


def _known_actions(settings: Settings) -> np.ndarray:
    """1 for each base action that the policy has."""
    count = len(settings.spec.rows)
    return (np.arange(count) < (settings.base_actions or count)).astype(np.int8)


def own_script_interface(settings: Settings) -> Interface | None:
    """The interface that a user's teacher plays in. It refuses one that cannot teach this run."""
    if not is_code(settings.script):
        script_name(settings.map, settings.script)
        return None
    kind = load_code(settings.script, "script").target
    theirs = own_player(kind, settings.spec, settings.screen, settings.minimap).interface
    assert theirs
    if theirs.name == "pysc2" != settings.interface:
        raise UserError(f"{settings.script} makes pysc2's calls, so it needs --interface pysc2.")
    shows_layers = (settings.interface, settings.policy) == ("table", "fullyconv")
    if theirs.name == "table" and theirs.screen_layers and not shows_layers:
        raise UserError(
            f"{settings.script} reads the table interface's layers, so it can teach only"
            " --policy fullyconv in that interface."
        )
    return theirs


def build_teacher(
    settings: Settings, env: MinigameVectorEnv, demonstrations: Sequence[Demonstration] = ()
) -> Teacher:
    if not settings.has_teacher:
        return Teacher(env)
    if demonstrations:
        return Demonstrator(env, demonstrations)
    own = own_script_interface(settings)
    same = env.interface.name == (own.name if own else "table")
    teacher = (
        OwnScript(env, settings, env.interface if same else own) if own else Script(env, settings)
    )
    return teacher if same else Interpreted(env, teacher)
