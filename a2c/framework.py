"""Sets TensorFlow and Keras up and imports them. Other modules take them from here."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from a2c import xla_cache
from a2c.tensorflow_internals import call_flat
from common.cli.log_suppression import suppress_native_logs
from common.storage import CannotWrite

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["KERAS_BACKEND"] = "tensorflow"
xla_cache.enable()
with suppress_native_logs():
    import keras
    import tensorflow as tf

tf.get_logger().setLevel("ERROR")

Tensors = dict[str, tf.Tensor]

__all__ = ["Tensors", "compile_for", "keras", "tf"]


def compile_for(
    function: Callable[..., Any], specs: Sequence[Any], xla: bool
) -> Callable[..., Any]:
    """Compiles a function for fixed shapes. The result takes and returns NumPy arrays."""

    def trace() -> Any:
        return tf.function(function, jit_compile=xla, autograph=False).get_concrete_function(*specs)

    traced, compiled = trace(), False
    layout = traced.structured_outputs

    def first_call(tensors: list[tf.Tensor]) -> Any:
        """XLA fails on a damaged file in its cache, and on a full disk."""
        nonlocal traced
        try:
            return call_flat(traced, tensors)
        except tf.errors.OpError:
            xla_cache.prune(0)
            traced = trace()
        try:
            return call_flat(traced, tensors)
        except tf.errors.OpError as error:
            if xla_cache.folder().name not in error.message:
                raise
            raise CannotWrite(f"Cannot write in {xla_cache.folder()}. Is its disk full?") from error

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        tensors = [tf.constant(part) for part in tf.nest.flatten(arguments)]
        outputs = call_flat(traced, tensors) if compiled else first_call(tensors)
        compiled = True
        return tf.nest.pack_sequence_as(layout, list(map(np.asarray, tf.nest.flatten(outputs))))

    return call
