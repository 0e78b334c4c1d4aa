"""Sets TensorFlow and Keras up and imports them. Other modules take them from here."""

import ctypes
import os
import platform
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from common.cli.log_suppression import suppress_native_logs

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3


if platform.libc_ver()[0] == "glibc":
    # By default each update's buffers go back to the system and are faulted in again, which
    # nearly halves FullyConv's speed.
    _libc = ctypes.CDLL(None)
    _libc.mallopt(_M_MMAP_THRESHOLD, 2**25)
    _libc.mallopt(_M_TRIM_THRESHOLD, 2**28)
    _libc.mallopt(_M_TOP_PAD, 2**26)

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["KERAS_BACKEND"] = "tensorflow"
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
    layout, captured = traced.structured_outputs, traced.captured_inputs

    def call(*arguments: Any) -> Any:
        # The public call would match its arguments to the signature anew each time, which takes
        # longer than a small network's step.
        flat = [tf.constant(part) for part in tf.nest.flatten(arguments)]
        outputs = tf.nest.flatten(traced._call_flat(flat, captured))
        return tf.nest.pack_sequence_as(layout, [np.asarray(part) for part in outputs])

    return call
