"""Lets an agent of the table interface play games of the pysc2 interface, at any size."""

import numpy as np

from minigames.control.controller import Controller
from minigames.records import MINIMAP_LAYERS, SIZE, Arrays, Frames, Observation, as_bytes
from minigames.spec.arguments import READS, actions_of
from minigames.spec.interfaces import Interface, table_interface
from minigames.spec.maps import Map
from minigames.units import BEACON


def rescale(pixels: np.ndarray, size: int | np.ndarray, new_size: int | np.ndarray) -> np.ndarray:
    """The pixels that hold these pixels' centres."""
    return (2 * pixels + 1) * new_size // (2 * size)


def resample(images: np.ndarray) -> np.ndarray:
    """Square images [..., n, n] at 32 px, keeping the largest of the values that meet."""
    firsts = np.arange(SIZE) * images.shape[-1] // SIZE
    return np.maximum.reduceat(np.maximum.reduceat(images, firsts, -1), firsts, -2)


class Interpreter:
    """A controller that sees the frames at 32 px, and whose calls are scaled back."""

    def __init__(self, spec: Map, games: int, interface: Interface) -> None:
        self._interface, self._controller = interface, Controller(spec, games)
        self._frames = Frames.empty(games, spec.capacity, table_interface(spec.fog))
        self._minimap_layers = [
            interface.minimap_layers.index(name) for name in MINIMAP_LAYERS * spec.fog
        ]

    def observe(self, frames: Frames, which: np.ndarray, fresh: np.ndarray) -> Observation:
        """Takes in the games in `which` [B]. Those that are `fresh` [B] have begun episodes."""
        self._take(frames)
        self._controller.observe(self._frames, which & fresh, fresh=True)
        self._controller.observe(self._frames, which & ~fresh, fresh=False)
        return self._controller.observation(self._frames)

    def translate(self, frames: Frames, actions: np.ndarray) -> np.ndarray:
        """Actions [B, 14] of the pysc2 interface, for table actions [B, 3]."""
        calls, _ = self._controller.decide(actions)
        reads, interface, small = READS[calls["function"]], self._interface, self._frames.units
        # A click on a unit's pixel has to stay on that unit.
        listed = np.arange(small.shape[1]) < frames.player["unit_count"][:, None]
        apart = np.maximum(*(abs(small[axis] - calls[axis][:, None]) for axis in "xy"))
        # On a coarser screen, the pixel beside the beacon's is out of its reach.
        under = listed & (apart <= (small["kind"] == BEACON) * (interface.screen < SIZE))
        clicks = under.any(1) & reads[:, 0] & ~reads[:, 2]
        clicked = frames.units[np.arange(len(calls)), under.argmax(1)]
        size = np.where(reads[:, 1], interface.minimap, interface.screen)
        for axis in "xy":
            calls[axis] = np.where(clicks, clicked[axis], rescale(calls[axis], SIZE, size))
            calls[f"{axis}2"] = rescale(calls[f"{axis}2"], SIZE, interface.screen)
        return actions_of(calls, interface)

    def state(self) -> Arrays:
        return self._controller.state()

    def _take(self, frames: Frames) -> None:
        for name in ("status", "player", "units"):
            as_bytes(getattr(self._frames, name))[:] = as_bytes(getattr(frames, name))
        for axis in "xy":
            self._frames.units[axis] = rescale(frames.units[axis], self._interface.screen, SIZE)
        if self._minimap_layers:
            self._frames.minimap[:] = resample(frames.minimap[:, self._minimap_layers])
