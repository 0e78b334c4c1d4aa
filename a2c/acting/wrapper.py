"""Lets a user's Gymnasium wrapper change the rewards that the learner gets, and nothing else.

The wrapper goes round a stand-in that repeats the step which the games have just made. So it may
be a wrapper of one game or of a batch, and the runner keeps its hold on the games themselves.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

from a2c.user_state import restore_states, save_states
from common.config.extensions import class_of
from common.config.user_code import load_code
from common.runs.counters import Mean, add_by_name
from common.runs.metrics import own_means
from minigames.envs.vector import MinigameVectorEnv
from minigames.errors import UserError
from minigames.records import Arrays, Observation

_OBSERVATIONS = "changes observations. Do that in your network's prepare()"
_ENDINGS = "changes when episodes end. A variation's `seconds` does that"


def _refusal(what: str) -> UserError:
    return UserError(f"A --wrapper may change only rewards, but this one {what}.")


def _read_only(observation: Observation) -> Observation:
    views = {name: part.view() for name, part in observation.items()}
    for view in views.values():
        view.flags.writeable = False
    return views


class _StandIn:
    """It expects one call, to `reset` or to `step`, and notices whatever else the wrapper does."""

    wrapper: Any
    _expected: str | None = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self._expect("reset")
        return dict(self._shown), {}

    def step(self, actions: Any) -> Any:
        self._expect("step")
        if not np.array_equal(actions, self._actions):
            raise _refusal("changes actions")
        reward, ended, crashed, info = self._outcome
        return dict(self._shown), *map(_copy, (reward, ended, crashed)), dict(info)

    def begin(self, observation: Observation, options: Any = None) -> None:
        with self._calling("reset", observation):
            seen, _ = self.wrapper.reset(options=options) if options else self.wrapper.reset()
        self._check_observation(seen)

    def shape(
        self, actions: np.ndarray, observation: Observation, *outcome: Any
    ) -> tuple[Any, Any]:
        """The wrapper's reward, and whatever it logs."""
        self._actions, self._outcome = actions, outcome
        with self._calling("step", observation):
            seen, reward, ended, crashed, info = self.wrapper.step(actions.copy())
        self._check_observation(seen)
        if not (np.array_equal(ended, outcome[1]) and np.array_equal(crashed, outcome[2])):
            raise _refusal(_ENDINGS)
        return reward, info.get("log", {})

    def _expect(self, call: str) -> None:
        if self._expected != call:
            raise _refusal(f"calls {call}() of its own accord")
        self._expected = None

    @contextlib.contextmanager
    def _calling(self, call: str, observation: Observation) -> Iterator[None]:
        self._expected, self._shown = call, _read_only(observation)
        try:
            yield
        except ValueError as error:
            if "read-only" not in str(error):
                raise
            raise _refusal(_OBSERVATIONS) from None
        except UserError as error:  # It has passed through the user's code, but is not its fault.
            raise UserError(*error.args) from None
        if self._expected:
            raise _refusal(f"does not pass {call}() on to the game")

    def _check_observation(self, seen: Any) -> None:
        shown = self._shown
        if not (isinstance(seen, dict) and seen.keys() == shown.keys()):
            raise _refusal(_OBSERVATIONS)
        if not all(seen[n] is part or np.array_equal(seen[n], part) for n, part in shown.items()):
            raise _refusal(_OBSERVATIONS)


def _copy(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) else value


class _Game(_StandIn, gymnasium.Env):
    def __init__(self, env: MinigameVectorEnv) -> None:
        self.action_space = env.single_action_space
        self.observation_space = env.single_observation_space
        self.map, self.interface = env.map, env.interface


class _Batch(_StandIn, gymnasium.vector.VectorEnv):
    def __init__(self, env: MinigameVectorEnv) -> None:
        self.num_envs, self.metadata = env.num_envs, env.metadata
        self.action_space, self.observation_space = env.action_space, env.observation_space
        self.single_action_space = env.single_action_space
        self.single_observation_space = env.single_observation_space
        self.map, self.interface = env.map, env.interface


