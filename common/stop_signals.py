"""Ctrl-C and SIGTERM as a request to save and stop."""

import os
import signal
import sys
from types import FrameType


class StopSignals:
    """While there is nothing `unsaved`, as during a long compilation, a signal exits at once."""

    def __init__(self) -> None:
        self.unsaved = False
        self.received: int | None = None
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._handle)

    @property
    def exit_code(self) -> int:
        return 128 + self.received if self.received else 0

    def _handle(self, number: int, _: FrameType | None) -> None:
        self.received = number
        if not self.unsaved:
            # An exception could surface inside a compiler. Game workers notice and end themselves.
            os.write(sys.__stderr__.fileno() if sys.__stderr__ else 2, b"\nStopped.\n")
            os._exit(self.exit_code)
