"""Questions that several scripts ask of a unit list. Lengths are pixels."""

import numpy as np

from minigames.compiled import helper
from minigames.records import Record
from minigames.spec.geometry import length, target_at
from minigames.units import MARINE


@helper
def count(units: np.ndarray, kind: int) -> int:
    total = 0
    for unit in units:
        total += unit.kind == kind
    return total


@helper
def centre(units: np.ndarray, kind: int) -> tuple[float, float]:
    x = y = total = 0.0
    for unit in units:
        if unit.kind == kind:
            x, y, total = x + unit.x + 0.5, y + unit.y + 0.5, total + 1
    return x / max(total, 1), y / max(total, 1)


@helper
def apart(unit: Record, x: float, y: float) -> float:
    return length(unit.x + 0.5 - x, unit.y + 0.5 - y)


@helper
def nearest(units: np.ndarray, kind: int, x: float, y: float) -> int:
    """An index, or -1."""
    found = -1
    for i in range(len(units)):
        if units[i].kind == kind and (
            found < 0 or apart(units[i], x, y) < apart(units[found], x, y)
        ):
            found = i
    return found


@helper
def on(unit: Record) -> int:
    return target_at(unit.x, unit.y)


@helper
def has_no_marine(units: np.ndarray, target: int) -> bool:
    """An order on a pixel that a marine shares may be to attack or follow that marine."""
    safe = True
    for unit in units:
        safe &= unit.kind != MARINE or on(unit) != target
    return safe
