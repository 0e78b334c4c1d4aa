"""The ways in which the script and the policy can share the play: one small class for each."""

import math
from typing import NamedTuple

import numpy as np

from common.config.settings import Settings
from minigames.records import Observation


class Games(NamedTuple):
    """What a scheme knows of B games, before a step."""

    numbers: np.ndarray  # [B]: each game's number among all of the run's games.
    steps: np.ndarray  # [B]: the steps that its episode has had. It is 0 at the episode's start.
    scripted: np.ndarray  # bool [B]: the script took its last step.
    uniforms: np.ndarray  # [B]: new random numbers between 0 and 1.
    observation: Observation
    share: float  # The script's share of the play, which falls from 1 to 0.


class Scheme:
    """Each method returns bool [B]. By default the policy acts, and the script labels."""

    needs_labels = False  # Whether the teacher has to cope with games that the policy has played.

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def script_acts(self, games: Games) -> np.ndarray:
        return np.zeros_like(games.scripted)

    def script_labels(self, games: Games) -> np.ndarray:
        """The games in which the script says what it would do, while the policy acts."""
        return games.numbers >= self.settings.games * (1 - self.settings.label_share)


class ScriptedGames(Scheme):
    """The script plays whole episodes in `num_scripts` of the games, and later in ever fewer."""

    def script_acts(self, games: Games) -> np.ndarray:
        kept = self.settings.kept_games
        count = kept + math.ceil((self.settings.num_scripts - kept) * min(2 * games.share, 1))
        return np.where(games.steps == 0, games.numbers < count, games.scripted)


class Labels(Scheme):
    """Kickstarting (Schmitt et al. 2018): the script never acts."""

    needs_labels = True


class ScriptedSteps(Scheme):
    """DAgger (Ross et al. 2011): the script takes each step with a falling probability."""

    needs_labels = True

    def script_acts(self, games: Games) -> np.ndarray:
        return games.uniforms < games.share


class JumpStart(Scheme):
    """Uchendu et al. 2023: the script plays the first part of each episode, and labels nothing."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._episode_steps = settings.spec.steps(settings.step_mul)

    def script_acts(self, games: Games) -> np.ndarray:
        is_early = games.steps < games.share * self._episode_steps
        return is_early & (games.scripted | (games.steps == 0))

    def script_labels(self, games: Games) -> np.ndarray:
        return np.zeros_like(games.scripted)


class NoMixing(Scheme):
    """Reinforcement learning alone."""

    def script_labels(self, games: Games) -> np.ndarray:
        return np.zeros_like(games.scripted)
