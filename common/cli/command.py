"""Runs a command: its messages, its exit code, and the commands that it suggests."""

import contextlib
import gc
import logging
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from common.config.user_code import describe_failure, passed_through_user_code
from minigames.errors import UserError


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since the live display swaps it. Nobody may be listening.
        with contextlib.suppress(OSError):
            print(record.getMessage(), file=sys.stderr)


def _prepare_streams() -> None:
    """A closed one is reopened on nothing, or the next file opened would take its number."""
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(spare)
    for name, number in (("stdout", 1), ("stderr", 2)):
        stream: Any = getattr(sys, name) or os.fdopen(number, "w", closefd=False)
        if stream.encoding == "ascii":  # Paths then come out as the bytes that they went in as.
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
        elif stream.errors == "strict":
            stream.reconfigure(errors="backslashreplace")
        setattr(sys, name, stream)


def _prepare_process() -> None:
    log = logging.getLogger("sc2-a2c")
    log.addHandler(_StandardError())
    log.setLevel(logging.INFO)
    log.propagate = False
    _prepare_streams()
    gc.set_threshold(100_000)  # At the usual 700, collecting takes a fifth of the start-up.


def run_command(command: Callable[[Sequence[str]], int]) -> NoReturn:
    _prepare_process()
    try:
        status = command(sys.argv[1:])
        sys.stdout.flush()
        sys.exit(status)
    except BrokenPipeError:  # As after `| head`. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(141)
    except Exception as error:
        if isinstance(error, UserError) or passed_through_user_code(error):
            sys.exit(describe_failure(error))
        if not isinstance(error, OSError):
            raise
        sys.exit(
            f"Error: {error.strerror or error}" + (f": {error.filename}" if error.filename else "")
        )
    except KeyboardInterrupt:
        sys.exit(130)


def command_line(program: str, *arguments: object) -> str:
    """How to run "train", "enjoy" or "compare" as this command was run, quoted for the shell."""
    launcher = os.environ.get("SC2_A2C_LAUNCHER")
    if launcher:
        start = ["python", launcher, program]
    else:
        script = ["-m", "a2c.compare"] if program == "compare" else [f"{program}.py"]
        start = ["python", *script] if sys.argv[0].endswith(".py") else [f"sc2-{program}"]
    words = [*start, *map(str, arguments)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
