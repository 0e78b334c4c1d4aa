"""Who plays the scripted games: the map's script, a user's agent or recorded episodes."""

from typing import Any, NamedTuple, Protocol, cast

import numpy as np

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


class Advice(NamedTuple):
    actions: np.ndarray  # [B, parts]. Those of games that were not asked about mean nothing.
    calls: np.ndarray | None = None  # CALL [B], to make in the actions' place.
    untaught: np.ndarray | None = None  # bool [B]: no action stands for the call.


class Teacher(Protocol):
    can_label: bool  # It can be asked about games that the policy is playing.

    def begin(self, which: np.ndarray, scripted: np.ndarray) -> None:
        """The games in `which` have begun episodes. It may give the `scripted` ones others."""

    def advise(self, observation: Observation, asked: np.ndarray) -> Advice: ...

    def state(self) -> Arrays:
        """Views [B, ...] of what it remembers."""


class Script:
    def __init__(self, env: MinigameVectorEnv, name: str) -> None:
        self._env, self._script = env, ScriptedPlayer(env.map, env.num_envs, env.step_mul, name)
        self.can_label = self._script.can_label

    def begin(self, which: np.ndarray, scripted: np.ndarray) -> None:
        self._script.begin(which, self._env.episode_seeds)

    def advise(self, observation: Observation, asked: np.ndarray) -> Advice:
        return Advice(self._script.act(observation, asked))

    def state(self) -> Arrays:
        return {"script_memory": as_bytes(self._script.memories)}


class OwnScript:
    """A user's agent. What it remembers cannot be saved, so a resumed run begins it anew."""

    def __init__(self, env: MinigameVectorEnv, kind: Any, interface: Interface) -> None:
        self._env, self.can_label = env, bool(getattr(kind, "can_label", False))
        self._agent = cast(Any, own_player(kind, env.map).make(env.num_envs))
        self._agent.attach(env, interface)
        self._waiting = np.ones(env.num_envs, bool)  # To be begun, once they are asked about.

    def begin(self, which: np.ndarray, scripted: np.ndarray) -> None:
        self._waiting |= which

    def advise(self, observation: Observation, asked: np.ndarray) -> Advice:
        if (due := self._waiting & asked).any():
            self._agent.begin(due, self._env.episode_seeds)
            self._waiting &= ~due
        actions = self._agent.act(observation, asked)
        # A masked action does nothing, and the policy gives it no probability to imitate.
        offered = observation.get("available", observation.get("available_actions"))
        assert offered is not None
        actions[offered[np.arange(len(actions)), actions[:, 0]] == 0, 0] = self._agent.no_op
        return Advice(actions)

    def state(self) -> Arrays:
        return {}


class Interpreted:
    """A teacher of the table interface, in the pysc2 interface.

    It cannot label, because its controller has to remember the orders that were really given.
    """

    can_label = False

    def __init__(self, env: MinigameVectorEnv, teacher: Teacher) -> None:
        self._env, self._teacher = env, teacher
        self._interpreter = Interpreter(env.map, env.num_envs, env.interface)
        self._fresh = np.ones(env.num_envs, bool)

    def begin(self, which: np.ndarray, scripted: np.ndarray) -> None:
        self._teacher.begin(which, scripted)
        self._fresh |= which

    def advise(self, observation: Observation, asked: np.ndarray) -> Advice:
        frames = self._env.backend.frames
        seen = self._interpreter.observe(frames, asked, self._fresh)
        self._fresh &= ~asked
        return Advice(
            self._interpreter.translate(frames, self._teacher.advise(seen, asked).actions)
        )

    def state(self) -> Arrays:
        return self._teacher.state() | self._interpreter.state() | {"fresh": self._fresh}


class Demonstrator:
    """Plays recorded episodes again, call for call. Each game's episode seed picks which."""

    can_label = False

    def __init__(self, env: MinigameVectorEnv, episodes: list[Demonstration]) -> None:
        self._env, self._episodes = env, episodes
        self._places = np.zeros((env.num_envs, 2), np.int64)  # Each game's episode and step.

    def begin(self, which: np.ndarray, scripted: np.ndarray) -> None:
        for g in np.flatnonzero(which & scripted):
            rng = np.random.default_rng(self._env.episode_seeds[g])
            self._places[g] = rng.integers(len(self._episodes)), 0
        if (which & scripted).any():
            chosen = self._places[:, 0] % len(self._episodes)
            self._env.restart(which & scripted, np.array([self._episodes[i].seed for i in chosen]))

    def advise(self, observation: Observation, asked: np.ndarray) -> Advice:
        actions = np.zeros((len(asked), len(self._env.limits)), np.int32)
        calls, untaught = np.zeros(len(asked), CALL), asked.copy()
        for g in np.flatnonzero(asked):
            number, step = self._places[g]
            episode = self._episodes[number % len(self._episodes)]
            if step < len(episode.calls):  # The files may have changed since the run was saved.
                actions[g], calls[g] = episode.actions[step], episode.calls[step]
                untaught[g] = not episode.taught[step]
        self._places[asked, 1] += 1
        return Advice(actions, calls, untaught)

    def state(self) -> Arrays:
        return {"demonstrations": self._places}


def own_script_interface(settings: Settings) -> Interface | None:
    """The interface that a user's teacher plays in. It refuses one that cannot teach this run."""
    if not is_code(settings.script):
        script_name(settings.map, settings.script)
        return None
    kind = load_code(settings.script, "script").target
    sizes = dict(screen=settings.screen, minimap=settings.minimap)
    interface = own_player(kind, settings.spec, **sizes).interface
    assert interface
    if interface.name == "pysc2" and settings.interface == "table":
        raise UserError(f"{settings.script} makes pysc2's calls, so it needs --interface pysc2.")
    if interface.name == "table" and interface.screen_layers and settings.policy != "fullyconv":
        raise UserError(f"{settings.script} reads layers, so it can teach only --policy fullyconv.")
    if interface.name == "table" and interface.screen_layers and settings.interface != "table":
        raise UserError(f"{settings.script} reads the table interface's layers, so it needs that.")
    return interface


def build_teacher(
    settings: Settings, env: MinigameVectorEnv, demonstrations: list[Demonstration]
) -> Teacher:
    if demonstrations:
        return Demonstrator(env, demonstrations)
    own = own_script_interface(settings)
    teacher: Teacher
    if own:
        same = own.name == env.interface.name
        kind = load_code(settings.script, "script").target
        teacher = OwnScript(env, kind, env.interface if same else own)
    else:
        teacher, same = Script(env, settings.script), env.interface.name == "table"
    return teacher if same else Interpreted(env, teacher)
