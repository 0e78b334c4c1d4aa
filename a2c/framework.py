"""Imports TensorFlow and Keras without their start-up chatter. Other modules take them from here."""

import os
from collections.abc import Callable, Sequence
from typing import Any

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
os.environ["KERAS_BACKEND"] = "tensorflow"

import keras
import numpy as np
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
        # The public call would match its arguments to the signature anew each time, which takes
        # longer than a small network's step.
        flat = [tf.constant(part) for part in tf.nest.flatten(arguments)]
        outputs = traced._call_flat(flat, traced.captured_inputs)
        return tf.nest.pack_sequence_as(
            layout, [np.asarray(part) for part in tf.nest.flatten(outputs)]
        )

    return call
