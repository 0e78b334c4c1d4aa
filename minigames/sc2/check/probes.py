"""Runs every probe, whichever of them fail, and turns the results into the simulator's numbers."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from minigames.errors import UserError
from minigames.sc2.check import economy, movement, pickups, selection, targeting, weapons
from minigames.sc2.check.game import ProbedGame
from minigames.sc2.check.measurement import Inconclusive, Measurement
from minigames.sc2.client.installation import find_game, prepare_game
from minigames.sc2.client.launch import GAME_ERRORS, launched, one_line
from minigames.spec.maps import MAPS
from minigames.spec.physics import RANGES, RETIRED, Physics, load_physics

Probe = Callable[[ProbedGame], Measurement]

# Each is named for the number that it measures. Those on one map are together, to load it once.
PROBES: tuple[Probe, ...] = (
    pickups.shard_reach,
    pickups.shard_delay,
    movement.formation_limit,
    pickups.beacon_reach,
    movement.marine_speed,
    selection.missed_click_keeps_selection,
    economy.command_center_supply,
    economy.command_center_cost,
    economy.depot_supply,
    economy.base_rallied,
    economy.mining_loops,
    economy.mining_rate,
    selection.select_type_takes_unfinished,
    movement.scv_speed,
    weapons.scv_period,
    weapons.marine_period,
    weapons.roach_period,
    movement.roach_speed,
    targeting.target_slack,
    movement.zergling_speed,
    movement.baneling_speed,
    targeting.enemy_scan_range,
    weapons.splash_radius,
    weapons.zergling_period,
)

_SECONDS_IN_ALL, _SECONDS_A_PROBE = 460, 180


class Result(NamedTuple):
    name: str
    simulated: float
    measured: Measurement | None = None
    failure: str | None = None

    @property
    def differs(self) -> bool:
        return self.measured is not None and not self.measured.agrees_with(self.simulated)

    @property
    def is_saved(self) -> bool:
        """A physics file cannot change the numbers that the simulator has fixed."""
        return self.differs and self.name in RANGES


def _simulated(name: str) -> float:
    """The mining rate is no number of the simulator's, but an outcome of several."""
    if name == "mining_rate":
        return economy.simulated_mining_rate()
    return (RETIRED | Physics()._asdict())[name]


def _checked(name: str, measured: Measurement) -> Measurement:
    value = round(float(measured.value), 4)
    if name in RANGES and not RANGES[name].low <= value <= RANGES[name].high:
        raise Inconclusive(f"it measured {value:g}, which the simulator cannot take")
    return measured._replace(value=value, error=round(measured.error, 4))


class Check:
    """One launch of the game at SC2PATH, and another whenever a probe sees it crash."""

    def __init__(self, seed: int = 0) -> None:
        self._config, self._seed = find_game(), seed
        for name in MAPS:
            prepare_game(name)
        self._running = contextlib.ExitStack()
        self._game: Any = None
        self.version = ""  # The game's, once it is launched.

    def run(self, probes: Sequence[Probe] = PROBES) -> Iterator[Result]:
        deadline = time.monotonic() + _SECONDS_IN_ALL
        with self._running:
            for probe in probes:
                result = Result(probe.__name__, _simulated(probe.__name__))
                try:
                    measured = _checked(result.name, self._measure(probe, deadline))
                    yield result._replace(measured=measured)
                except Inconclusive as failure:
                    yield result._replace(failure=str(failure))
        self._game = None

    def _measure(self, probe: Probe, deadline: float) -> Measurement:
        if time.monotonic() > deadline:
            raise Inconclusive("no time was left for it")
        try:
            self._game = self._game or self._launch()
            self._game.deadline = min(deadline, time.monotonic() + _SECONDS_A_PROBE)
            return probe(self._game)
        except (*GAME_ERRORS, OSError) as error:
            self._running.close()
            self._game = None
            raise Inconclusive(f"the game failed: {one_line(error)}") from error
        except (LookupError, ValueError, ArithmeticError) as error:  # Such as a unit's being gone.
            raise Inconclusive(f"the game took an unforeseen turn ({error!r})") from error

    def _launch(self) -> ProbedGame:
        try:
            controller = self._running.enter_context(launched(self._config))
            self.version = controller.ping().game_version
        except Exception as error:  # pysc2 lets the errors of sockets and proxies through.
            if self.version:
                raise Inconclusive(f"the game did not start again: {one_line(error)}") from error
            raise UserError(f"The game does not start: {one_line(error)}.") from error
        return ProbedGame(controller, self._config, self._seed)


def physics_of(results: Sequence[Result]) -> Physics:
    """A number changes only if it was measured, and found to differ by more than the error."""
    return load_physics({r.name: r.measured.value for r in results if r.measured and r.is_saved})
