"""CollectMineralsAndGas: a point for each mineral and each unit of gas delivered."""

import numpy as np

from minigames.compiled import helper, inlined_helper
from minigames.records import Record
from minigames.sim.economy import run_economy
from minigames.sim.rules.mining_base import WESTERN_FIELDS, add_field, found_base
from minigames.sim.state import spawn
from minigames.units import GEYSER

_GEYSER_STOCK = 2000


@helper
def begin(game: Record, units: np.ndarray) -> None:
    game.workers_obey = True
    for x, y in WESTERN_FIELDS:
        add_field(game, units, x, y)
        add_field(game, units, 66 - x, y)
    for x, y in ((26.5, 20.5), (26.5, 34.5), (39.5, 20.5), (39.5, 34.5)):
        units[spawn(game, units, GEYSER, x, y)].stock = _GEYSER_STOCK
    found_base(game, units)


@inlined_helper
def after_loop(game: Record, units: np.ndarray) -> None:
    run_economy(game, units)
    setup = game.setup
    game.score = setup.mineral_reward * game.mined_minerals + setup.gas_reward * game.mined_gas
