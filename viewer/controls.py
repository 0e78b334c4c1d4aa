"""The mouse and the game's usual keys, as pysc2 calls."""

import collections
import math
from collections.abc import Callable

import numpy as np
import pygame

from minigames.records import Call
from minigames.sc2.server.abilities import ABILITIES
from minigames.spec import functions as fn
from minigames.spec.geometry import CAMERA_WIDTH, MAP_SIZE
from minigames.spec.interfaces import Interface
from viewer.paint import Point

_HOTKEYS = {function: ability.hotkey for function, ability in ABILITIES.items() if ability.hotkey}
_ARROWS = {
    pygame.K_LEFT: (-1, 0),
    pygame.K_RIGHT: (1, 0),
    pygame.K_UP: (0, 1),
    pygame.K_DOWN: (0, -1),
}
_CAMERA_STRIDE = 8  # Cells.
# What the same key or click means for another selection.
_ALTERNATIVES = {
    fn.STOP: (fn.STOP, fn.TRAIN_SCV),
    fn.SMART_SCREEN: (fn.SMART_SCREEN, fn.GATHER, fn.RALLY_SCREEN),
}


class Controls:
    """Calls wait in `queue`, since a step makes only one. Points are in the world."""

    def __init__(self, interface: Interface) -> None:
        self._interface = interface
        self.queue: collections.deque[Call] = collections.deque()
        self.camera: Point = (0, 0)
        self.offered = np.zeros(len(fn.BIT), bool)
        self.at_barracks = False  # Whether only barracks are selected.
        self.typed = ""  # A hotkey that is waiting for a second key, or for a click.
        self.notice = ""  # Why the latest order had no effect.

    def next_call(self, why_unavailable: Callable[[int], str]) -> Call:
        """The first that is on offer, now that the selections before it have been made."""
        while self.queue:
            call = self.queue.popleft()
            options = _ALTERNATIVES.get(call.function, (call.function,))
            if offered := [function for function in options if self.offered[function]]:
                return call._replace(function=offered[0])
            self.notice = why_unavailable(self._meant(call.function))
        return Call(fn.NO_OP)

    def hints(self) -> list[tuple[str, str]]:
        """The hotkeys on offer, and what they do."""
        keys = _HOTKEYS.items()
        return [(" ".join(key), ABILITIES[f].name) for f, key in keys if self.offered[f]]

    def press(self, key: int, shift: bool, control: bool) -> None:
        name, typed, self.typed = pygame.key.name(key).upper(), self.typed, ""
        if key == pygame.K_F1:
            self.queue.append(Call(fn.SELECT_IDLE_WORKER, fn.IDLE_ALL if control else fn.IDLE_ONE))
        elif key == pygame.K_F2:
            self.queue.append(Call(fn.SELECT_ARMY, shift))
        elif pygame.K_0 <= key <= pygame.K_9:
            mode = fn.GROUP_SET if control else fn.GROUP_APPEND if shift else fn.GROUP_RECALL
            self.queue.append(Call(fn.CONTROL_GROUP, mode, key - pygame.K_0))
        elif key in _ARROWS:
            x, y = (
                at + _CAMERA_STRIDE * way for at, way in zip(self.camera, _ARROWS[key], strict=True)
            )
            self.queue.append(Call(fn.MOVE_CAMERA, 0, 0, *self._on_minimap((x, y))))
        elif len(name) == 1:
            self._hotkey(typed + name if typed == "B" else name, shift)
        elif key != pygame.K_ESCAPE:  # Such as Shift itself.
            self.typed = typed

    def click(self, point: Point, shift: bool, all_of_type: bool) -> None:
        if function := self._armed():
            self._command(function, point, shift)
        elif pixel := self._on_screen(point):
            self.queue.append(Call(fn.SELECT_POINT, shift + fn.POINT_TYPE * all_of_type, 0, *pixel))
        else:
            self.queue.append(Call(fn.MOVE_CAMERA, 0, 0, *self._on_minimap(point)))

    def drag(self, start: Point, end: Point, shift: bool) -> None:
        if self._armed():
            self.click(end, shift, False)
        else:
            corners = (*self._nearest_pixel(start), *self._nearest_pixel(end))
            self.queue.append(Call(fn.SELECT_RECT, shift, 0, *corners))

    def right_click(self, point: Point, shift: bool) -> None:
        if self.typed:
            self.typed = ""
        else:
            self._command(fn.SMART_SCREEN, point, shift)

    def _hotkey(self, keys: str, shift: bool) -> None:
        functions = [function for function, hotkey in _HOTKEYS.items() if hotkey == keys]
        if not functions and keys != "B":
            self.notice = f"{' '.join(keys)} is no command's key."
        if keys == "B" or any(function in fn.SCREEN_COMMANDS for function in functions):
            self.typed = keys
        quick = [function for function in functions if function in fn.QUICK_COMMANDS]
        # A trains a marine at a barracks, and otherwise attacks.
        if quick and (not self.typed or self.offered[quick[0]] or self.at_barracks):
            self.typed = ""
            self.queue.append(Call(quick[0], shift))

    def _meant(self, function: int) -> int:
        """S stops a unit, but at a base, which alone can be rallied, it trains one."""
        at_base = function == fn.STOP and self.offered[fn.RALLY_SCREEN]
        return fn.TRAIN_SCV if at_base else function

    def _armed(self) -> int | None:
        return next((f for f in fn.SCREEN_COMMANDS if _HOTKEYS.get(f) == self.typed), None)

    def _command(self, function: int, point: Point, shift: bool) -> None:
        self.typed = self.typed if shift else ""
        if pixel := self._on_screen(point):
            self.queue.append(Call(function, shift, 0, *pixel))
        elif function + 1 in fn.MINIMAP_COMMANDS:
            self.queue.append(Call(function + 1, shift, 0, *self._on_minimap(point)))
        else:
            self.notice = "That place is outside the screen."

    def _pixel(self, point: Point) -> tuple[int, int]:
        size = self._interface.screen
        across, down = point[0] - self.camera[0], self.camera[1] - point[1]
        x, y = (math.floor(size * (0.5 + offset / CAMERA_WIDTH)) for offset in (across, down))
        return x, y

    def _nearest_pixel(self, point: Point) -> tuple[int, int]:
        x, y = (min(max(value, 0), self._interface.screen - 1) for value in self._pixel(point))
        return x, y

    def _on_screen(self, point: Point) -> tuple[int, int] | None:
        return self._pixel(point) if self._pixel(point) == self._nearest_pixel(point) else None

    def _on_minimap(self, point: Point) -> tuple[int, int]:
        size = self._interface.minimap
        shares = point[0] / MAP_SIZE, 1 - point[1] / MAP_SIZE
        x, y = (min(max(int(size * share), 0), size - 1) for share in shares)
        return x, y
