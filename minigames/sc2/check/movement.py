"""Probes of walking speeds, and of when a group keeps its formation."""

from minigames.sc2.check.game import ProbedGame, Unit, nearest_pair
from minigames.sc2.check.measurement import Measurement, between, cruising_speed
from minigames.spec import functions as fn
from minigames.units import BANELING, MARINE, ROACH, SCV, ZERGLING

_WIDEST_PAIR = 21  # Two marines can stand this far apart, and stay clear of the map's edges.


def _strides(game: ProbedGame, before: dict[int, Unit], kind: int) -> list[float]:
    return [unit.distance(before[unit.tag]) for unit in game.all(kind) if unit.tag in before]


def _own_speed(game: ProbedGame, map_name: str, kind: int) -> Measurement:
    """Along a line that is clear of buildings on every map."""
    game.begin(map_name)
    walker = game.all(kind)[0]
    game.walk({walker: 36.5 + 20.5j})
    game.move(walker, 36.5 + 35.5j)
    strides = [game.units[walker.tag].distance(before[walker.tag]) for before in game.watch(64)]
    return cruising_speed(strides)


def marine_speed(game: ProbedGame) -> Measurement:
    return _own_speed(game, "MoveToBeacon", MARINE)


def scv_speed(game: ProbedGame) -> Measurement:
    return _own_speed(game, "CollectMineralsAndGas", SCV)


def _chasing_speed(game: ProbedGame, map_name: str, kind: int) -> Measurement:
    """One marine provokes the enemy, and runs back to the others."""
    strides: list[float] = []
    for _ in range(2):
        game.begin(map_name)
        game.step(32)  # Units that were created on one spot spread out.
        scout, enemy = nearest_pair(game.all(MARINE), game.enemies())
        game.order(fn.ATTACK_SCREEN, scout, target=enemy)
        for before in game.watch(400, every=4):
            if any(stride > 0.05 for stride in _strides(game, before, enemy.kind)):
                break
        game.move(scout, scout.position)
        for before in game.watch(64):
            strides += _strides(game, before, kind)
    return cruising_speed(strides)


def zergling_speed(game: ProbedGame) -> Measurement:
    return _chasing_speed(game, "DefeatZerglingsAndBanelings", ZERGLING)


def baneling_speed(game: ProbedGame) -> Measurement:
    return _chasing_speed(game, "DefeatZerglingsAndBanelings", BANELING)


def roach_speed(game: ProbedGame) -> Measurement:
    return _chasing_speed(game, "DefeatRoaches", ROACH)


def _keeps_formation(game: ProbedGame, apart: float) -> tuple[bool, float]:
    """Sends two marines north, side by side. Also returns the width that they really had."""
    game.begin("CollectMineralShards")
    west, east = sorted(game.all(MARINE), key=lambda marine: marine.position.real)
    game.walk({west: 33 - apart / 2 + 21j, east: 33 + apart / 2 + 21j})
    west, east = game.units[west.tag], game.units[east.tag]
    game.order(fn.MOVE_SCREEN, west, east, target=33 + 35j)
    game.step(32)
    still_apart = game.units[west.tag].distance(game.units[east.tag])
    width = abs(east.position.real - west.position.real) + west.radius + east.radius
    return still_apart > 0.97 * west.distance(east), width


def formation_limit(game: ProbedGame) -> Measurement:
    """Bisects the width of a pair that walks in parallel, instead of closing up."""
    kept: list[float] = []
    closed_up: list[float] = []
    low, high = 1.0, float(_WIDEST_PAIR)
    for _ in range(9):
        apart = (low + high) / 2
        keeps, width = _keeps_formation(game, apart)
        (kept if keeps else closed_up).append(width)
        low, high = (apart, high) if keeps else (low, apart)
    if not closed_up:
        return Measurement(max(kept), at_least=True)
    return between(max(kept, default=0), min(closed_up), margin=0.01)
