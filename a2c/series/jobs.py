"""Runs several copies of a command at once, each on its share of this machine's cores."""

import concurrent.futures
import contextlib
import logging
import os
import signal
import subprocess
from collections.abc import Sequence
from typing import Any, NamedTuple

import psutil

from common.cli.signals import on_stop_signals

log = logging.getLogger("sc2-a2c")


class Job(NamedTuple):
    exit_code: int
    output: bytes


def _share_cores(processes: Sequence[psutil.Popen]) -> None:
    """A trainer sizes its thread pools by the cores that it may use. macOS has no such limit."""
    cores = psutil.Process().cpu_affinity() if hasattr(psutil.Process, "cpu_affinity") else []
    if len(processes) <= len(cores):
        for number, process in enumerate(processes):
            with contextlib.suppress(psutil.Error):
                process.cpu_affinity(cores[number :: len(processes)])


def _relay_messages(number: int, process: psutil.Popen) -> None:
    for line in process.stderr:
        if text := line.decode(errors="replace").rstrip():
            log.info("[job %s] %s", number, text)


def run_jobs(command: Sequence[str], count: int) -> list[Job]:
    """Waits for them all. A signal to stop is passed on, so that each saves its run."""
    pipes: dict[str, Any] = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
    processes = [psutil.Popen(command, env=environment, **pipes) for _ in range(count)]
    _share_cores(processes)

    def pass_on(number: int, _: object) -> None:
        # On Windows this would kill them, and Ctrl-C reaches every process of the console anyway.
        for process in processes if os.name == "posix" else ():
            with contextlib.suppress(psutil.Error):
                process.send_signal(number)

    on_stop_signals(pass_on)
    with concurrent.futures.ThreadPoolExecutor(2 * count) as threads:
        for number, process in enumerate(processes, 1):
            threads.submit(_relay_messages, number, process)
        outputs = list(threads.map(lambda process: process.stdout.read(), processes))
    codes = [process.wait() for process in processes]
    for number, code in enumerate(codes, 1):
        if code < 0:
            log.warning("[job %s] was ended by %s.", number, signal.Signals(-code).name)
    return [
        Job(code if code >= 0 else 128 - code, output)
        for code, output in zip(codes, outputs, strict=True)
    ]
