"""The score's details, as score.proto defines them and three recorded observations show them.

A detail is named by its path in the message, such as "lost_minerals.army".
"""

from collections import Counter
from typing import Any

from s2clientprotocol import score_pb2

from minigames import units as u
from minigames.sim.ledger import collection_rates

_CATEGORY = {
    u.MARINE: "army",
    u.SCV: "economy",
    u.COMMAND_CENTER: "economy",
    u.DEPOT: "economy",
    u.REFINERY: "economy",
    u.BARRACKS: "technology",
}
# In minerals and gas. A baneling's includes the zergling that it was made from.
_ZERG_COSTS = {u.ZERGLING: (25, 0), u.BANELING: (50, 25), u.ROACH: (75, 25)}


def cost(kind: int, game: Any) -> tuple[int, int]:
    """In minerals and gas."""
    if kind == u.COMMAND_CENTER:
        return int(game["physics"]["command_center_cost"]), 0
    return _ZERG_COSTS.get(kind, (u.UNIT_TYPES[kind].cost, 0))


def running_totals(game: Any) -> dict[str, float]:
    """This episode's share of the details that a restart does not clear, in the real game too."""
    living, killed = game["living"].tolist(), game["killed"].tolist()
    completed, friendly_kills = game["completed"].tolist(), game["friendly_kills"].tolist()
    completed[u.COMMAND_CENTER] += bool(game["has_economy"])  # The map's own counts as well.
    killed[u.BANELING] -= int(game["self_destructed"])
    totals: dict[str, Any] = Counter()
    totals["idle_production_time"] = int(game["idle_production_loops"]) / u.LOOPS_PER_SECOND
    totals["idle_worker_time"] = int(game["idle_worker_loops"]) / u.LOOPS_PER_SECOND
    totals["spent_minerals"] = sum(game["spent"].tolist())
    totals["total_damage_dealt.life"] = float(game["damage_dealt"])
    totals["total_damage_taken.life"] = float(game["damage_taken"])
    for kind, category in _CATEGORY.items():
        walks = u.UNIT_TYPES[kind].speed > 0
        made = living[kind] + killed[kind] if walks else completed[kind]
        if made or killed[kind]:
            minerals, _ = cost(kind, game)
            totals["total_value_units" if walks else "total_value_structures"] += made * minerals
            totals[f"total_used_minerals.{category}"] += made * minerals
            totals[f"lost_minerals.{category}"] += killed[kind] * minerals
            totals[f"friendly_fire_minerals.{category}"] += friendly_kills[kind] * minerals
    for kind, (minerals, gas) in _ZERG_COSTS.items():
        if killed[kind]:
            totals["killed_value_units"] += killed[kind] * (minerals + gas)
            totals["killed_minerals.army"] += killed[kind] * minerals
            totals["killed_vespene.army"] += killed[kind] * gas
    return totals


def _present_state(game: Any) -> dict[str, float]:
    """The details that begin again with each episode. Whatever has been started counts as used."""
    existing = (game["living"] + game["training"]).tolist()
    details: dict[str, Any] = Counter()
    details["food_used.army"], details["food_used.economy"] = existing[u.MARINE], existing[u.SCV]
    for kind, category in _CATEGORY.items():
        if existing[kind]:
            details[f"used_minerals.{category}"] += existing[kind] * cost(kind, game)[0]
    return details


def write_score(match: Any, score: Any) -> None:
    game = match.sim.games[0]
    score.score_type, score.score = score_pb2.Score.Curriculum, game["score"]
    message = score.score_details
    if game["has_economy"]:
        message.collected_minerals = game["mined_minerals"]
        message.collected_vespene = game["mined_gas"]
        rates = collection_rates(match.game)
        message.collection_rate_minerals, message.collection_rate_vespene = rates
    details = match.earlier_totals.copy()
    details.update(running_totals(game) | _present_state(game))
    for path, value in details.items():
        if value:
            group, _, name = path.rpartition(".")
            setattr(getattr(message, group) if group else message, name, value)
