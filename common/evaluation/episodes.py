"""Plays chosen episodes one at a time, and records each: from a number on, or the worst first."""

import dataclasses
import io
import logging
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from common.evaluation.agent import Agent
from common.evaluation.report import describe_scores
from common.evaluation.scoring import Evaluation, EvaluationSettings, Player, evaluate
from minigames.errors import UserError
from minigames.records import Observation

_Logs = dict[int, dict[int, bytearray]]

log = logging.getLogger("sc2-a2c")


class Evaluator(NamedTuple):
    """An agent, with the episodes that it is to play."""

    player: Player
    conditions: EvaluationSettings

    def record(self, number: int) -> Evaluation:
        one = dataclasses.replace(self.conditions, episodes=1, first_episode=number)
        return evaluate(self.player, one, record=True)


class _Wrapper:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    def __getattr__(self, name: str) -> Any:
        return getattr(self._agent, name)


class _ActionLogger(_Wrapper):
    """Keeps each episode's actions in `logs`, by its seed and then by its turn in its game."""

    def __init__(self, agent: Agent, games: int, logs: _Logs) -> None:
        super().__init__(agent)
        self._logs, self._begun = logs, [0] * games
        self._current = [bytearray() for _ in range(games)]

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self._agent.begin(which, seeds)
        for game in np.flatnonzero(which).tolist():
            self._current[game] = bytearray()
            self._logs.setdefault(int(seeds[game]), {})[self._begun[game]] = self._current[game]
            self._begun[game] += 1

    def act(self, observation: Observation) -> np.ndarray:
        actions = self._agent.act(observation).astype(np.int32)
        for episode, action in zip(self._current, actions, strict=True):
            episode += action.tobytes()
        return actions


class _ActionRepeater(_Wrapper):
    """Takes the logged actions in one game. The agent still thinks, so the viewer can show that."""

    def __init__(self, agent: Agent, logs: _Logs) -> None:
        super().__init__(agent)
        self._logs = logs

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self._agent.begin(which, seeds)
        # A game that has played its share runs on into the next game's episodes, unscored.
        self._actions = io.BytesIO(min(self._logs[int(seeds[0])].items())[1])

    def act(self, observation: Observation) -> np.ndarray:
        parts = self._agent.act(observation).shape[1]
        return np.frombuffer(self._actions.read(4 * parts), np.int32)[None].copy()


def _ranked(evaluator: Evaluator, best_first: bool) -> tuple[Evaluator, list[int]]:
    """Scores the agent. Returns one that repeats its play, and the episodes' numbers in order.

    An agent that rolls its own dice, or learns as it plays, would not repeat an episode unaided.
    """
    player, conditions = evaluator
    logs: _Logs = {}

    def logger(games: int) -> Any:
        return _ActionLogger(player.make(games), games, logs)

    def repeater(games: int) -> Any:
        return _ActionRepeater(player.make(games), logs)

    result = evaluate(player._replace(make=logger), conditions)
    log.info("%s", describe_scores(result.summary(), with_episodes=True))
    episodes = sorted(result.episodes, key=lambda episode: episode.score, reverse=best_first)
    return Evaluator(player._replace(make=repeater), conditions), [e.number for e in episodes]


def _from_number(conditions: EvaluationSettings, first: int) -> list[int]:
    numbers = list(conditions.episode_seeds())
    if first > numbers[-1]:
        raise UserError(f"There is no episode {first}. The last one is {numbers[-1]}.")
    if first not in numbers:
        raise UserError(f"The trained agent learned from episode {first}. Choose another episode.")
    return numbers[numbers.index(first) :]


def play_in_turn(
    evaluators: Sequence[Evaluator], episode: int | str | None = None
) -> Iterator[list[Evaluation]]:
    """Each episode as every agent plays it. The best and the worst are the first agent's."""
    first, *others = evaluators
    if isinstance(episode, str):
        first, numbers = _ranked(first, best_first=episode == "best")
    elif episode is None:
        numbers = list(first.conditions.episode_seeds())
    else:
        numbers = _from_number(first.conditions, episode)
    for number in numbers:
        yield [evaluator.record(number) for evaluator in (first, *others)]
