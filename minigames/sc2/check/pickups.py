"""Probes of how near a marine must come to a shard or a beacon."""

from minigames.sc2.check.game import ProbedGame, nearest_pair
from minigames.sc2.check.measurement import Inconclusive, Measurement, between
from minigames.units import BEACON, MARINE, SHARD

_REST = 24  # Loops: enough for a shard to look round, and then to vanish.
_PICK_UPS = 70  # One in 8 has no wait for a scan, so it is all but sure that one here has none.


def shard_reach(game: ProbedGame) -> Measurement:
    """Bisects the distance at which a marine that stands still is given a shard."""
    game.begin("CollectMineralShards")
    game.step(_REST)
    marine, shard = nearest_pair(game.all(MARINE), game.all(SHARD))
    taken_at, left_at = 0.0, marine.distance(shard)
    for _ in range(10):
        marine, shard = nearest_pair(game.all(MARINE), game.all(SHARD))
        share = (taken_at + left_at) / 2 / marine.distance(shard)
        game.walk({marine: shard.position + share * (marine.position - shard.position)})
        game.step(_REST)
        distance = game.units[marine.tag].distance(shard)
        if shard.tag in game.units:
            left_at = min(left_at, distance)
        else:
            taken_at = max(taken_at, distance)
    if not taken_at:
        raise Inconclusive("no shard was picked up")
    return between(taken_at, left_at, margin=0.005)


def shard_delay(game: ProbedGame) -> Measurement:
    """The fewest loops between a walking marine's coming in reach and the shard's vanishing."""
    reach = shard_reach(game)
    game.begin("CollectMineralShards")
    reached: dict[int, int] = {}
    delays: list[int] = []
    for before in game.watch(1800):
        for marine in game.all(MARINE):
            for unit in before.values():
                if unit.kind == SHARD and marine.distance(unit) <= reach.value + reach.error:
                    reached.setdefault(unit.tag, game.loop)
        delays += [game.loop - reached.pop(tag) for tag in list(reached) if tag not in game.units]
        if len(delays) >= _PICK_UPS:
            break
        if game.loop % 8 == 0 and (shards := game.all(SHARD)):
            for marine in game.all(MARINE):
                game.move(marine, min(shards, key=marine.distance).position)
    if len(delays) < _PICK_UPS // 2:
        raise Inconclusive("too few shards were picked up")
    return Measurement(min(delays))


def beacon_reach(game: ProbedGame) -> Measurement:
    """Each hit falls between two loops, and so between two distances."""
    game.begin("MoveToBeacon")
    missed_at, hit_at = [], []
    for _ in range(8):
        marine, beacon = nearest_pair(game.all(MARINE), game.all(BEACON))
        score = game.observation.score.score
        game.move(marine, beacon.position)
        for before in game.watch(800):
            if game.observation.score.score > score:
                missed_at.append(before[marine.tag].distance(beacon))
                hit_at.append(game.units[marine.tag].distance(beacon))
                break
        else:
            break
        game.step(2)  # For the beacon to show in its new place.
    if not hit_at:
        raise Inconclusive("the beacon gave no point")
    return between(max(hit_at), min(missed_at), margin=0.005)
