"""Sets TensorFlow and Keras up and imports them. Other modules take them from here."""

import contextlib
import os

from common.cli.log_suppression import suppress_native_logs

XLA_FOLDER = "ram://xla"  # See a2c/xla_cache.py.

os.environ.setdefault("TF_XLA_FLAGS", f"--tf_xla_persistent_cache_directory={XLA_FOLDER}")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["KERAS_BACKEND"] = "tensorflow"
with suppress_native_logs():
    import tensorflow as tf

    # These networks are too small to gain from a GPU, and TensorFlow would take all of its memory.
    # If the user's program has started on a GPU already, `CPU` keeps our networks off it.
    with contextlib.suppress(RuntimeError):
        tf.config.set_visible_devices([], "GPU")
    import keras

tf.get_logger().setLevel("ERROR")

CPU = "/CPU:0"
Tensors = dict[str, tf.Tensor]

__all__ = ["CPU", "XLA_FOLDER", "Tensors", "keras", "tf"]
