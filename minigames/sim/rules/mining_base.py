"""What CollectMineralsAndGas and BuildMarines share: a base, its western fields and its SCVs."""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.sim.economy import count_supply
from minigames.sim.ground import block_footprints
from minigames.sim.state import spawn
from minigames.spec import rng
from minigames.units import COMMAND_CENTER, FIELD, SCV

WESTERN_FIELDS = (
    (23.0, 26.5),
    (25.0, 32.5),
    (24.0, 31.5),
    (24.0, 29.5),
    (23.0, 28.5),
    (24.0, 25.5),
    (24.0, 23.5),
    (25.0, 22.5),
)
_FIELD_STOCK = 1500
_ASKED_X, _ASKED_Y = 29.825, 28.008  # Where the map asks for the base, and places the SCVs from.


@helper
def add_field(game: Record, units: np.ndarray, x: float, y: float) -> None:
    units[spawn(game, units, FIELD, x, y)].stock = _FIELD_STOCK


@helper
def found_base(game: Record, units: np.ndarray) -> int:
    """Call it after the resources are in place. Returns the Command Center's slot."""
    base = spawn(game, units, COMMAND_CENTER, 30.5, 27.5)
    side = 1 if rng.random(game) < 0.5 else -1
    for place in range(game.setup.scvs):
        across, down = 3.5 + place % 2 + place // 12 / 3, place % 12 // 2
        spawn(game, units, SCV, _ASKED_X + side * across, _ASKED_Y + 2.5 - down)
    game.has_economy, game.minerals = True, game.setup.minerals
    block_footprints(game, units)
    count_supply(game, units)
    return base
