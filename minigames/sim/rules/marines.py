"""BuildMarines: a point for each marine trained. The SCVs start out mining, and new ones too."""

import numpy as np

from minigames.compiled import helper, inlined_helper
from minigames.records import Record
from minigames.sim.economy import run_economy
from minigames.sim.queue import add_order
from minigames.sim.rules.mining_base import WESTERN_FIELDS, add_field, found_base
from minigames.sim.state import GATHER
from minigames.units import MARINE


@helper
def begin(game: Record, units: np.ndarray) -> None:
    for x, y in WESTERN_FIELDS:
        add_field(game, units, x, y)
    base = units[found_base(game, units)]
    if game.physics.base_rallied:
        rally = base.orders[0]
        rally.verb, rally.target, rally.x, rally.y = GATHER, units[0].tag, units[0].x, units[0].y
    for i in range(game.mobile_count):
        add_order(units[game.mobile[i]], GATHER, units[0].tag, 0.0, 0.0)


@inlined_helper
def after_loop(game: Record, units: np.ndarray) -> None:
    run_economy(game, units)
    game.score = game.setup.marine_reward * game.completed[MARINE]
