"""Saves what users' objects remember: whatever their `state()` returns goes to their `restore`."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from minigames.errors import UserError


def _packed(instance: Any) -> bytes:
    if not hasattr(type(instance), "state"):
        return b""
    name, file = type(instance).__name__, io.BytesIO()
    if not hasattr(type(instance), "restore"):
        raise UserError(f"{name} has state(), so it needs restore(state) too.")
    try:
        np.savez(file, allow_pickle=False, **instance.state())
    except (TypeError, ValueError) as error:
        raise UserError(
            f"{name}.state() must return a dictionary of numbers and arrays ({error})."
        ) from None
    return base64.b64encode(file.getvalue())  # NumPy would strip zeros from the end of raw bytes.


def save_states(instances: Sequence[Any], games: int) -> np.ndarray:
    """Bytes [games], for one object a game. A batch's one object is saved with its first game."""
    return np.array([*map(_packed, instances), *[b""] * (games - len(instances))])


def restore_states(instances: Sequence[Any], saved: np.ndarray) -> None:
    for instance, packed in zip(instances, saved, strict=False):
        if packed and hasattr(type(instance), "restore"):
            arrays = np.load(io.BytesIO(base64.b64decode(packed)))
            instance.restore({n: a.item() if a.ndim == 0 else a for n, a in arrays.items()})
