"""Runs a map's script over a batch of games."""

import functools
import importlib
from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

import numpy as np

from minigames.compiled import compiled
from minigames.records import (
    LAST_ORDER,
    MARINE_ESTIMATE,
    PLAYER,
    SEEN,
    Arrays,
    Observation,
    Record,
    as_bytes,
    names_of,
    rows_of,
)
from minigames.spec import rng
from minigames.spec.functions import NO_OP
from minigames.spec.maps import Map

_SCRIPT_STREAM = 2


class GameObservation(NamedTuple):
    """One game's observation, as a script receives it."""

    units: np.ndarray  # SEEN [count]
    player: Record
    marines: np.ndarray
    last_order: Record
    available: np.ndarray
    selects: np.ndarray
    minimap: np.ndarray
    leads: np.ndarray
    step_mul: int


@compiled
def _seed(memories: np.ndarray, which: np.ndarray, seeds: np.ndarray) -> None:
    for g in range(len(memories)):
        if which[g]:
            rng.seed(memories[g], seeds[g], _SCRIPT_STREAM)


@functools.cache
def _batched(script: ModuleType) -> Callable[..., None]:
    def act(
        which: np.ndarray,
        units: np.ndarray,
        players: np.ndarray,
        marines: np.ndarray,
        last_orders: np.ndarray,
        available: np.ndarray,
        selects: np.ndarray,
        minimaps: np.ndarray,
        leads: np.ndarray,
        step_mul: int,
        memories: np.ndarray,
        actions: np.ndarray,
    ) -> None:
        for g in range(len(which)):
            if which[g]:
                observation = GameObservation(
                    units[g, : players[g].unit_count],
                    players[g],
                    marines[g],
                    last_orders[g],
                    available[g],
                    selects[g],
                    minimaps[g],
                    leads[g],
                    step_mul,
                )
                actions[g, 0], actions[g, 1], actions[g, 2] = script.act(observation, memories[g])

    act.__qualname__ = f"act_{script.__name__.rpartition('.')[2]}"  # Names its cache file.
    return compiled(act)


class ScriptedPlayer:
    """The `Agent` for a script module.

    The module has MEMORY, a record type with an `rng` field that is zeroed for each episode, and
    `act(observation, memory)`, which returns (base, xy0, xy1). It may have `routes(memory)`.
    """

    def __init__(self, spec: Map, games: int, step_mul: int) -> None:
        self._script = importlib.import_module(f"scripted.{spec.rules}")
        self._step_mul = step_mul
        self.memories = np.zeros(games, self._script.MEMORY)
        self._no_op = [row.function for row in spec.rows].index(NO_OP)
        self._games = np.arange(games)
        self._all = np.ones(games, bool)
        self._no_marines = np.zeros((games, 0, len(names_of(MARINE_ESTIMATE))), np.float32)
        self._no_minimap = np.zeros((games, 0, 0, 0), np.int16)
        self._no_leads = np.zeros((games, 0, 0), np.int8)

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        as_bytes(self.memories)[which] = 0
        _seed(self.memories, which, seeds)

    def act(self, observation: Observation, which: np.ndarray | None = None) -> np.ndarray:
        """Games outside `which` cost nothing, and their actions mean nothing."""
        actions = np.zeros((len(self.memories), 3), np.int32)
        _batched(self._script)(
            self._all if which is None else which,
            rows_of(observation["units"], SEEN),
            rows_of(observation["player"], PLAYER),
            rows_of(observation.get("marines", self._no_marines), MARINE_ESTIMATE),
            rows_of(observation["last_order"], LAST_ORDER),
            observation["available"],
            observation["selects"],
            observation.get("minimap", self._no_minimap),
            observation.get("leads", self._no_leads),
            self._step_mul,
            self.memories,
            actions,
        )
        # A click can miss, and the game would ignore the row: the policy must not learn to copy it.
        offered = observation["available"][self._games, actions[:, 0]]
        actions[offered == 0, 0] = self._no_op
        return actions

    def overlay(self, game: int) -> Arrays:
        routes = getattr(self._script, "routes", None)
        return {"routes": routes(self.memories[game])} if routes else {}
