"""Quiets native libraries, whose start-up notices come before they read their log levels."""

import contextlib
import os
from collections.abc import Iterator


@contextlib.contextmanager
def suppress_native_logs() -> Iterator[None]:
    kept = os.dup(2)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
