"""Steps a batch of games, in which the policy and the script share the play."""

from collections.abc import Sequence

import numpy as np

from a2c.acting.counting import EpisodeCounter, count
from a2c.acting.policy import Policy
from a2c.acting.wrapper import RewardWrapper
from a2c.algorithms.returns import with_targets
from a2c.mixing.handover import Handover
from a2c.mixing.mixer import Mixer
from a2c.mixing.teachers import own_script_interface
from a2c.networks.base import Network
from a2c.rollout import Rollout, Transitions
from common.config.settings import Settings
from common.evaluation.demonstrations import Demonstration
from common.runs.counters import Counts
from minigames.envs.vector import MinigameVectorEnv
from minigames.records import Arrays, Observation, as_bytes
from minigames.spec import seeds

_GOLDEN = 0.618034  # Multiples of the golden ratio spread the games' first cuts over an episode.


class Runner:
    """Plays the games with the given `numbers`, out of all the run's games."""

    observation: Observation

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
            **settings.training_options(numbers),
        )
        self.policy, self._memory_size = Policy(network, games), network.memory_size
        self.mixer = Mixer(settings, self.env, numbers, demonstrations)
        self._wrapper = RewardWrapper(settings.wrapper, self.env)
        self._episodes = EpisodeCounter(numbers)
        self._rollouts_to_cut = np.zeros(games, np.int32)  # Counts down to each game's cut.

    @np.errstate(invalid="ignore", over="ignore")  # The learner reports a loss that is not finite.
    def run(self, handover: Handover) -> tuple[Rollout, Counts]:
        """Plays `nsteps` steps in each game, and works out their targets."""
        self._stagger()
        length, memory = self.settings.nsteps, self.policy.memory[:, : self._memory_size].copy()
        features: Arrays = {}
        transitions = []
        for t in range(length):
            latest, transition = self._step(t, handover)
            transitions.append(transition)
            for name, part in latest.items():  # Stacking them afterwards would hold them twice.
                if t == 0:
                    features[name] = np.empty((length, *part.shape), part.dtype)
                features[name][t] = part
        taken = Transitions(*map(np.stack, zip(*transitions, strict=True)))
        final_values = self.policy.values(self.observation)
        steps = with_targets(taken, final_values, self.settings.gamma, self.settings.gae_lambda)
        counts = count(taken, steps, self._episodes.take(), self._wrapper.take_means())
        return Rollout(features, memory, taken.starts, steps), counts

    def _step(self, t: int, handover: Handover) -> tuple[Arrays, Transitions]:
        guidance = self.mixer.guide(self.observation, self._episodes.steps, handover)
        starts = self._episodes.steps == 0
        if starts.any():
            self.policy.begin(starts, self.env.episode_seeds)
            self._wrapper.begin(starts, guidance.observation)
        # The policy looks at scripted steps too: it learns from them, and its memory follows them.
        forced = np.where(guidance.scripted[:, None], guidance.labels, -1)
        decision = self.policy.decide(guidance.observation, forced)
        calls, used = self.mixer.calls_for(decision.actions)
        self.observation, _, ended, crashed, info = step = self.env.step_calls(calls, used)
        self._episodes.add_step(t, guidance.scripted, ended, crashed, info)
        self._rollouts_to_cut[ended | crashed] = 0
        return decision.features, Transitions(
            starts=starts,
            scripted=guidance.scripted,
            actions=decision.actions,
            used=used,
            log_probs=decision.log_probs,
            values=decision.values,
            functions=calls["function"],
            rewards=self._wrapper.rewards(decision.actions, step),
            ended=ended,
            crashed=crashed,
            labelled=guidance.labelled,
            labels=guidance.labels,
            labels_used=guidance.labels_used,
        )

    def _stagger(self) -> None:
        """Cuts each game's first episode short, each at a different time.

        Otherwise all games would be in the same phase of a long episode at once. A cut falls
        between rollouts, so the targets before it have bootstrapped and stay right.
        """
        due = self._rollouts_to_cut == 1
        self._rollouts_to_cut -= self._rollouts_to_cut > 0
        if due.any():
            self.observation = self.env.abandon(due)
            self._episodes.forget(due)

    def start(self, state: Arrays, episodes_played: int = 0) -> None:
        """Carries on from `state`, or if it is empty begins episodes that the run has not had."""
        if state:
            self.observation = self.env.restore(state)
            for name, view in self._views().items():
                view[:] = state[name]
            self.mixer.restore(state)
            self._wrapper.restore(state, self.observation)
            return
        first = seeds.first_seeds(seeds.Purpose.TRAINING, self.settings.seed, self.settings.games)
        ours = seeds.advance(first[self.numbers], episodes_played)
        self.observation, _ = self.env.reset(options={"seeds": ours})
        rollouts = self.settings.stagger * self.env.map.steps(self.settings.step_mul)
        self._rollouts_to_cut[:] = self.numbers * _GOLDEN % 1 * rollouts / self.settings.nsteps

    def state(self) -> Arrays:
        """Arrays [B, ...] that `start` carries on from. It is empty for the real game."""
        games, own = self.env.state(), self._views() | self.mixer.state() | self._wrapper.state()
        return games and games | {name: part.copy() for name, part in own.items()}

    def identity(self) -> tuple[str, str | None]:
        """The backend's label, and the game's version if it has one."""
        return self.env.backend.label, getattr(self.env.backend, "version", None)

    def _views(self) -> Arrays:
        return {
            "episode_steps": self._episodes.steps,
            "episode_script_steps": self._episodes.script_steps,
            "rollouts_to_cut": self._rollouts_to_cut,
            "rngs": as_bytes(self.policy.rngs.streams),
            "memory": self.policy.memory,
        }
