"""Every use of TensorFlow's private parts. tests/a2c/test_internals.py fails when they move.

TensorFlow has no public way to call a stored graph without importing it op by op, which takes
nearly as long as tracing it. Its public call also matches the arguments to the signature anew each
time, which takes longer than a small network's step.
"""

from collections.abc import Sequence
from typing import Any

import a2c.framework  # noqa: F401  # Sets TensorFlow up first.

# isort: split
from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.python.eager import context, execute
from tensorflow.python.framework.ops import EagerTensor


def _context() -> Any:
    context.ensure_initialized()
    return context.context()


def to_tensor(array: Any) -> Any:
    """tf.constant would also run an op, to copy it to the device that it is already on."""
    return EagerTensor(array, "", None)


def parse_function(data: bytes) -> Any:
    return FunctionDef.FromString(data)


def calls_other_functions(traced: Any) -> bool:
    """As a loop does."""
    return bool(traced.graph._functions)


def register(definition: Any) -> None:
    """Makes a FunctionDef callable by its name, unless it already is."""
    if not _context().has_function(definition.signature.name):
        _context().add_function_def(definition)


def call(name: str, tensors: Sequence[Any], outputs: int) -> list[Any]:
    return execute.quick_execute(name, outputs, tensors, None, context.context())
