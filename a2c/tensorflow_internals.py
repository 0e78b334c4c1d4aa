"""Compiled functions, and with them every use of TensorFlow's private parts.

The public call matches the arguments to the signature anew each time, which is slow beside a small
network's step. It also numbers each function, so XLA would not know one that it has compiled.
"""

import contextlib
import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from a2c import xla_cache
from a2c.framework import CPU, tf

# isort: split
from tensorflow.python.eager import context, execute
from tensorflow.python.framework.ops import EagerTensor


def _leaves(nest: Any) -> list[Any]:
    """Does what tf.nest.flatten does, several times as fast."""
    if isinstance(nest, dict):
        nest = [nest[key] for key in sorted(nest)]
    if isinstance(nest, list | tuple):
        return [leaf for part in nest for leaf in _leaves(part)]
    return [nest]


def _filled(layout: Any, leaves: Iterator[np.ndarray]) -> Any:
    if isinstance(layout, dict):
        return {key: _filled(layout[key], leaves) for key in sorted(layout)}
    return [_filled(part, leaves) for part in layout] if isinstance(layout, list) else next(leaves)


class Compiled:
    """A function traced for the shapes in `specs`. It takes and returns NumPy arrays.

    The function may return lists and dictionaries of tensors.
    """

    def __init__(self, function: Callable[..., Any], specs: Sequence[Any], xla: bool) -> None:
        with tf.device(CPU):
            traced = tf.function(function, jit_compile=xla, autograph=False)
            self._traced = traced.get_concrete_function(*specs)
        self._captured, self._outputs = self._traced.captured_inputs, len(self._traced.outputs)
        definition = type(self._traced.function_def)()
        definition.CopyFrom(self._traced.function_def)
        definition.signature.name = ""
        digest = hashlib.sha256(definition.SerializeToString(deterministic=True)).hexdigest()
        definition.signature.name = self._name = f"graph_{digest[:32]}"
        context.ensure_initialized()
        if not context.context().has_function(self._name):
            context.context().add_function_def(definition)
        self._is_uncompiled = xla

    def __call__(self, *arguments: Any) -> Any:
        tensors = [EagerTensor(leaf, "", None) for leaf in _leaves(arguments)] + self._captured
        compiling = xla_cache.compiling if self._is_uncompiled else contextlib.nullcontext
        with compiling(self._name), tf.device(CPU):
            outputs = execute.quick_execute(
                self._name, self._outputs, tensors, None, context.context()
            )
        self._is_uncompiled = False
        return _filled(self._traced.structured_outputs, map(np.asarray, outputs))
