"""Ctrl-C, SIGTERM and a closed terminal as a request to save and stop."""

import _thread
import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from types import FrameType

_IDLE_SECONDS = 2.5  # With no work done for this long, the trainer is waiting on a hung game.
_SAVING_SECONDS = 2.0
_REPEAT_SECONDS = 1.0  # A launcher may pass on a signal that has already arrived.
_INTERRUPTED = "Stopped in mid-update. --resume goes on from the last checkpoint."


def on_stop_signals(handle: Callable[[int, FrameType | None], None]) -> None:
    """A closed terminal counts too, unless the command was started with `nohup`."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and not (name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN):
            signal.signal(number, handle)


class StopSignals:
    """A signal lets the update in hand finish, so that a resumed run is the unbroken one.

    A second signal, or an update that hangs, interrupts it instead, and the trainer then saves its
    weights. While there is nothing `unsaved`, as during a long compilation, a signal exits at once.
    """

    def __init__(self) -> None:
        self.unsaved = False
        self.received: int | None = None
        self._received_at = 0.0
        self._interrupted = False
        on_stop_signals(self._handle)

    @property
    def exit_code(self) -> int:
        return 128 + self.received if self.received else 0

    @contextlib.contextmanager
    def guarding(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            self._exit(_INTERRUPTED)
        finally:
            self.unsaved = False

    def _handle(self, number: int, _: FrameType | None) -> None:
        first, self.received = self.received is None, self.received or number
        if not self.unsaved:
            self._exit("Stopped.")
        if first:
            self._received_at = time.monotonic()
            threading.Thread(target=self._watch, daemon=True).start()
        elif time.monotonic() - self._received_at > _REPEAT_SECONDS and not self._interrupted:
            self._interrupted = True
            # Workers that are still busy would hold the exit up.
            deadline = threading.Timer(_SAVING_SECONDS, self._exit, [_INTERRUPTED])
            deadline.daemon = True
            deadline.start()
            raise KeyboardInterrupt

    def _watch(self) -> None:
        said = False
        while True:
            before = time.process_time()
            time.sleep(_IDLE_SECONDS)
            if time.process_time() - before < 0.02 * _IDLE_SECONDS:
                break
            if not said:
                _say("Saving when this update ends. Ctrl-C again to save and stop without it.")
                said = True
        if hasattr(signal, "pthread_kill"):  # Unlike interrupt_main, it wakes a waiting thread.
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        else:
            _thread.interrupt_main()

    def _exit(self, message: str) -> None:
        """An exception could surface inside a compiler. Game workers notice, and end themselves."""
        _say(message)
        os._exit(self.exit_code)


def _say(message: str) -> None:
    show_cursor = "\x1b[?25h" if os.isatty(2) else ""
    with contextlib.suppress(OSError):
        os.write(2, f"{show_cursor}\n{message}\n".encode())
