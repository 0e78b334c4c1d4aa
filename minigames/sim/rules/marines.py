"""BuildMarines: a point for each marine trained. The SCVs start out mining."""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim.economy import run_economy
from minigames.sim.queue import add_order
from minigames.sim.rules.mining_base import WESTERN_FIELDS, add_field, found_base
from minigames.sim.state import GATHER


@helper
def begin(game: Record, units: np.ndarray) -> None:
    for x, y in WESTERN_FIELDS:
        add_field(game, units, x, y)
    found_base(game, units)
    for i in range(game.mobile_count):
        add_order(units[game.mobile[i]], GATHER, units[0].tag, 0.0, 0.0)


@helper
def after_loop(game: Record, units: np.ndarray) -> None:
    run_economy(game, units)
    game.score = game.trained_marines
