"""Sets TensorFlow and Keras up and imports them. Other modules take them from here."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from a2c import xla_cache
from a2c.tensorflow_internals import call_flat
from common.cli.log_suppression import suppress_native_logs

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
    traced = tf.function(function, jit_compile=xla, autograph=False).get_concrete_function(*specs)
    layout = traced.structured_outputs

    def call(*arguments: Any) -> Any:
        flat = [tf.constant(part) for part in tf.nest.flatten(arguments)]
        outputs = tf.nest.flatten(call_flat(traced, flat))
        return tf.nest.pack_sequence_as(layout, [np.asarray(part) for part in outputs])

    return call
