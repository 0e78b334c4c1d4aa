"""Runs a script over a batch of games."""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

import numba
import numpy as np

from minigames.compiled import compiled, helper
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
    record,
    rows_of,
)
from minigames.spec import rng
from minigames.spec.action_tables import ANYONE, index_of
from minigames.spec.functions import NO_OP
from minigames.spec.maps import Map
from scripted.catalogue import load_script

_SCRIPT_STREAM = 2
_NO_MEMORY = record(unused="u1")  # Numba has no empty records.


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


@helper
def loops_since_order(observation: GameObservation) -> int:
    """Scripts measure time in game loops, so that they play alike at any `step_mul`."""
    return (observation.last_order.age + 1) * observation.step_mul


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

    if script.__package__ != __package__:  # The disk cache would not notice edits to its file.
        return numba.njit(nogil=True, error_model="numpy")(act)
    act.__qualname__ = f"act_{script.__name__.rpartition('.')[2]}"  # Names its cache file.
    return compiled(act)


class ScriptedPlayer:
    """The `Agent` for a script: one named in `catalogue.SCRIPTS`, or a module of your own.

    docs/scripts.md says what the module holds. Every script `can_label`: it can be asked about a
    game that somebody else is playing, since it learns of each order from the next observation.
    """

    can_label = True

    def __init__(
        self, spec: Map, games: int, step_mul: int, script: str | ModuleType | None = None
    ) -> None:
        self._script = script if isinstance(script, ModuleType) else load_script(spec.name, script)
        self._step_mul = step_mul
        self.memories = np.zeros(games, getattr(self._script, "MEMORY", _NO_MEMORY))
        # One for each game, so that a search can try many in a batch without compiling again.
        self.tactics: np.ndarray | None = None
        if hasattr(self._script, "TACTIC") and not hasattr(self._script, "MEMORY"):
            tactic = self._script.TACTIC
            fields = record(**dict.fromkeys(tactic, "f8"))
            self.tactics = np.array([tuple(tactic.values())] * games, fields)
        self._no_op = index_of(spec.rows, ANYONE, NO_OP)
        self._seen_as = np.array(spec.seen_as) if spec.variation else None
        self._games = np.arange(games)
        self._all = np.ones(games, bool)
        self._no_marines = np.zeros((games, 0, len(names_of(MARINE_ESTIMATE))), np.float32)
        self._no_minimap = np.zeros((games, 0, 0, 0), np.int16)
        self._no_leads = np.zeros((games, 0, 0), np.int8)

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        as_bytes(self.memories)[which] = 0
        if "rng" in names_of(self.memories.dtype):
            _seed(self.memories, which, seeds)

    def hurry(self, which: np.ndarray) -> None:
        """After `begin`: a script that searches may do less of that in these games [B]."""
        if "hurried" in names_of(self.memories.dtype):
            self.memories["hurried"][which] = 1

    def act(self, observation: Observation, which: np.ndarray | None = None) -> np.ndarray:
        """Games outside `which` cost nothing, and their actions mean nothing."""
        actions = np.zeros((len(self.memories), 3), np.int32)
        units = observation["units"]
        if self._seen_as is not None:
            units = units.copy()
            units[..., 0] = self._seen_as[units[..., 0]]
        _batched(self._script)(
            self._all if which is None else which,
            rows_of(units, SEEN),
            rows_of(observation["player"], PLAYER),
            rows_of(observation.get("marines", self._no_marines), MARINE_ESTIMATE),
            rows_of(observation["last_order"], LAST_ORDER),
            observation["available"],
            observation["selects"],
            observation.get("minimap", self._no_minimap),
            observation.get("leads", self._no_leads),
            self._step_mul,
            self.memories if self.tactics is None else self.tactics,
            actions,
        )
        # A masked action would do nothing, and the policy gives it no probability to imitate.
        offered = observation["available"][self._games, actions[:, 0]]
        actions[offered == 0, 0] = self._no_op
        return actions

    def overlay(self, game: int) -> Arrays:
        routes = getattr(self._script, "routes", None)
        return {"routes": routes(self.memories[game])} if routes else {}
