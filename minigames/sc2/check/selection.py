"""Probes of what a click selects."""

from minigames.sc2.check.economy import build_depot, found_depot
from minigames.sc2.check.game import ProbedGame
from minigames.sc2.check.measurement import Inconclusive, Measurement
from minigames.spec import functions as fn
from minigames.units import MARINE

_SELECTION_LOOPS = 4


def missed_click_keeps_selection(game: ProbedGame) -> Measurement:
    game.begin("MoveToBeacon")
    (marine,) = game.all(MARINE)
    game.walk({marine: 25.25 + 28.25j})  # The centre of a pixel.
    game.click(game.units[marine.tag].position)
    game.step(_SELECTION_LOOPS)
    if not game.units[marine.tag].selected:
        raise Inconclusive("a click on the marine did not select it")
    game.click(33 + 28j)  # The map keeps its beacon away from the centre.
    game.step(_SELECTION_LOOPS)
    return Measurement(game.units[marine.tag].selected)


def select_type_takes_unfinished(game: ProbedGame) -> Measurement:
    game.begin("BuildMarines")
    finished = build_depot(game, 37 + 24j)
    unfinished = found_depot(game, 41 + 32j)  # This also takes the builder out of the click's way.
    game.click(finished.position, fn.POINT_TYPE)
    game.step(_SELECTION_LOOPS)
    if not game.units[finished.tag].selected:
        raise Inconclusive("a click on a depot did not select it")
    return Measurement(game.units[unfinished.tag].selected)
