"""Paying, earning and damage, with the running totals that the game's score details report."""

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim.state import INCOME_BINS
from minigames.sim.stats import cost_of
from minigames.units import LOOPS_PER_SECOND, OWN, STATS

_LOOPS_PER_MINUTE = 1344  # In real time, which is how the game quotes its rates.


@helper
def pay(game: Record, kind: int) -> None:
    game.minerals -= cost_of(game, kind)
    game.spent[kind] += cost_of(game, kind)


@helper
def refund(game: Record, kind: int) -> None:
    game.minerals += cost_of(game, kind)
    game.spent[kind] -= cost_of(game, kind)


@helper
def _income_bin(game: Record) -> int:
    return (game.loop - 1) // LOOPS_PER_SECOND % INCOME_BINS


@helper
def age_income(game: Record) -> None:
    """Call it each loop, before any delivery."""
    if game.loop % LOOPS_PER_SECOND == 1:
        game.recent_minerals[_income_bin(game)] = game.recent_gas[_income_bin(game)] = 0


@helper
def earn(game: Record, amount: int, gas: bool) -> None:
    if gas:
        game.gas += amount
        game.mined_gas += amount
        game.recent_gas[_income_bin(game)] += amount
    else:
        game.minerals += amount
        game.mined_minerals += amount
        game.recent_minerals[_income_bin(game)] += amount


@helper
def collection_rates(game: Record) -> tuple[float, float]:
    """Minerals and gas a minute. Recorded rates are multiples of 28: loads of 5 in 240 loops."""
    scale = _LOOPS_PER_MINUTE / (INCOME_BINS * LOOPS_PER_SECOND)
    minerals = gas = 0
    for i in range(INCOME_BINS):
        minerals += game.recent_minerals[i]
        gas += game.recent_gas[i]
    return minerals * scale, gas * scale


@helper
def wound(game: Record, unit: Record, damage: float, by_player: bool) -> None:
    """Takes health, less armour. The totals leave out overkill."""
    damage -= STATS[unit.kind].armour
    lost = min(damage, max(unit.health, 0.0))
    if STATS[unit.kind].alliance == OWN:
        game.damage_taken += lost
        game.friendly_kills[unit.kind] += by_player and 0 < unit.health <= damage
    elif by_player:
        game.damage_dealt += lost
    unit.health -= damage
    game.wounded = True
