"""CollectMineralShards: a point for each shard, and 20 more shards when the last one goes."""

import math

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim.state import SCAN_PERIOD, distance_to_nearest, remove, spawn
from minigames.spec import rng
from minigames.units import MARINE, SHARD

WAVE = 20
_MARINE_CLEARANCE = 2
_MINERALS_PER_SHARD = 100
_SHARD_SPACING = 1.0  # No two recorded shards lie closer, and many lie exactly this far apart.


@helper
def add_shard(game: Record, units: np.ndarray, x: float, y: float, phase: int) -> int:
    slot = spawn(game, units, SHARD, x, y)
    units[slot].phase = phase
    game.scans[phase] |= 1 << slot
    return slot


@helper
def _clear_of_shards(game: Record, units: np.ndarray, x: float, y: float) -> tuple[float, float]:
    for _ in range(8):
        before = x, y
        for other in units[: game.used]:
            squared = (x - other.x) ** 2 + (y - other.y) ** 2
            if squared < 0.999 * _SHARD_SPACING**2 and other.kind == SHARD and squared > 0:
                stretch = _SHARD_SPACING / math.sqrt(squared)
                x, y = other.x + (x - other.x) * stretch, other.y + (y - other.y) * stretch
        if before == (x, y):
            break
    return x, y


@helper
def _spawn_wave(game: Record, units: np.ndarray) -> None:
    while game.living[SHARD] < WAVE:
        x, y = rng.uniform(game, 23.0, 43.0), rng.uniform(game, 21.0, 35.0)
        if distance_to_nearest(game, units, MARINE, x, y) >= _MARINE_CLEARANCE:
            x, y = _clear_of_shards(game, units, x, y)
            add_shard(game, units, x, y, rng.below(game, SCAN_PERIOD))


@helper
def begin(game: Record, units: np.ndarray) -> None:
    for _ in range(2):
        x, y = rng.uniform(game, game.left, game.right), rng.uniform(game, game.bottom, game.top)
        spawn(game, units, MARINE, x, y)
    _spawn_wave(game, units)


@helper
def _lowest_slot(slots: int) -> int:
    return math.frexp(slots & -slots)[1] - 1


@helper
def collect(game: Record, units: np.ndarray) -> None:
    """Each shard looks for a marine once in 8 loops, and vanishes a little after finding one."""
    now = game.loop % SCAN_PERIOD
    scanning = game.scans[now]
    while scanning:
        slot = _lowest_slot(scanning)
        scanning ^= 1 << slot
        for i in range(game.mobile_count):
            marine, shard = units[game.mobile[i]], units[slot]
            if (marine.x - shard.x) ** 2 + (marine.y - shard.y) ** 2 <= game.physics.shard_reach**2:
                game.scans[now] &= ~(1 << slot)
                game.removals[(now + int(game.physics.shard_delay)) % SCAN_PERIOD] |= 1 << slot
    while game.removals[now]:
        slot = _lowest_slot(game.removals[now])
        game.removals[now] ^= 1 << slot
        remove(game, units, slot)
        game.score += 1
        game.minerals += _MINERALS_PER_SHARD


@helper
def after_loop(game: Record, units: np.ndarray) -> None:
    collect(game, units)
    if game.living[SHARD] == 0:
        _spawn_wave(game, units)
