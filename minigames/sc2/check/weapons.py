"""Probes of weapon periods and of a baneling's splash."""

import itertools
from collections import defaultdict

from minigames.sc2.check.game import ProbedGame, Unit, nearest_pair
from minigames.sc2.check.measurement import Inconclusive, Measurement, between, weapon_period
from minigames.spec import functions as fn
from minigames.units import BANELING, COMMAND_CENTER, MARINE, ROACH, SCV, UNIT_TYPES, ZERGLING

_ATTEMPTS = 8
_PATIENCE = 150  # Loops without a hit, after which the marines go looking for one.
_BLAST_DAMAGE = 25  # A marine that loses this much in one loop was not merely bitten.


class _Hits:
    """When each unit lost health."""

    def __init__(self) -> None:
        self._loops: dict[int, list[int]] = defaultdict(list)
        self.latest = -_PATIENCE

    def note(self, game: ProbedGame, before: dict[int, Unit], kind: int) -> None:
        for tag, unit in before.items():
            if unit.kind == kind and (
                tag not in game.units or game.units[tag].health < unit.health
            ):
                self._loops[tag].append(game.loop)
                self.latest = game.loop

    def intervals(self) -> list[int]:
        return [b - a for loops in self._loops.values() for a, b in itertools.pairwise(loops)]


def marine_period(game: ProbedGame) -> Measurement:
    """Four marines each shoot a neighbour."""
    intervals: list[int] = []
    for _ in range(4):
        game.begin("DefeatRoaches")
        column, hits = sorted(game.all(MARINE), key=lambda marine: marine.position.imag), _Hits()
        victims = column[1::2]
        for shooter, victim in zip(column[::2], victims, strict=False):
            game.order(fn.ATTACK_SCREEN, shooter, target=victim)
        for before in game.watch(400):
            hits.note(game, before, MARINE)
            if not any(victim.tag in game.units for victim in victims):
                break
        intervals += hits.intervals()
    return weapon_period(intervals)


def scv_period(game: ProbedGame) -> Measurement:
    """An SCV attacks its own Command Center."""
    game.begin("CollectMineralsAndGas")
    (scv, base), hits = nearest_pair(game.all(SCV), game.all(COMMAND_CENTER)), _Hits()
    game.order(fn.ATTACK_SCREEN, scv, target=base)
    for before in game.watch(800):
        hits.note(game, before, COMMAND_CENTER)
    return weapon_period(hits.intervals())


def _endure(game: ProbedGame, kind: int) -> list[int]:
    """The marines let one enemy hit them. Returns its intervals, up to a second one's arrival."""
    hits, reach = _Hits(), UNIT_TYPES[kind].range + 1
    for before in game.watch(700):
        marines, enemies = game.all(MARINE), game.enemies()
        if sum(any(enemy.gap(m) <= reach for m in marines) for enemy in enemies) > 1:
            break
        hits.note(game, before, MARINE)
        if marines and enemies and game.loop - hits.latest > _PATIENCE:
            _, enemy = nearest_pair(marines, enemies)
            for marine in marines:
                game.move(marine, enemy.position)
        else:
            game.hold_fire(marines)
    return hits.intervals()


def zergling_period(game: ProbedGame) -> Measurement:
    """This map's zerglings stand apart, so one comes alone."""
    intervals: list[int] = []
    for _ in range(_ATTEMPTS):
        game.begin("FindAndDefeatZerglings")
        intervals += _endure(game, ZERGLING)
        if len(intervals) >= 40:
            break
    return weapon_period(intervals)


def roach_period(game: ProbedGame) -> Measurement:
    """The marines first kill all the roaches but one."""
    intervals: list[int] = []
    for _ in range(_ATTEMPTS):
        game.begin("DefeatRoaches")
        for _ in game.watch(800, every=4):
            roaches = game.all(ROACH)
            if len(roaches) == 1:
                intervals += _endure(game, ROACH)
                break
            weakest = min(roaches, key=lambda roach: roach.health)
            game.order(fn.ATTACK_SCREEN, *game.all(MARINE), target=weakest)
        if len(intervals) >= 20:
            break
    return weapon_period(intervals)


def _blasts(game: ProbedGame) -> list[tuple[float, bool]]:
    """For each marine at each blast, how far its edge was from the centre, and if it was hurt."""
    game.begin("DefeatZerglingsAndBanelings")
    samples = []
    for _ in game.watch(400, every=4):
        marine, enemy = nearest_pair(game.all(MARINE), game.enemies())
        game.order(fn.MOVE_SCREEN, *game.all(MARINE), target=enemy.position)
        if marine.gap(enemy) < 2:
            break
    for before in game.watch(100):
        gone = [u for u in before.values() if u.kind == BANELING and u.tag not in game.units]
        for marine in before.values():
            if gone and marine.kind == MARINE and marine.health >= _BLAST_DAMAGE:
                left = game.units[marine.tag].health if marine.tag in game.units else 0
                distance = min(map(marine.distance, gone)) - marine.radius
                samples.append((distance, marine.health - left >= _BLAST_DAMAGE))
        if not game.all(BANELING):
            break
        game.hold_fire(game.all(MARINE))
    return samples


def splash_radius(game: ProbedGame) -> Measurement:
    """The distance that best parts the marines that blasts hurt from those that they spared."""
    samples = sorted(sample for _ in range(16) for sample in _blasts(game))
    hurt = [was_hurt for _, was_hurt in samples]
    if all(hurt) or not any(hurt):
        raise Inconclusive("the blasts did not both hurt and spare marines")
    mistakes = {
        cut: hurt[:cut].count(False) + hurt[cut:].count(True) for cut in range(1, len(hurt))
    }
    best = [cut for cut, count in mistakes.items() if count == min(mistakes.values())]
    # The margin is for a baneling's last stride, which no observation shows.
    return between(samples[best[0] - 1][0], samples[best[-1]][0], margin=0.1)
