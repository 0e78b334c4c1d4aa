"""Lets an agent of the table interface play games of the pysc2 interface, at any size."""

import numpy as np

from minigames.compiled import compiled, helper
from minigames.control.controller import Controller
from minigames.control.tracking import remember_move
from minigames.records import MINIMAP_LAYERS, SIZE, Arrays, Frames, Observation, as_bytes
from minigames.spec import functions as fn
from minigames.spec.action_tables import ANYONE
from minigames.spec.arguments import READS, actions_of
from minigames.spec.interfaces import Interface, table_interface
from minigames.spec.maps import Map
from minigames.units import BEACON

_WALKS = (fn.MOVE_SCREEN, fn.ATTACK_SCREEN, fn.SMART_SCREEN, fn.PATROL_SCREEN)
_is_selection = helper(fn.is_selection)


def rescale(pixels: np.ndarray, size: int | np.ndarray, new_size: int | np.ndarray) -> np.ndarray:
    """The pixels that hold these pixels' centres."""
    return (2 * pixels + 1) * new_size // (2 * size)


def resample(images: np.ndarray) -> np.ndarray:
    """Square images [..., n, n] at 32 px, keeping the largest of the values that meet."""
    firsts = np.arange(SIZE) * images.shape[-1] // SIZE
    return np.maximum.reduceat(np.maximum.reduceat(images, firsts, -1), firsts, -2)


@compiled
def _remember(
    which: np.ndarray,
    calls: np.ndarray,
    bases: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    memories: np.ndarray,
    marines: np.ndarray,
    last_orders: np.ndarray,
) -> None:
    """Takes in calls that the controller did not make. A base of -1 fits no base action."""
    for g in range(len(which)):
        if not which[g]:
            continue
        function, memory, last = calls[g].function, memories[g], last_orders[g]
        memory.function, memory.who = function, ANYONE
        last.age += 1
        if _is_selection(function):
            memory.commanded, memory.selected_some = False, function != fn.SELECT_ARMY
            memory.selected_idle = function == fn.SELECT_IDLE_WORKER
        elif function not in (fn.NO_OP, fn.MOVE_CAMERA):
            last.base, last.x, last.y, last.age = bases[g], x[g], y[g], 0
            memory.commanded = True
            for marine in marines[g]:
                if marine.selected and function in _WALKS:
                    remember_move(marine, x[g], y[g], calls[g].mode == fn.QUEUED)
                elif marine.selected:
                    marine.orders = 0


class Interpreter:
    """A controller that sees the frames at 32 px, and whose calls are scaled back."""

    def __init__(self, spec: Map, games: int, interface: Interface) -> None:
        self._interface, self._controller = interface, Controller(spec, games)
        self._frames = Frames.empty(games, spec.capacity, table_interface(spec.fog))
        self._functions, self._modes = np.array([(a.function, a.mode) for a in spec.rows]).T
        self._fresh = np.ones(games, bool)
        self._before: list[np.ndarray] = []
        self._minimap_layers = [
            interface.minimap_layers.index(name) for name in MINIMAP_LAYERS * spec.fog
        ]

    def begin(self, which: np.ndarray) -> None:
        """The games in `which` [B] have begun episodes."""
        self._fresh |= which

    def observe(self, frames: Frames) -> Observation:
        self._take(frames)
        self._controller.observe(self._frames, self._fresh, fresh=True)
        self._controller.observe(self._frames, ~self._fresh, fresh=False)
        self._fresh[:] = False
        return self._controller.observation(self._frames)

    def translate(self, frames: Frames, actions: np.ndarray) -> np.ndarray:
        """Actions [B, 14] of the pysc2 interface, for table actions [B, 3]."""
        self._before = [as_bytes(part).copy() for part in self._orders()]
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

    def follow(self, calls: np.ndarray, overruled: np.ndarray) -> None:
        """In the `overruled` games [B], these calls are made in place of those from `translate`."""
        if not self._before:  # The agent sat this step out, so it starts afresh when next asked.
            self._fresh[:] = True
            return
        for part, before in zip(self._orders(), self._before, strict=True):
            as_bytes(part)[overruled] = before[overruled]
        self._before, controller = [], self._controller
        size = np.where(
            READS[calls["function"], 1], self._interface.minimap, self._interface.screen
        )
        x, y = (rescale(calls[axis], size, SIZE) for axis in "xy")
        same = self._functions == calls["function"][:, None]
        direct = same & (controller.offered > controller.selects)
        fit = direct * (1 + (self._modes == calls["mode"][:, None]))
        bases = np.where(fit.any(1), fit.argmax(1), -1)
        _remember(overruled, calls, bases, x, y, *self._orders())

    def state(self) -> Arrays:
        return self._controller.state() | {"fresh": self._fresh}

    def _orders(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What the controller remembers of its calls."""
        return self._controller.memories, self._controller.marines, self._controller.last_orders

    def _take(self, frames: Frames) -> None:
        for name in ("status", "player", "units"):
            as_bytes(getattr(self._frames, name))[:] = as_bytes(getattr(frames, name))
        for axis in "xy":
            self._frames.units[axis] = rescale(frames.units[axis], self._interface.screen, SIZE)
        if self._minimap_layers:
            self._frames.minimap[:] = resample(frames.minimap[:, self._minimap_layers])
