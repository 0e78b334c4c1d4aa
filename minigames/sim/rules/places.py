"""Exact starting places, which a variation may give on any map."""

import numpy as np

from minigames.sim.vision import look_around
from minigames.spec.maps import Map
from minigames.spec.setups import KIND_COUNTED, PLACES


def put_in_places(spec: Map, games: np.ndarray, units: np.ndarray, which: np.ndarray) -> None:
    """Moves the units that the map's rules have just spawned in the games marked in `which` [B]."""
    given = [name for name in PLACES if name in spec.variation]
    for name in given:
        chosen = which[:, None] & (units["kind"] == KIND_COUNTED[PLACES[name]])
        units["x"][chosen], units["y"][chosen] = np.tile(spec.variation[name], (which.sum(), 1)).T
    if spec.fog and "marine_places" in given:
        games["explored"][which] = 0
        for g in np.flatnonzero(which):
            look_around(games.view(np.recarray)[g], units[g].view(np.recarray))
