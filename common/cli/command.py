"""Runs a command: its messages, its exit code, and the commands that it suggests."""

import logging
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from minigames.errors import UserError


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(
            record.getMessage(), file=sys.stderr
        )  # Looked up each time: the live display swaps it.


def run_command(command: Callable[[Sequence[str]], int]) -> NoReturn:
    log = logging.getLogger("sc2-a2c")
    log.addHandler(_StandardError())
    log.setLevel(logging.INFO)
    log.propagate = False
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(command(sys.argv[1:]))
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(
            f"Error: {error.strerror or error}" + (f": {error.filename}" if error.filename else "")
        )
    except KeyboardInterrupt:
        sys.exit(130)


def command_line(program: str, *arguments: object) -> str:
    """How to run "train" or "enjoy" the way that this command was run, quoted for the shell."""
    launcher = os.environ.get("SC2_A2C_LAUNCHER")
    if launcher:
        start = ["python", launcher, program]
    else:
        start = ["python", f"{program}.py"] if sys.argv[0].endswith(".py") else [f"sc2-{program}"]
    words = [*start, *map(str, arguments)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
