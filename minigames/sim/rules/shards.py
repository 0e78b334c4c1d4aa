"""CollectMineralShards: a point for each shard, and a new wave when the last one goes."""

import math

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim.state import (
    MOST_DRAWS,
    SCAN_PERIOD,
    WORD,
    distance_to_nearest,
    point_in,
    remove,
    spawn,
)
from minigames.spec import rng
from minigames.spec.geometry import clamp
from minigames.units import MARINE, SHARD

_MARINE_CLEARANCE = 2
_MINERALS_PER_SHARD = 100
_SHARD_SPACING = 1.0  # No two recorded shards lie closer, and many lie exactly this far apart.


@helper
def add_shard(game: Record, units: np.ndarray, x: float, y: float, phase: int) -> int:
    slot = spawn(game, units, SHARD, x, y)
    units[slot].phase = phase
    game.scans[phase, slot // WORD] |= 1 << slot % WORD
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
    refused = 0
    while game.living[SHARD] < game.setup.shards:
        x, y = point_in(game, game.setup.shard_area)
        is_clear = distance_to_nearest(game, units, MARINE, x, y) >= _MARINE_CLEARANCE
        if is_clear or refused > MOST_DRAWS:
            x, y = _clear_of_shards(game, units, x, y)
            x, y = clamp(x, game.left, game.right), clamp(y, game.bottom, game.top)
            add_shard(game, units, x, y, rng.below(game, SCAN_PERIOD))
        refused += not is_clear


@helper
def begin(game: Record, units: np.ndarray) -> None:
    for _ in range(game.setup.marines):
        x, y = point_in(game, game.setup.marine_area)
        spawn(game, units, MARINE, x, y)
    _spawn_wave(game, units)


@helper
def _lowest_bit(bits: int) -> int:
    return math.frexp(bits & -bits)[1] - 1


@helper
def collect(game: Record, units: np.ndarray) -> None:
    """Each shard looks for a marine once in 8 loops, and vanishes a little after finding one."""
    now = game.loop % SCAN_PERIOD
    later = (now + int(game.physics.shard_delay)) % SCAN_PERIOD
    for word in range((game.used + WORD - 1) // WORD):
        scanning = game.scans[now, word]
        while scanning:
            bit = _lowest_bit(scanning)
            scanning ^= 1 << bit
            for i in range(game.mobile_count):
                marine, shard = units[game.mobile[i]], units[WORD * word + bit]
                squared = (marine.x - shard.x) ** 2 + (marine.y - shard.y) ** 2
                if squared <= game.physics.shard_reach**2:
                    game.scans[now, word] &= ~(1 << bit)
                    game.removals[later, word] |= 1 << bit
        while game.removals[now, word]:
            bit = _lowest_bit(game.removals[now, word])
            game.removals[now, word] ^= 1 << bit
            remove(game, units, WORD * word + bit)
            game.score += game.setup.shard_reward
            game.minerals += _MINERALS_PER_SHARD


@helper
def after_loop(game: Record, units: np.ndarray) -> None:
    collect(game, units)
    if game.living[SHARD] == 0:
        _spawn_wave(game, units)
