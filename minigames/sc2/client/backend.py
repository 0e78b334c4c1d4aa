"""A batch of real games, one to a worker process, each launched again if it fails."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np

from minigames.errors import GameFailure
from minigames.records import SCENE, Arrays, Frames
from minigames.sc2.client.worker import Worker, WorkerFailure
from minigames.spec.interfaces import Interface, table_interface
from minigames.spec.maps import Map

_LAUNCH_ATTEMPTS = 5

log = logging.getLogger("sc2-a2c")


class RealGames:
    """The `Backend` for StarCraft II.

    `on_replay` is given the game's own replay of the first episode that the first game finishes.
    """

    def __init__(
        self,
        spec: Map,
        games: int,
        step_mul: int = 8,
        interface: Interface | None = None,
        max_restarts: int = 100,
        on_replay: Callable[[bytes], None] | None = None,
    ) -> None:
        interface = interface or table_interface(spec.fog)
        self.frames = Frames.empty(games, spec.capacity, interface)
        self.label = "not yet launched"
        self.version = ""  # The game's own, such as "4.10.0.75689", once it is launched.
        self._spec, self._step_mul, self._interface = spec, step_mul, interface
        self._max_restarts, self._on_replay = max_restarts, on_replay
        self._workers: dict[int, Worker] = {}
        self._restarts = 0

    def start(self, which: np.ndarray, seeds: np.ndarray) -> None:
        waiting = np.flatnonzero(which).tolist()
        for _ in range(_LAUNCH_ATTEMPTS):
            for game in waiting:
                if game not in self._workers:
                    self._workers[game] = Worker(self._spec, self._step_mul, self._interface)
                self._workers[game].send("reset", int(seeds[game]))
            for game in waiting:
                self._take_frame(game)
                if not self.version and (description := self._ask(game, "describe")):
                    self.label, self.version = description
            waiting = [game for game in waiting if game not in self._workers]
            if not waiting:
                return
        raise GameFailure(
            f"The game failed to start {_LAUNCH_ATTEMPTS} times running: {self._cause}."
        )

    def step(self, calls: np.ndarray) -> None:
        playing = np.flatnonzero(~self.frames.status["ended"]).tolist()  # The rest await a reset.
        for game in self._workers.keys() & playing:
            self._workers[game].send("step", calls[game].item())
        for game in playing:
            self._take_frame(game)
        if (
            self._on_replay
            and self.frames.status["ended"][0]
            and (replay := self._ask(0, "replay"))
        ):
            self._on_replay(replay)
            self._on_replay = None

    def scene(self, game: int) -> np.ndarray:
        scene = self._ask(game, "scene")
        return np.zeros(0, SCENE) if scene is None else scene

    def response(self, game: int) -> bytes | None:
        return self._ask(game, "response")

    def state(self) -> Arrays:
        return {}

    def restore(self, state: Arrays) -> None:
        raise GameFailure("The real game's episodes cannot be restored.")

    def close(self) -> None:
        for game in list(self._workers):
            self._drop(game)

    def _take_frame(self, game: int) -> None:
        frame = self._receive(game)
        if frame is None:
            self.frames.status[game] = (0, 0, 0, 0, False, True)
            return
        for ours, theirs in zip(self.frames, frame, strict=True):
            ours[game] = np.frombuffer(theirs, ours.dtype).reshape(ours.shape[1:])

    def _ask(self, game: int, name: str) -> Any:
        if game in self._workers:
            self._workers[game].send(name)
        return self._receive(game)

    def _receive(self, game: int) -> Any:
        """None if the game has failed."""
        try:
            return self._workers[game].receive() if game in self._workers else None
        except WorkerFailure as failure:
            self._cause = str(failure).splitlines()[0].rstrip(".")
            hopeless = failure.hopeless
        if hopeless:
            self.close()
            raise GameFailure(f"The game does not start: {self._cause}.")
        self._drop(game)
        self._restarts += 1
        if self._restarts > self._max_restarts:
            raise GameFailure(
                f"Games have failed more often than max_restarts ({self._max_restarts}) allows."
                f" The last: {self._cause}."
            )
        log.warning("A game failed (%s). Restarting it.", self._cause)
        return None

    def _drop(self, game: int) -> None:
        if game in self._workers:
            self._workers.pop(game).close()
