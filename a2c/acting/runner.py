"""Steps a batch of games, some played by the policy and some by the script."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from a2c.acting.policy import Policy
from a2c.acting.rollout import Rollout, Transitions
from a2c.acting.shaping import Shaping
from a2c.acting.tally import Tally, count
from a2c.acting.teachers import Advice, build_teacher, own_script_interface
from a2c.algorithms.returns import with_targets
from a2c.networks.base import Network
from a2c.training.schedule import Teaching
from common.config.settings import Settings
from common.evaluation.demonstrations import Demonstration
from common.runs.metrics import Episode
from minigames.envs.vector import MinigameVectorEnv
from minigames.records import Arrays, as_bytes
from minigames.spec import seeds
from minigames.spec.action_tables import XY0, XY1
from minigames.spec.arguments import READS

_GOLDEN = 0.618034  # Its multiples spread evenly, over the scripted games and over the rest.


class Runner:
    """Plays the games with the given `numbers`, out of all the run's games.

    A game begins an episode under the script if its number is below the quota of that moment.
    """

    def __init__(
        self,
        settings: Settings,
        network: Network,
        numbers: np.ndarray,
        demonstrations: Sequence[Demonstration] = (),
    ) -> None:
        self.settings, self.numbers = settings, numbers
        games, own = len(numbers), own_script_interface(settings)
        self.env = MinigameVectorEnv(
            settings.spec,
            games,
            settings.backend,
            settings.step_mul,
            interface=network.interface._replace(feature_units=bool(own and own.feature_units)),
            **settings.backend_options,
        )
        self.policy = Policy(network, games)
        self.teacher = build_teacher(settings, self.env, list(demonstrations))
        self._shaping = Shaping(settings.wrapper, self.env) if settings.wrapper else None
        targets = np.array([action.targets for action in self.env.map.rows])
        self._targets_read = targets[:, None] & [XY0, XY1] > 0
        self.scripted = np.zeros(games, bool)
        self.starts = np.ones(games, bool)
        self.cut_in = np.zeros(games, np.int32)  # Rollouts until a first episode is cut short.

    def start(self, state: Arrays, quota: int, episodes_played: int = 0) -> None:
        """Carries on from `state`, or if it is empty begins episodes that the run has not had."""
        if state.keys() >= self._own_state().keys():  # Another teacher's games are of no use.
            self.observation = self.env.restore(state)
            for name, part in self._own_state().items():
                part[:] = state[name]
            if self._shaping:
                self._shaping.begin(np.ones_like(self.starts), self.observation)
            return
        first = seeds.first_seeds(seeds.Purpose.TRAINING, self.settings.seed, self.settings.games)
        ours = seeds.advance(first[self.numbers], episodes_played)
        self.observation, _ = self.env.reset(options={"seeds": ours})
        self._begin(np.ones(len(self.numbers), bool), quota)
        rollouts = self.settings.stagger * self.env.map.steps(self.settings.step_mul)
        self.cut_in[:] = self.numbers * _GOLDEN % 1 * rollouts / self.settings.nsteps

    @np.errstate(invalid="ignore", over="ignore")  # The learner names a loss that is not finite.
    def run(self, teaching: Teaching) -> tuple[Rollout, Tally]:
        self._stagger(teaching.quota)
        if not self.settings.demonstrations:
            self.scripted = np.where(self.starts, self.numbers < teaching.quota, self.scripted)
        length, memory = self.settings.nsteps, self.policy.memory.copy()
        episodes: list[Episode] = []
        features: Arrays = {}
        transitions = []
        for t in range(length):
            latest, transition = self._step(t, teaching, episodes)
            transitions.append(transition)
            for name, part in latest.items():
                if t == 0:
                    features[name] = np.empty((length, *part.shape), part.dtype)
                features[name][t] = part
        taken = Transitions(*map(np.stack, zip(*transitions, strict=True)))
        final_values = self._own_values(self.policy.values(self.observation))
        steps = with_targets(taken, final_values, self.settings.gamma, self.settings.gae_lambda)
        return Rollout(features, memory, taken.starts, steps), Tally(episodes, count(taken, steps))

    def _own_values(self, values: np.ndarray) -> np.ndarray:
        """[B] from [B, 2]: for whoever is playing each game."""
        return np.where(self.scripted, values[:, 1], values[:, 0])

    def _ask_teacher(self, actions: np.ndarray, labelling: bool) -> Advice:
        """Puts its actions in its own games."""
        asked = self.scripted | labelling
        advice = self.teacher.advise(self.observation, asked) if asked.any() else Advice(actions)
        actions[self.scripted] = advice.actions[self.scripted]
        return advice

    def _labels(self, advice: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The teacher's actions, and the targets that they read."""
        if self.env.interface.name == "pysc2":
            return advice, READS[advice[:, 0]]
        only_selects = np.take_along_axis(self.observation["selects"], advice[:, :1], 1)
        return advice, self._targets_read[advice[:, 0]] & (only_selects == 0)

    def _play(self, actions: np.ndarray, advice: Advice) -> tuple[Any, ...]:
        calls, used = self.env.controller.decide(actions)
        if advice.calls is not None:
            calls[self.scripted] = advice.calls[self.scripted]
            self.env.controller.overrule(calls)
        observation, rewards, *rest = step = self.env.step_calls(calls, used)
        return (
            observation,
            self._shaping.rewards(actions, step) if self._shaping else rewards,
            *rest,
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

    def _step(
        self, t: int, teaching: Teaching, episodes: list[Episode]
    ) -> tuple[Arrays, Transitions]:
        # The policy looks at scripted games too: it learns from them, and its memory follows them.
        starts, scripted = self.starts, self.scripted
        labelling = teaching.labels and self.teacher.can_label
        forced = np.full((len(starts), len(self.env.limits)), -1, np.int32)
        advice = self._ask_teacher(forced, labelling)
        decision = self.policy.decide(self.observation, forced)
        actions = decision.actions
        labelled = scripted | labelling
        labels, labels_used = self._labels(np.where(labelled[:, None], advice.actions, 0))
        values = self._own_values(decision.values)
        self.observation, rewards, ended, crashed, info = self._play(actions, advice)
        self.starts = ended | crashed
        if self.starts.any():
            scores = info["final_info"]["score"]
            episodes += [
                Episode(t, int(self.numbers[g]), bool(scripted[g]), int(scores[g]))
                for g in np.flatnonzero(ended)
            ]
            self._begin(self.starts, teaching.quota, ended=True)
        return decision.features, Transitions(
            starts=starts,
            scripted=scripted,
            actions=actions,
            log_probs=decision.log_probs,
            values=values,
            functions=info["call"]["function"],
            used=info[self.env.controller.used_key],
            rewards=rewards,
            labels=labels,
            labels_used=labels_used,
            labelled=labelled,
            untaught=np.zeros_like(scripted) if advice.untaught is None else advice.untaught,
            ended=ended,
            crashed=crashed,
        )

    def _begin(self, which: np.ndarray, quota: int, ended: bool = False) -> None:
        self.policy.begin(which, self.env.episode_seeds)
        self.scripted = np.where(which, self.numbers < quota, self.scripted)
        self.teacher.begin(which, self.scripted)
        if self.settings.demonstrations:
            self.observation = self.env.observation()
        if self._shaping:
            self._shaping.begin(which, self.observation, ended)
        self.starts = which
        self.cut_in[which] = 0

    def _own_state(self) -> Arrays:
        return {
            "scripted": self.scripted,
            "starts": self.starts,
            "cut_in": self.cut_in,
            "rngs": as_bytes(self.policy.rngs.streams),
            "memory": self.policy.memory,
            **self.teacher.state(),
        }

    def identity(self) -> tuple[str, str | None]:
        """The backend's label, and the game's version if it has one."""
        return self.env.backend.label, getattr(self.env.backend, "version", None)

    def state(self) -> Arrays:
        """Arrays [B, ...] that `start` carries on from. Empty for the real game."""
        games = self.env.state()
        return games and games | {name: part.copy() for name, part in self._own_state().items()}
