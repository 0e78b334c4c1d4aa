"""A person as an `Agent`: a window that plays each step out, and collects the next call."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pygame

from minigames.errors import PlayerQuit
from minigames.records import CALL, Arrays, Observation
from minigames.sc2 import REAL_TIME_LOOPS_PER_SECOND
from minigames.spec import functions as fn
from minigames.spec.arguments import actions_of
from minigames.spec.geometry import MAP_SIZE
from minigames.units import BARRACKS, NEUTRAL
from viewer import paint, panels
from viewer.controls import Controls
from viewer.live import LiveGame
from viewer.paint import Point
from viewer.refusals import why_rejected, why_unavailable
from viewer.window import draw_keys

if TYPE_CHECKING:
    from minigames.envs.vector import MinigameVectorEnv

_SIZE, _HINTS_HEIGHT = (960, 760), 56
_FRAME_RATE = 60
_SPEEDS = (0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 32)
_LEAST_DRAG = 6  # Pixels of the window.
_DOUBLE_CLICK_MILLISECONDS = 300
_CLICK_SLACK = 0.25  # Cells beyond a unit's edge.
_FASTER, _SLOWER = (
    (pygame.K_EQUALS, pygame.K_PLUS, pygame.K_KP_PLUS),
    (pygame.K_MINUS, pygame.K_KP_MINUS),
)
_CLOCK_KEYS = (pygame.K_SPACE, pygame.K_PAUSE, pygame.K_PERIOD, *_FASTER, *_SLOWER)
_NOTICE_SIZE = 17


class Human:
    """Plays one game of the pysc2 interface. Each episode begins paused."""

    def __init__(self, games: int, physics: dict[str, float] | None = None) -> None:
        assert games == 1
        self._physics = physics  # The changed numbers, for the title.
        self._screen = pygame.display.set_mode(_SIZE, pygame.RESIZABLE)
        pygame.key.set_repeat()
        self._clock, self._speed = pygame.time.Clock(), _SPEEDS.index(1)
        self._pressed_at: Point | None = None
        self._clicked: tuple[float, Point] = -math.inf, (0, 0)

    def attach(self, env: MinigameVectorEnv) -> None:
        self._env = env

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self._game = LiveGame(self._env, 0, "human", self._physics)
        self._controls = Controls(self._env.interface)
        self._loop, self._paused, self._made = 0.0, True, fn.NO_OP
        self._steps_owed = 0  # Presses of the full stop that have not yet made their step.

    def act(self, observation: Observation) -> np.ndarray:
        self._game.update()
        spec, player = self._env.map, self._game.track.players[-1]
        camera = player["camera_x"], MAP_SIZE - player["camera_y"]
        self._controls.camera = camera if spec.fog else spec.camera
        self._controls.offered = observation[self._env.interface.mask_key][0] > 0
        units = self._game.track.units(self._game.track.steps)
        self._controls.at_barracks = set(units["kind"][units["selected"] > 0]) == {BARRACKS}
        if self._made != fn.NO_OP and observation["last_actions"][0, 0] == fn.NO_OP:
            self._controls.notice = why_rejected(self._made)
        while self._loop < player["loop"] or (self._paused and not self._steps_owed):
            self._draw()
            seconds = min(self._clock.tick(_FRAME_RATE) / 1000, 0.1)
            for event in pygame.event.get():
                self._handle(event)
            self._loop += seconds * REAL_TIME_LOOPS_PER_SECOND * _SPEEDS[self._speed]
            if self._paused:
                self._loop = min(self._loop, player["loop"])
        self._steps_owed = max(self._steps_owed - 1, 0)
        call = self._controls.next_call(lambda f: why_unavailable(f, units, player["minerals"]))
        self._made = call.function
        return actions_of(np.array([tuple(call)], CALL), self._env.interface)

    def overlay(self, game: int) -> Arrays:
        return {}

    def _draw(self) -> None:
        screen = self._screen
        width, height = max(screen.get_width(), 320), max(screen.get_height(), 240)
        box = pygame.Rect(0, 0, width, height - _HINTS_HEIGHT)
        self._board, self._moment = self._game.draw(screen, box, self._loop)
        if self._pressed_at:
            dragged = pygame.Rect(
                self._pressed_at, np.subtract(pygame.mouse.get_pos(), self._pressed_at).tolist()
            )
            dragged.normalize()
            pygame.draw.rect(screen, paint.GOOD, dragged, 1)
        controls, speed = self._controls, f"{_SPEEDS[self._speed]:g}x"
        general = [
            ("Space", "play" if self._paused else "pause", True),
            (".", "one step", self._paused),
            ("+ -", f"speed {speed}", True),
            ("Click, drag", "select", True),
            ("Right click", "order", True),
            ("F2", "army", True),
            ("Q", "quit", True),
            (str(len(controls.queue)), "waiting", bool(controls.queue)),
        ]
        hotkeys = [
            (key, name, key.replace(" ", "").startswith(controls.typed))
            for key, name in controls.hints()
        ]
        for line, keys in enumerate((hotkeys, general)):
            draw_keys(screen, keys, pygame.Rect(16, box.bottom + 24 * line, width - 32, 24))
        if controls.notice:
            panels.draw_banner(screen, self._board.rect, controls.notice, _NOTICE_SIZE)
        pygame.display.flip()
        step = self._game.track.players[-1]["loop"] // self._env.step_mul
        title = f"sc2-a2c: you play, {f'step {step}, paused' if self._paused else speed}"
        if title != pygame.display.get_caption()[0]:
            pygame.display.set_caption(title)

    def _handle(self, event: pygame.event.Event) -> None:
        modifiers = getattr(event, "mod", pygame.key.get_mods())
        shift = bool(modifiers & pygame.KMOD_SHIFT)
        control = bool(modifiers & (pygame.KMOD_CTRL | pygame.KMOD_META))
        key = event.key if event.type == pygame.KEYDOWN else None
        if event.type == pygame.QUIT or key == pygame.K_q:
            pygame.display.quit()
            raise PlayerQuit("You quit before the episode ended.")
        if event.type == pygame.MOUSEBUTTONDOWN or key not in (None, *_CLOCK_KEYS):
            self._controls.notice = ""
        if key in (pygame.K_SPACE, pygame.K_PAUSE):
            self._paused, self._steps_owed = not self._paused, 0
        elif key == pygame.K_PERIOD:
            self._paused, self._steps_owed = True, self._steps_owed + 1
        elif key in (*_FASTER, *_SLOWER):
            self._speed = min(max(self._speed + (1 if key in _FASTER else -1), 0), len(_SPEEDS) - 1)
        elif key:
            self._controls.press(key, shift, control)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_RIGHT:
            self._controls.right_click(self._aim(event.pos), shift)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._pressed_at = event.pos
        elif event.type == pygame.MOUSEBUTTONUP and event.button == pygame.BUTTON_LEFT:
            self._release(event.pos, shift, control)

    def _release(self, position: Point, shift: bool, control: bool) -> None:
        start, self._pressed_at = self._pressed_at, None
        if start and math.dist(start, position) >= _LEAST_DRAG:
            self._controls.drag(self._board.world_at(start), self._board.world_at(position), shift)
        elif start:
            (then, there), self._clicked = self._clicked, (pygame.time.get_ticks(), position)
            soon = self._clicked[0] - then < _DOUBLE_CLICK_MILLISECONDS
            twice = soon and math.dist(there, position) < _LEAST_DRAG
            self._controls.click(self._aim(position), shift, control or twice)

    def _aim(self, position: Point) -> Point:
        """The picture is a step behind the game, so a click on a unit goes to where that now is."""
        x, y = self._board.world_at(position)
        track, shown = self._game.track, self._moment.units
        latest = track.units(track.steps)
        hits = [
            (apart, unit["tag"])
            for unit, kind in zip(shown, self._moment.kinds, strict=True)
            if (apart := math.dist((x, y), (unit["x"], unit["y"]))) <= kind["radius"] + _CLICK_SLACK
            and not kind["width"]
            and kind["alliance"] != NEUTRAL
        ]
        for now in latest[latest["tag"] == min(hits)[1]] if hits else []:
            return float(now["x"]), float(now["y"])
        return x, y
