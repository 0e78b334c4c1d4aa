"""Fog of war: which cells the marines see now, and which they have seen."""

import math

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.units import OWN, STATS


@helper
def look_around(game: Record, units: np.ndarray) -> None:
    bottom, top = int(game.bottom), int(game.top)
    for row in range(bottom, top):
        whole_row = (1 << int(game.right)) - (1 << int(game.left))
        game.visible[row] = whole_row if game.fog_disabled else 0
        game.explored[row] |= game.visible[row]
    for i in range(game.mobile_count):
        unit = units[game.mobile[i]]
        if STATS[unit.kind].alliance != OWN:
            continue
        radius = STATS[unit.kind].sight + game.physics.extra_sight
        for row in range(max(int(unit.y - radius), bottom), min(int(unit.y + radius) + 1, top)):
            half = math.sqrt(max(radius**2 - (row + 0.5 - unit.y) ** 2, 0.0))
            first = max(int(unit.x - half + 0.5), int(game.left))
            end = min(int(unit.x + half + 0.5), int(game.right))
            game.visible[row] |= (1 << end) - (1 << min(first, end))
            game.explored[row] |= game.visible[row]
