"""Process-wide tuning. Only training applies it, so importing a2c changes nothing."""

import contextlib
import ctypes
import platform

import psutil

from a2c.framework import tf
from a2c.networks.base import Network
from common.config.defaults import POLICIES
from common.config.extensions import class_of, load_class
from common.config.settings import Settings

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3


def usable_cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()


def tune_process(settings: Settings, cores: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        # By default each update's buffers go back to the system and are faulted in again, which
        # nearly halves FullyConv's speed.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 2**25)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**28)
        libc.mallopt(_M_TOP_PAD, 2**26)
    # XLA hands most of a call to this pool, so every worker would wait for a lone thread in it.
    # Other graphs use it only to split an op, which pays only if the workers leave cores free.
    kind = class_of(load_class(settings.policy, "policy", POLICIES, Network))
    pool = cores if kind.use_xla else max(cores // settings.threads, 1)
    with contextlib.suppress(RuntimeError):  # Too late, if this process has used TensorFlow.
        tf.config.threading.set_intra_op_parallelism_threads(pool)
