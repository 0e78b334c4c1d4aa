"""Re-runs recorded episodes of the real game in the simulator: the same start, the same orders.

docs/simulator.md describes the recordings' format.
"""

import collections
from collections.abc import Callable
from typing import Any

import numpy as np

from minigames.compiled import compiled
from minigames.sim import refusals
from minigames.sim.backend import Simulator
from minigames.sim.calls import command_in_world
from minigames.sim.engine import run_loop
from minigames.sim.ground import block_footprints
from minigames.sim.movement import separate
from minigames.sim.rules import shards
from minigames.sim.state import SCAN_PERIOD, WORD, remove, spawn
from minigames.sim.vision import look_around
from minigames.spec import functions as fn
from minigames.spec import rng
from minigames.spec.maps import Map
from minigames.spec.physics import Physics
from minigames.units import NONE, SHARD, UNIT_TYPES

Episode = dict[str, Any]

# Agents buy the moment that they can, and the simulator may get there a few loops later.
_PATIENCE = 64
_NOT_YET = (refusals.NOT_AVAILABLE, refusals.NOT_ENOUGH_MINERALS, refusals.NEEDS_DEPOT)

KINDS = {unit_type.name: kind for kind, unit_type in enumerate(UNIT_TYPES)}
FUNCTIONS = {
    "move": fn.MOVE_SCREEN,
    "attack": fn.ATTACK_SCREEN,
    "patrol": fn.PATROL_SCREEN,
    "hold": fn.HOLD,
    "stop": fn.STOP,
    "smart": fn.SMART_SCREEN,
    "build_supply_depot": fn.BUILD_DEPOT,
    "build_barracks": fn.BUILD_BARRACKS,
    "train_marine": fn.TRAIN_MARINE,
    "train_scv": fn.TRAIN_SCV,
    "gather": fn.GATHER,
    "return_cargo": fn.RETURN_CARGO,
}


@compiled
def _add(games: np.ndarray, units: np.ndarray, kind: int, x: float, y: float, phase: int) -> int:
    if kind == SHARD:
        return shards.add_shard(games[0], units[0], x, y, phase)
    return spawn(games[0], units[0], kind, x, y)


@compiled
def _settle(games: np.ndarray, units: np.ndarray) -> None:
    for _ in range(20):
        separate(games[0], units[0])
    block_footprints(games[0], units[0])
    look_around(games[0], units[0])


@compiled
def _discard(games: np.ndarray, units: np.ndarray, slot: int) -> None:
    for phase in range(SCAN_PERIOD):
        games[0].scans[phase, slot // WORD] &= ~(1 << slot % WORD)
        games[0].removals[phase, slot // WORD] &= ~(1 << slot % WORD)
    remove(games[0], units[0], slot)


@compiled
def _loop_without_waves(games: np.ndarray, units: np.ndarray) -> None:
    run_loop(games[0], units[0])
    shards.collect(games[0], units[0])


@compiled
def _seed(games: np.ndarray, seed: int) -> None:
    rng.seed(games[0], seed, 0)


class Rerun:
    """One simulated game whose units stand for a recorded episode's, by their ids."""

    def __init__(self, spec: Map, episode: Episode, seed: int, physics: Physics) -> None:
        self.episode, self.sim = episode, Simulator(spec, 1, physics=physics)
        self.sim.games[:] = self.sim.blank
        _seed(self.sim.games, seed)
        self.units = self.sim.units[0]
        self.tags: dict[int, int] = {}
        self.gone: dict[int, int] = {}  # The loop at which each died or was picked up.
        self.loop = 0
        self._commands = collections.defaultdict(list)
        for command in episode["commands"]:
            self._commands[command[0]].append(command)

    def add(self, unit: dict[str, Any], x: float, y: float, phase: int = 0) -> None:
        slot = _add(self.sim.games, self.sim.units, KINDS[unit["type"]], x, y, phase)
        self.tags[unit["id"]] = int(self.units["tag"][slot])

    def settle(self) -> None:
        """Parts the units that coarse recorded positions put on top of each other."""
        _settle(self.sim.games, self.sim.units)

    def discard(self, kind: int) -> None:
        for slot in np.flatnonzero(self.units["kind"] == kind):
            tag = self.units["tag"][slot]
            self.tags = {id_: other for id_, other in self.tags.items() if other != tag}
            _discard(self.sim.games, self.sim.units, int(slot))

    def is_alive(self, id_: int) -> bool:
        return id_ in self.tags and id_ not in self.gone

    def advance(self, rules: bool = False, adapt: Callable[[list], list] = lambda c: c) -> None:
        """Gives this loop's recorded orders, then runs it. Without `rules`, nothing respawns."""
        for command in self._commands[self.loop]:
            if not self._give(adapt(command)) and self.loop < command[0] + _PATIENCE:
                self._commands[self.loop + 1].append(command)
        before = np.count_nonzero(self.units["kind"])
        if rules:
            self.sim.engine.advance(self.sim.games, self.sim.units, 1)
        else:
            _loop_without_waves(self.sim.games, self.sim.units)
        self.loop += 1
        if np.count_nonzero(self.units["kind"]) < before:
            present = set(self.units["tag"][self.units["kind"] != NONE].tolist())
            for id_, tag in self.tags.items():
                if tag not in present:
                    self.gone.setdefault(id_, self.loop)

    def _give(self, command: list) -> bool:
        """False for a purchase that the simulated game cannot make yet."""
        _, ability, queued, selected, x, y, target = command
        if ability not in FUNCTIONS:
            return True
        chosen = {self.tags[id_] for id_ in selected if id_ in self.tags}
        self.units["selected"] = [tag in chosen for tag in self.units["tag"].tolist()]
        tag = self.tags.get(target, 0)
        place = float(x or 0), float(y or 0)
        function = FUNCTIONS[ability]
        command_in_world(self.sim.games, self.sim.units, function, queued, *place, tag)
        return not fn.PRODUCT[function] or self.sim.games["refusal"][0] not in _NOT_YET
