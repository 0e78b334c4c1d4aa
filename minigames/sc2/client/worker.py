"""A process that runs one real game, and its handle in the parent. Neither outlives the other."""

import contextlib
import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
import time
from multiprocessing.connection import Connection
from typing import Any

import psutil

from minigames.sc2.client.installation import timeout_seconds

_GRACE_SECONDS = 5  # Past pysc2's own timeout, which names the cause better.
_IMPORT_SECONDS = 60  # For a new worker to get as far as launching its game.


class WorkerFailure(Exception):
    def __init__(self, cause: str, hopeless: bool = False) -> None:
        super().__init__(cause)
        self.hopeless = hopeless  # Another worker would fail in the same way.


def _kill_all(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def _follow_parent(scratch: str) -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    _kill_all(psutil.Process().children(recursive=True))
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


def _answer_requests(connection: Connection, arguments_of_game: tuple) -> None:
    """Each request names a method of the game. Each reply is (failure, result)."""
    # Imported here, so that only workers pay for pysc2.
    from minigames.sc2.client.game import Game
    from minigames.sc2.client.pysc2_internals import GameExited

    game = Game(*arguments_of_game)
    try:
        while True:
            name, *arguments = connection.recv()
            connection.send((None, getattr(game, name)(*arguments)))
    except GameExited as error:
        connection.send(((str(error), True), None))


def _serve(connection: Connection, scratch: str, arguments_of_game: tuple) -> None:
    if hasattr(os, "setsid"):
        os.setsid()  # Ctrl-C is for the parent, which first finishes its step and saves.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # On Windows the game unpacks its map under TEMP, whatever -tempDir says, and games that share
    # that folder overwrite each other's.
    tempfile.tempdir = os.environ["TEMP"] = os.environ["TMP"] = scratch
    threading.Thread(target=_follow_parent, args=[scratch], daemon=True).start()
    try:
        _answer_requests(connection, arguments_of_game)
    except Exception as error:  # pysc2 never recovers, whatever went wrong.
        with contextlib.suppress(OSError):
            connection.send(((f"{type(error).__name__}: {error}", False), None))
    threading.Event().wait()  # The parent, or its death, ends this process and the game together.


class Worker:
    def __init__(self, *arguments_of_game: Any) -> None:
        context = multiprocessing.get_context("spawn")
        self._scratch = tempfile.mkdtemp(prefix="sc2-a2c-")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(
            target=_serve, args=(theirs, self._scratch, arguments_of_game), daemon=True
        )
        self._process.start()
        theirs.close()
        self._games: list[psutil.Process] = []

    def send(self, name: str, *arguments: Any) -> None:
        with contextlib.suppress(OSError):  # `receive` will tell.
            self._connection.send((name, *arguments))

    def receive(self) -> Any:
        timeout = timeout_seconds()
        allowance = _GRACE_SECONDS if self._games else timeout + _IMPORT_SECONDS
        try:
            failure, result = self._reply_within(timeout + allowance)
        except EOFError, OSError:
            raise WorkerFailure("its worker process died") from None
        if failure:
            raise WorkerFailure(*failure)
        self._games = self._games or self._children()  # Once the worker dies, they cannot be found.
        return result

    def close(self) -> None:
        games = self._games + self._children()
        if hasattr(os, "killpg") and self._process.pid:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        _kill_all(games)
        self._process.join()
        self._connection.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _reply_within(self, seconds: float) -> Any:
        deadline = time.monotonic() + seconds
        while True:
            # On Windows, Ctrl-C interrupts the wait even if its handler only asks to stop later.
            with contextlib.suppress(InterruptedError):
                if not self._connection.poll(max(deadline - time.monotonic(), 0)):
                    raise WorkerFailure("it stopped answering")
                return self._connection.recv()

    def _children(self) -> list[psutil.Process]:
        try:
            return psutil.Process(self._process.pid).children(recursive=True)
        except psutil.NoSuchProcess:
            return []
