"""Sets TensorFlow and Keras up and imports them. Other modules take them from here."""

import gc
import importlib.util
import os
import sys

from a2c import xla_cache
from common.cli.log_suppression import suppress_native_logs


def _import_on_first_use(name: str) -> None:
    spec = importlib.util.find_spec(name)
    if name not in sys.modules and spec and spec.loader:
        spec.loader = importlib.util.LazyLoader(spec.loader)
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        package, _, child = name.rpartition(".")
        setattr(sys.modules[package], child, module)


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["KERAS_BACKEND"] = "tensorflow"
xla_cache.enable()
_import_on_first_use("scipy.signal")  # Keras wants it for audio, and it takes half a second.
_collecting = gc.isenabled()
gc.disable()  # The import makes a million objects, and each collection would walk them all.
with suppress_native_logs():
    import keras
    import tensorflow as tf
gc.freeze()  # They last as long as the process, so later collections can skip them too.
if _collecting:
    gc.enable()

tf.get_logger().setLevel("ERROR")

Tensors = dict[str, tf.Tensor]

__all__ = ["Tensors", "keras", "tf"]