def _game_of(observation: Observation, game: int) -> Observation:
    return {name: part[game] for name, part in observation.items()}


class RewardWrapper:
    """`name` is the user's wrapper. With none, rewards pass unchanged."""

    def __init__(self, name: str, env: MinigameVectorEnv) -> None:
        kind = load_code(name, "wrapper").target if name else None
        bases = getattr(class_of(kind), "__mro__", ())
        self._is_batched = gymnasium.vector.VectorEnv in bases
        self._stand_ins: list[_StandIn] = []
        if kind:
            count = 1 if self._is_batched else env.num_envs
            self._stand_ins = [(_Batch if self._is_batched else _Game)(env) for _ in range(count)]
        for stand_in in self._stand_ins:
            stand_in.wrapper = _wrap(name, kind, stand_in)
        self._saw_ending = np.zeros(env.num_envs, bool)
        self._logged: dict[str, Mean] = {}

    def begin(self, which: np.ndarray, observation: Observation) -> None:
        if not self._is_batched:
            for game in np.flatnonzero(which).tolist() if self._stand_ins else ():
                self._stand_ins[game].begin(_game_of(observation, game))
        elif (cut := which & ~self._saw_ending).any():  # In a batch, an ending needs no reset.
            self._stand_ins[0].begin(observation, None if cut.all() else {"reset_mask": cut})

    def rewards(self, actions: np.ndarray, step: tuple[Any, ...]) -> np.ndarray:
        """float32 [B], for a step that the games have made."""
        observation, rewards, ended, crashed, info = step
        if not self._stand_ins:
            return rewards
        self._saw_ending = ended | crashed
        if self._is_batched:
            shaped, logged = self._stand_ins[0].shape(actions, *step)
            self._log({name: np.mean(value) for name, value in dict(logged).items()})
            return _as_rewards(shaped, len(actions))
        each = []
        for g, stand_in in enumerate(self._stand_ins):
            own = {name: info[name][g] for name in info if name == "call" or name.endswith("_used")}
            if self._saw_ending[g]:
                own["score"] = int(info["final_info"]["score"][g])
            seen = info["final_obs"][g] if self._saw_ending[g] else _game_of(observation, g)
            outcome = float(rewards[g]), bool(ended[g]), bool(crashed[g]), own
            reward, logged = stand_in.shape(actions[g], seen, *outcome)
            each.append(reward)
            self._log(logged)
        return _as_rewards(each, len(actions))

    def take_means(self) -> dict[str, Mean]:
        logged, self._logged = self._logged, {}
        return logged

    def state(self) -> Arrays:
        own = save_states([s.wrapper for s in self._stand_ins], len(self._saw_ending))
        return {"wrapper": own, "wrapper_saw_ending": self._saw_ending}

    def restore(self, state: Arrays, observation: Observation) -> None:
        self.begin(np.ones_like(self._saw_ending), observation)
        self._saw_ending = state["wrapper_saw_ending"].copy()
        restore_states([s.wrapper for s in self._stand_ins], state["wrapper"])

    def _log(self, values: Any) -> None:
        if values:
            self._logged = add_by_name([self._logged, own_means(values)])


def _wrap(name: str, kind: Any, stand_in: _StandIn) -> Any:
    wrappers = (gymnasium.Wrapper, gymnasium.vector.VectorWrapper)
    is_other_class = isinstance(class_of(kind), type) and not issubclass(class_of(kind), wrappers)
    if class_of(kind) is gymnasium.wrappers.TimeLimit:
        raise _refusal(_ENDINGS)
    wrapper = None if is_other_class else kind(stand_in)
    if not isinstance(wrapper, wrappers):
        raise UserError(f"--wrapper: {name} is not a Gymnasium wrapper.")
    return wrapper


def _as_rewards(rewards: Any, games: int) -> np.ndarray:
    with contextlib.suppress(TypeError, ValueError):
        if np.isfinite(checked := np.broadcast_to(rewards, games).astype(np.float32)).all():
            return checked
    raise UserError("A --wrapper must give one finite reward for each game.")
