"""Probes of supply, prices, the rally point and mining."""

import numpy as np

from minigames.sc2.check.game import ProbedGame, Unit
from minigames.sc2.check.measurement import Inconclusive, Measurement
from minigames.sim.backend import Simulator
from minigames.spec import functions as fn
from minigames.spec.maps import MAPS
from minigames.units import COMMAND_CENTER, DEPOT, FIELD, LOOPS_PER_SECOND, SCV, UNIT_TYPES

_SPREADING_LOOPS, _MINING_LOOPS = 480, 4800  # The SCVs first spread over the fields.
_SIMULATED_GAMES = 8


def _afford(game: ProbedGame, kind: int) -> None:
    game.wait_for("minerals", lambda: game.player.minerals >= UNIT_TYPES[kind].cost, 4000)


def found_depot(game: ProbedGame, site: complex) -> Unit:
    """Returns it as soon as it is begun."""
    _afford(game, DEPOT)
    builder, others = game.all(SCV)[0], len(game.all(DEPOT))
    game.order(fn.BUILD_DEPOT, builder, target=site)
    game.wait_for("a depot to be begun", lambda: len(game.all(DEPOT)) > others)
    return min(game.all(DEPOT), key=lambda depot: abs(depot.position - site))


def build_depot(game: ProbedGame, site: complex) -> Unit:
    depot = found_depot(game, site)
    game.wait_for("a depot to be finished", lambda: game.units[depot.tag].finished)
    game.step(16)  # For the supply to be counted.
    return depot


def command_center_supply(game: ProbedGame) -> Measurement:
    game.begin("BuildMarines")
    return Measurement(game.player.food_cap)


def command_center_cost(game: ProbedGame) -> Measurement:
    """As the game's data states it."""
    game.begin("BuildMarines")
    costs = {unit.unit_id: unit.mineral_cost for unit in game.controller.data_raw().units}
    return Measurement(costs[UNIT_TYPES[COMMAND_CENTER].type_id])


def depot_supply(game: ProbedGame) -> Measurement:
    game.begin("BuildMarines")
    before = game.player.food_cap
    build_depot(game, 37 + 24j)
    return Measurement(game.player.food_cap - before)


def base_rallied(game: ProbedGame) -> Measurement:
    """Whether a new SCV is still busy when a mere walk to a rally point would be over."""
    game.begin("BuildMarines")
    while game.player.food_used >= game.player.food_cap:
        build_depot(game, complex(37, 24 + 3 * len(game.all(DEPOT))))
    _afford(game, SCV)
    old = set(game.units)
    game.order(fn.TRAIN_SCV, *game.all(COMMAND_CENTER))
    game.wait_for("a new SCV", lambda: any(scv.tag not in old for scv in game.all(SCV)))
    game.step(160)
    return Measurement(any(scv.orders for scv in game.all(SCV) if scv.tag not in old))


def _intervals_between_loads(game: ProbedGame) -> list[int]:
    """At one field, early in an episode, when the SCVs arrive together and queue."""
    game.begin("BuildMarines")
    last_load: dict[int, int] = {}
    intervals = []
    for before in game.watch(1200):
        for field in game.all(FIELD):
            if field.minerals < before[field.tag].minerals:
                if field.tag in last_load:
                    intervals.append(game.loop - last_load[field.tag])
                last_load[field.tag] = game.loop
        if len(intervals) >= 5:
            break
    return intervals


def mining_loops(game: ProbedGame) -> Measurement:
    """The shortest interval. Whether a waiting SCV loses a loop depends on who moves first."""
    intervals = [loops for _ in range(6) for loops in _intervals_between_loads(game)]
    if not intervals:
        raise Inconclusive("no field gave two loads")
    return Measurement(min(intervals))


def mining_rate(game: ProbedGame) -> Measurement:
    """Minerals a game second, from the 12 SCVs left alone."""
    game.begin("BuildMarines")
    game.step(_SPREADING_LOOPS)
    before = game.player.minerals
    for _ in game.watch(_MINING_LOOPS, every=160):  # Short requests, for a slow machine.
        pass
    rate = (game.player.minerals - before) / _MINING_LOOPS * LOOPS_PER_SECOND
    return Measurement(rate, 0.03 * rate)  # It depends on how the SCVs happen to spread.


def simulated_mining_rate() -> float:
    sim = Simulator(MAPS["BuildMarines"], _SIMULATED_GAMES)
    sim.begin(np.ones(_SIMULATED_GAMES, bool), np.arange(_SIMULATED_GAMES))
    sim.engine.advance(sim.games, sim.units, _SPREADING_LOOPS)
    before = sim.games["minerals"].mean()
    sim.engine.advance(sim.games, sim.units, _MINING_LOOPS)
    return float(sim.games["minerals"].mean() - before) / _MINING_LOOPS * LOOPS_PER_SECOND
