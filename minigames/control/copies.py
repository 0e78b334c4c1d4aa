"""Copies of observations, in memory that earlier ones no longer need."""

import collections
import weakref

import numpy as np

from minigames.records import Arrays

_LARGE_BYTES, _SPARES = 2**17, 2


class Copier:
    """The allocator gives large blocks back to the system, which has to fault them in again.

    That costs more than drawing the layers. A block is used again only once nothing refers to it.
    """

    def __init__(self) -> None:
        self._spare: dict[str, collections.deque[bytearray]] = {}

    def __call__(self, parts: Arrays) -> Arrays:
        """Leaves out those that are empty. Each name has to keep its size."""
        return {
            name: part.copy() if part.nbytes < _LARGE_BYTES else self._copy(name, part)
            for name, part in parts.items()
            if part.size
        }

    def _copy(self, name: str, part: np.ndarray) -> np.ndarray:
        spare = self._spare.setdefault(name, collections.deque(maxlen=_SPARES))
        block = spare.pop() if spare else bytearray(part.nbytes)
        copy = np.ndarray(part.shape, part.dtype, block)  # Its views keep it alive.
        weakref.finalize(copy, spare.append, block)
        copy[...] = part
        return copy
