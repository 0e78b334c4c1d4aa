"""Every use of TensorFlow's private parts. tests/test_internals.py fails when they move."""

from collections.abc import Sequence
from typing import Any


def call_flat(function: Any, tensors: Sequence[Any]) -> Any:
    """Calls a concrete function on its flattened arguments.

    The public call matches them to the signature anew each time, which takes longer than a small
    network's step.
    """
    return function._call_flat(tensors, function.captured_inputs)
