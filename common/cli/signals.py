"""Ctrl-C and SIGTERM as a request to save and stop."""

import os
import signal
import threading
from types import FrameType

_PATIENCE_SECONDS = 4.5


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
            self._exit("Stopped.")
        # The save waits for the step in hand, which a hung game may never finish.
        deadline = threading.Timer(
            _PATIENCE_SECONDS, self._exit, ["Stopped. The last whole checkpoint is kept."]
        )
        deadline.daemon = True
        deadline.start()

    def _exit(self, message: str) -> None:
        """An exception could surface inside a compiler. Game workers notice, and end themselves."""
        show_cursor = "\x1b[?25h" if os.isatty(2) else ""
        os.write(2, f"{show_cursor}\n{message}\n".encode())
        os._exit(self.exit_code)
