"""Scores one agent in a process of its own, so that whatever it does, the marking goes on."""

import contextlib
import importlib
import logging
import multiprocessing
import os
import random
import signal
import sys
import threading
import time
import traceback
from collections.abc import Mapping
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil

from a2c.marking.entries import BUILT_IN, Entry, is_run, split_agent
from a2c.playing import evaluate
from common.config.user_code import defined_in, import_place, load_code, own_frames, user_frames
from common.evaluation.own_agents import is_agent
from minigames.errors import UserError
from viewer.tables import as_text

_SECONDS_TO_ANSWER = 3  # After its time is up, for the process to say where the agent is stuck.
_LONGEST_ERROR = 500  # Characters.

log = logging.getLogger("sc2-a2c")


class Mark(NamedTuple):
    entry: Entry
    summary: dict[str, Any] | None = None  # Of its evaluation.
    error: str | None = None


def _where(frames: traceback.StackSummary) -> str:
    return f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""


def _describe(error: BaseException) -> str:
    cause = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SystemExit):
        cause = f"It called exit({error.code!r})"
    cause = cause.removeprefix("--agent: ")[:_LONGEST_ERROR].rstrip(".: ")
    cause += _where(user_frames(error))
    return " ".join([cause + "." * (not cause.endswith("?")), *getattr(error, "__notes__", ())])


def _only_agent_in(place: str) -> str:
    classes = defined_in(import_place(place, "agent")).items()
    names = [name for name, kind in classes if isinstance(kind, type) and is_agent(kind)]
    if len(names) != 1:
        found = f"several agents ({', '.join(names)}), so name one" if names else "no agent"
        raise UserError(f"{Path(place).name} has {found}.")
    return names[0]


def _open(agent: str) -> Any:
    """A student's code runs in its own folder, where it expects to find its data."""
    place, rest = split_agent(agent)
    if not place.lower().endswith(".py"):
        return agent if rest or agent in BUILT_IN else _existing(place)
    path = _existing(place).resolve()
    os.chdir(path.parent)
    return load_code(f"{path}{rest or ':' + _only_agent_in(str(path))}", "agent")


def _existing(place: str) -> Path:
    if not os.path.exists(place):
        raise UserError(f"There is no {place}.")
    return Path(place)


class _Reporter(logging.Handler):
    """The way from the agent's process to the marker. Two threads may use it."""

    def __init__(self, pipe: Any) -> None:
        super().__init__(logging.WARNING)
        self._pipe, self._sending = pipe, threading.Lock()

    def send(self, kind: str, content: Any) -> None:
        with self._sending:
            self._pipe.send((kind, content))

    def emit(self, record: logging.LogRecord) -> None:
        self.send("warning", record.getMessage())


def _watch(reporter: _Reporter, seconds: float) -> None:
    """Says where the agent is when its time is up, and ends it if the marker has gone."""
    marker = multiprocessing.parent_process()
    assert marker
    if not wait([marker.sentinel], seconds):
        frame = sys._current_frames()[threading.main_thread().ident or 0]
        frames = own_frames(list(traceback.walk_stack(frame))[::-1])
        reporter.send("error", f"It did not finish within {seconds:g} s{_where(frames)}.")
    os._exit(1)


def _play(agent: str, options: dict[str, Any], seconds: float, pipe: Any) -> None:
    if hasattr(os, "setsid"):
        os.setsid()  # Whatever the agent starts can then be ended with it.
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nothing, stream)
    reporter = _Reporter(pipe)
    log.addHandler(reporter)
    if agent == "trained" or is_run(agent):
        importlib.import_module("a2c.framework")  # TensorFlow's start is not the agent's time.
    reporter.send("started", None)
    threading.Thread(target=_watch, args=(reporter, seconds), daemon=True).start()
    random.seed(options["seed"])  # So that an agent which uses these gets the same mark again.
    np.random.seed(options["seed"])  # noqa: NPY002
    try:
        reporter.send("summary", evaluate(_open(agent), **options).summary())
    except BaseException as error:
        reporter.send("error", _describe(error))
    threading.Event().wait()  # The marker ends this process, once it has found its children.


def _end(process: Any) -> None:
    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(process.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()
    if hasattr(os, "killpg"):
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.join()


def _await_mark(entry: Entry, process: Any, pipe: Any, seconds: float) -> Mark:
    deadline = None  # The time that Python takes to start is not the agent's.
    while wait([pipe, process.sentinel], deadline and max(deadline - time.monotonic(), 0)):
        try:
            kind, content = pipe.recv() if pipe.poll() else ("ended", None)
        except EOFError, OSError:
            kind = "ended"
        if kind == "started":
            deadline = time.monotonic() + seconds + _SECONDS_TO_ANSWER
        elif kind == "warning":
            log.warning("%s: %s", entry.name, as_text(content))
        elif kind == "ended":
            process.join(_SECONDS_TO_ANSWER)
            return Mark(entry, error=f"Its process ended early, with code {process.exitcode}.")
        else:
            return Mark(entry, **{kind: content})
    return Mark(entry, error=f"It did not finish within {seconds:g} s.")


def mark_apart(entry: Entry, options: Mapping[str, Any], seconds: float) -> Mark:
    """`options` are those of `a2c.evaluate`."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_play, args=(entry.agent, dict(options), seconds, theirs))
    process.start()
    theirs.close()
    try:
        return _await_mark(entry, process, ours, seconds)
    finally:
        _end(process)
        ours.close()
