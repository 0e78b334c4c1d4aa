"""Steps a batch of games, some played by the policy and some by the script."""

from typing import NamedTuple

import numpy as np

from a2c.acting.policy import Policy
from a2c.algorithms.loss import Steps
from a2c.algorithms.returns import lambda_returns, unbroken
from a2c.networks.base import Network
from common.config.settings import Settings
from common.runs.metrics import Episode
from minigames.envs.vector import MinigameVectorEnv
from minigames.records import Arrays, as_bytes
from minigames.spec import functions as fn
from minigames.spec import seeds
from scripted.player import ScriptedPlayer

_GOLDEN = 0.618034  # Its multiples spread evenly, over the scripted games and over the rest.


class Rollout(NamedTuple):
    """Time-major [T, B, ...], but for the memory from before the first step."""

    features: Arrays
    memory: np.ndarray
    starts: np.ndarray
    steps: Steps


class Tally(NamedTuple):
    """What a rollout adds to the run's counters."""

    episodes: list[Episode]
    sums: dict[str, float]


class _Step(NamedTuple):
    """One step of every game."""

    features: Arrays
    starts: np.ndarray
    scripted: np.ndarray
    actions: np.ndarray
    values: np.ndarray
    functions: np.ndarray
    used: np.ndarray
    rewards: np.ndarray
    ended: np.ndarray
    broken: np.ndarray


class Runner:
    """Plays the games with the given `numbers`, out of all the run's games.

    A game begins an episode under the script if its number is below the quota of that moment.
    """

    def __init__(self, settings: Settings, network: Network, numbers: np.ndarray) -> None:
        self.settings, self.numbers = settings, numbers
        games = len(numbers)
        self.env = MinigameVectorEnv(
            settings.map,
            games,
            settings.backend,
            settings.step_mul,
            network.needs_layers,
            **settings.backend_options,
        )
        self.policy = Policy(network, games)
        self.script = ScriptedPlayer(self.env.map, games, settings.step_mul)
        self.scripted = np.zeros(games, bool)
        self.starts = np.ones(games, bool)
        self.cut_in = np.zeros(games, np.int32)  # Rollouts until a first episode is cut short.

    def start(self, state: Arrays, quota: int, episodes_played: int = 0) -> None:
        """Carries on from `state`, or if it is empty begins episodes that the run has not had."""
        if state:
            self.observation = self.env.restore(state)
            for name, part in self._own_state().items():
                part[:] = state[name]
            return
        first = seeds.first_seeds(seeds.Purpose.TRAINING, self.settings.seed, self.settings.games)
        ours = seeds.advance(first[self.numbers], episodes_played)
        self.observation, _ = self.env.reset(options={"seeds": ours})
        self._begin(np.ones(len(self.numbers), bool), quota)
        rollouts = self.settings.stagger * self.env.map.steps(self.settings.step_mul)
        self.cut_in[:] = self.numbers * _GOLDEN % 1 * rollouts / self.settings.nsteps

    @np.errstate(invalid="ignore", over="ignore")  # The learner names a loss that is not finite.
    def run(self, quota: int) -> tuple[Rollout, Tally]:
        self._stagger(quota)
        settings, memory = self.settings, self.policy.memory.copy()
        episodes: list[Episode] = []
        taken = [self._step(t, quota, episodes) for t in range(settings.nsteps)]
        features = {name: np.stack([s.features[name] for s in taken]) for name in taken[0].features}
        all_of = _Step(features, *(np.stack(parts) for parts in list(zip(*taken, strict=True))[1:]))
        returns = lambda_returns(
            all_of.rewards,
            all_of.values,
            all_of.ended | all_of.broken,
            self.policy.values(self.observation),
            settings.gamma,
            settings.gae_lambda,
        )
        whole = unbroken(all_of.broken, all_of.ended)
        own, taught = whole & ~all_of.scripted, whole & all_of.scripted
        weights = (part.astype(np.float32) for part in (own, taught))
        steps = Steps(
            all_of.actions,
            all_of.used.astype(np.float32),
            returns,
            returns - all_of.values,
            *weights,
        )
        return Rollout(features, memory, all_of.starts, steps), Tally(
            episodes, _sums(all_of, steps)
        )

    def _stagger(self, quota: int) -> None:
        """Games in step with each other would teach one phase of a long episode at a time.

        Cutting between rollouts leaves the targets right: the last one has bootstrapped.
        """
        due = self.cut_in == 1
        self.cut_in -= self.cut_in > 0
        if due.any():
            self.observation = self.env.abandon(due)
            starts = self.starts | due
            self._begin(due, quota)
            self.starts = starts

    def _step(self, t: int, quota: int, episodes: list[Episode]) -> _Step:
        # The policy looks at scripted games too: it learns from them, and its memory follows them.
        actions, values, features = self.policy.decide(self.observation)
        starts, scripted = self.starts, self.scripted
        if scripted.any():
            actions[scripted] = self.script.act(self.observation, scripted)[scripted]
        self.observation, rewards, ended, broken, info = self.env.step(actions)
        self.starts = ended | broken
        if self.starts.any():
            scores = info["final_info"]["score"]
            episodes += [
                Episode(t, int(self.numbers[g]), bool(scripted[g]), int(scores[g]))
                for g in np.flatnonzero(ended)
            ]
            self._begin(self.starts, quota)
        functions, used = info["call"]["function"], info["targets_used"]
        return _Step(
            features, starts, scripted, actions, values, functions, used, rewards, ended, broken
        )

    def _begin(self, which: np.ndarray, quota: int) -> None:
        self.policy.begin(which, self.env.episode_seeds)
        self.script.begin(which, self.env.episode_seeds)
        self.scripted = np.where(which, self.numbers < quota, self.scripted)
        self.starts = which
        self.cut_in[which] = 0

    def _own_state(self) -> Arrays:
        return {
            "scripted": self.scripted,
            "starts": self.starts,
            "cut_in": self.cut_in,
            "dice": as_bytes(self.policy.rngs.streams),
            "memory": self.policy.memory,
            "plans": as_bytes(self.script.memories),
        }

    def state(self) -> Arrays:
        """Arrays [B, ...] that `start` carries on from. Empty for the real game."""
        games = self.env.state()
        return games and games | {name: part.copy() for name, part in self._own_state().items()}


def _sums(taken: _Step, steps: Steps) -> dict[str, float]:
    own = steps.own > 0
    functions, used = taken.functions[own], taken.used[own]
    rewards, advantages = taken.rewards[own].astype(float), steps.advantages[own].astype(float)
    sums = {
        "steps": own.size,
        "script_steps": taken.scripted.sum(),
        "scripted_games": taken.scripted[-1].sum(),
        "crashes": taken.broken.sum(),
        "own": own.sum(),
        "taught": steps.taught.sum(),
        "used_xy0": used[:, 0].sum(),
        "used_xy1": used[:, 1].sum(),
        "no_ops": (functions == fn.NO_OP).sum(),
        "selects": ((functions >= fn.SELECT_POINT) & (functions <= fn.SELECT_ARMY)).sum(),
        "rewards": rewards.sum(),
        "rewards_squared": rewards @ rewards,
        "advantages": advantages.sum(),
        "advantages_squared": advantages @ advantages,
    }
    return {name: float(value) for name, value in sums.items()}
