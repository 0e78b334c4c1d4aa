"""Sets TensorFlow and Keras up and imports them. Other modules take them from here."""

import gc
import os

from a2c import xla_cache
from common.cli.log_suppression import suppress_native_logs

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["KERAS_BACKEND"] = "tensorflow"
xla_cache.enable()
_collecting = gc.isenabled()
gc.disable()  # The import makes a million objects, and each collection would walk them all.
with suppress_native_logs():
    import keras
    import tensorflow as tf
if _collecting:
    gc.enable()

tf.get_logger().setLevel("ERROR")

Tensors = dict[str, tf.Tensor]

__all__ = ["Tensors", "keras", "tf"]
