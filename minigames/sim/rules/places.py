"""Exact starting places, which a variation may give on any map."""

import numpy as np

from minigames.compiled import compiled
from minigames.sim.vision import look_around
from minigames.spec.maps import Map
from minigames.spec.setups import KIND_COUNTED, PLACES


@compiled
def _look_afresh(games: np.ndarray, units: np.ndarray, which: np.ndarray) -> None:
    for g in range(len(games)):
        if which[g]:
            games[g].explored[:] = 0
            look_around(games[g], units[g])


def put_in_places(spec: Map, games: np.ndarray, units: np.ndarray, which: np.ndarray) -> None:
    """Moves the units that the map's rules have just spawned in the games marked in `which` [B]."""
    given = [name for name in PLACES if name in spec.variation]
    for name in given:
        chosen = which[:, None] & (units["kind"] == KIND_COUNTED[PLACES[name]])
        units["x"][chosen], units["y"][chosen] = np.tile(spec.variation[name], (which.sum(), 1)).T
    if spec.fog and "marine_places" in given:
        _look_afresh(games, units, which)
