"""Probes of when the enemy notices a marine, and when it gives one victim up for another."""

import cmath
import math
from typing import NamedTuple

from minigames.sc2.check.game import ProbedGame, Unit, nearest_pair
from minigames.sc2.check.measurement import Inconclusive, Measurement, between
from minigames.units import MARINE, ROACH, UNIT_TYPES

_SCAN_LOOPS = 8  # A unit looks for targets once in so many.
_TACK = math.radians(75)  # Off the direct line, so that a marine comes 0.3 nearer in a scan.
_RANGE = UNIT_TYPES[ROACH].range
_LONGEST_LEAD = 1.6  # What a marine can gain on a roach, which stands still for a shot.
_STRIDE = 0.15  # Observations bracket a scan only to within a loop's walk.


def _gap_when_noticed(game: ProbedGame) -> float:
    """A marine tacks toward the enemy, and so holds its fire, until one of them stirs."""
    game.begin("DefeatZerglingsAndBanelings")
    game.step(32)  # Units that were created on one spot spread out.
    tag = nearest_pair(game.all(MARINE), game.enemies())[0].tag
    for loop, before in enumerate(game.watch(800)):
        scout = game.units[tag]
        stirred = [e for e in game.enemies() if e.distance(before[e.tag]) > 0.02]
        if stirred:
            return min(scout.gap(before[enemy.tag]) for enemy in stirred)
        if loop % _SCAN_LOOPS == 0:
            bearing = cmath.phase(min(game.enemies(), key=scout.distance).position - scout.position)
            side = 1 if loop // _SCAN_LOOPS % 2 else -1
            game.move(scout, scout.position + cmath.rect(5, bearing + side * _TACK))
    raise Inconclusive("no enemy stirred")


def enemy_scan_range(game: ProbedGame) -> Measurement:
    """The marine walks on until the next scan, so the widest of several gaps is the nearest."""
    widest = max(_gap_when_noticed(game) for _ in range(6))
    return between(widest, widest + 0.1, margin=0.1)


class _Trio(NamedTuple):
    """A roach, the marine that it goes for first, and a rival for its attention."""

    roach: Unit
    victim: Unit
    rival: Unit

    def now(self, game: ProbedGame) -> _Trio | None:
        alive = [game.units[unit.tag] for unit in self if unit.tag in game.units]
        return _Trio(*alive) if len(alive) == len(self) else None

    def keep_gaps(self, game: ProbedGame, victims: float, rivals: float) -> None:
        for marine, gap in ((self.victim, victims), (self.rival, rivals)):
            away = (marine.position - self.roach.position) / marine.distance(self.roach)
            game.move(marine, marine.position + away * (gap - marine.gap(self.roach)))

    def faces(self, marine: Unit) -> bool:
        bearing = (marine.position - self.roach.position) / cmath.rect(1, self.roach.facing)
        return abs(cmath.phase(bearing)) < math.radians(12)


def _provoke(game: ProbedGame) -> _Trio | None:
    """Two marines come at the end of the roaches' line. Returns as it begins its first shot."""
    game.begin("DefeatRoaches")
    line = sorted(game.all(ROACH), key=lambda roach: roach.position.imag)
    north = line[0].position.imag + line[-1].position.imag < 2 * 28  # Where there is more room.
    roach = line[-1] if north else line[0]
    column = sorted(game.all(MARINE), key=lambda marine: marine.position.imag, reverse=north)
    east = column[0].position.real > roach.position.real

    def post(degrees: float) -> complex:
        offset = cmath.rect(8, math.radians(degrees))
        x, y = offset.real if east else -offset.real, offset.imag if north else -offset.imag
        return roach.position + complex(x, y)

    trio = _Trio(roach, victim=column[1], rival=column[0])
    game.walk({trio.victim: post(15), trio.rival: post(50)})
    gap = _RANGE - 0.05
    for before in game.watch(400):
        if not (seen := trio.now(game)):
            break
        standing = seen.roach.distance(before[roach.tag]) < 0.01
        if standing and seen.faces(seen.victim) and seen.victim.gap(seen.roach) <= _RANGE:
            return seen
        if seen.victim.gap(seen.roach) < gap + 0.05:
            gap -= 0.01  # In case the roach sees less far than it shoots.
        seen.keep_gaps(game, gap, gap + 1)
    return None


def _tempt(game: ProbedGame, lead: float) -> tuple[bool, float] | None:
    """The victim keeps `lead` out of range while its rival steps in.

    Returns whether the roach switched, and a bound on its slack: upper if so, lower if not.
    """
    if not (trio := _provoke(game)):
        return None
    trio.keep_gaps(game, _RANGE + lead, 1)
    widest = 0.0
    chase: list[float] = []  # How far out of range the victim was, in each loop of it.
    for before in game.watch(48):
        if not (seen := trio.now(game)):
            return None
        excess = seen.victim.gap(seen.roach) - _RANGE
        widest = max(widest, excess)
        if seen.faces(seen.rival) and not seen.faces(seen.victim):
            return True, widest
        chasing = seen.roach.distance(before[seen.roach.tag]) > 0.01 and seen.faces(seen.victim)
        chase = [*chase, excess] if chasing and seen.rival.gap(seen.roach) < _RANGE else []
        if len(chase) > _SCAN_LOOPS:
            return False, min(chase)
        seen.keep_gaps(game, _RANGE + lead, 1)
    return False, 0.0


def target_slack(game: ProbedGame) -> Measurement:
    """Bisects how far out of range a victim can be before a roach takes a nearer one."""
    switched_at: list[float] = []
    kept_at: list[float] = []
    low, high = 0.0, _LONGEST_LEAD
    for _ in range(12):
        lead = (low + high) / 2
        if trial := _tempt(game, lead):
            switched, bound = trial
            (switched_at if switched else kept_at).append(bound)
            low, high = (low, lead) if switched else (lead, high)
        if high - low < 0.06:
            break
    if switched_at:
        return between(max([0, *kept_at]), min(switched_at), margin=_STRIDE / 2)
    if max(kept_at, default=0) <= 0:
        raise Inconclusive("the roach neither chased its victim nor took another")
    return Measurement(max(kept_at), at_least=True)
