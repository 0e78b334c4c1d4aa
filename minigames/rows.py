"""Base-action tables: what each value of an action's `base` means on each map."""

from typing import NamedTuple

import numpy as np

from minigames import functions as fn
from minigames.records import record

# Who carries a row out. If they are not the selection, the step selects them instead.
ANYONE, MARINE_0, MARINE_1, ARMY, WORKER, IDLE_WORKERS, BASES, ALL_BARRACKS = range(8)

# Which of the action's targets a row reads, as bits.
XY0, XY1 = 1, 2


class Row(NamedTuple):
    name: str
    who: int
    function: int
    targets: int = 0
    mode: int = fn.NOW


ROW = record(who="i4", function="i4", targets="i4", mode="i4")


def row_table(rows: tuple[Row, ...]) -> np.ndarray:
    return np.array([row[1:] for row in rows], ROW)


_NO_OP = Row("no-op", ANYONE, fn.NO_OP)

BEACON_ROWS = (Row("marine moves to xy0", ARMY, fn.MOVE_SCREEN, XY0), _NO_OP)

# A marine's two kinds of move read different targets, so each has a distribution of its own.
SHARD_ROWS = (
    Row("marine 0 moves to xy0", MARINE_0, fn.MOVE_SCREEN, XY0),
    Row("marine 1 moves to xy1", MARINE_1, fn.MOVE_SCREEN, XY1),
    _NO_OP,
    Row("marine 0 goes on to xy1", MARINE_0, fn.MOVE_SCREEN, XY1, fn.QUEUED),
    Row("marine 1 goes on to xy0", MARINE_1, fn.MOVE_SCREEN, XY0, fn.QUEUED),
)
SHARD_ROWS_SWAPPED = (1, 0, 2, 4, 3)  # The same rows, with the marines and the targets exchanged.
