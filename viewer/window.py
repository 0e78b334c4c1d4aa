"""The window: pause, step, seek, change speed and overlays, or ask for the next episode."""

import os
import sys
from collections.abc import Iterable

import pygame

from common.evaluation.replay import Track
from minigames.sc2 import REAL_TIME_LOOPS_PER_SECOND
from viewer import paint
from viewer.board import Overlays
from viewer.moment import last_loop
from viewer.renderer import Renderer, natural_size

_FRAME_RATE = 60
_SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16, 32)
_CONTROLS_HEIGHT = 52
_SMALLEST = (480, 360)
_TOGGLES = {pygame.K_h: "heat", pygame.K_o: "orders", pygame.K_t: "trails", pygame.K_r: "routes"}


def has_display() -> bool:
    if sys.platform == "linux" and not (
        os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    ):
        return False
    try:
        pygame.display.init()
    except pygame.error:
        return False
    if pygame.display.get_driver() == "x11":
        # Otherwise SDL loads OpenGL, whose copy of LLVM crashes a later import of PyTorch's.
        os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
    return pygame.display.get_driver() not in ("dummy", "offscreen")


def draw_keys(screen: pygame.Surface, keys: list[tuple[str, str, bool]], line: pygame.Rect) -> None:
    """Each is a key, what it does, and whether that is lit."""
    letters = sum(len(key) + len(meaning) + 3 for key, meaning, _ in keys)
    size, x, y = min(line.width / (0.62 * letters + 1), 14), float(line.left), line.centery
    for key, meaning, lit in keys:
        x = paint.write(screen, key, size, paint.OWN, True, midleft=(x, y)).right + size / 2
        colour = paint.TEXT if lit else paint.FAINT
        x = paint.write(screen, meaning, size, colour, midleft=(x, y)).right + 1.3 * size


class Window:
    """`episodes` gives each episode's tracks. Asking for one beyond the last closes the window."""

    def __init__(self, episodes: Iterable[list[Track]]) -> None:
        self._episodes = iter(episodes)
        self._tracks = next(self._episodes)
        self._loop, self._speed, self._overlays = 0.0, _SPEEDS.index(2), Overlays()
        self._open, self._paused, self._seeking = True, False, False
        width, height = natural_size(self._tracks)
        pygame.display.init()
        self._screen = pygame.display.set_mode((width, height + _CONTROLS_HEIGHT), pygame.RESIZABLE)
        pygame.key.set_repeat(300, 40)
        self._lay_out()

    def run(self) -> None:
        clock = pygame.time.Clock()
        while self._open:
            seconds = min(clock.tick(_FRAME_RATE) / 1000, 0.1)
            for event in pygame.event.get():
                self._handle(event)
            if not (self._paused or self._seeking):
                self.seek(self._loop + seconds * REAL_TIME_LOOPS_PER_SECOND * _SPEEDS[self._speed])
            self.draw()
        pygame.display.quit()

    def draw(self) -> None:
        if self._screen.get_size() != self._size:
            self._lay_out()
        self._renderer.draw(self._screen, self._loop, self._overlays)
        self._draw_controls(self._screen)
        pygame.display.flip()
        track, state = self._tracks[0], "paused" if self._paused else f"{_SPEEDS[self._speed]:g}x"
        step = f"step {int(self._loop // track.step_mul)}" if self._paused else "playing"
        if self._loop >= last_loop(self._tracks):
            step = "over"
        title = f"sc2-a2c: seed {track.seed}, {step}, {state}"
        if title != pygame.display.get_caption()[0]:
            pygame.display.set_caption(title)

    def _lay_out(self) -> None:
        self._size = self._screen.get_size()
        width, height = map(max, self._size, _SMALLEST, strict=True)
        self._renderer = Renderer(self._tracks, (width, height - _CONTROLS_HEIGHT))
        self._seek_bar = pygame.Rect(16, height - _CONTROLS_HEIGHT + 4, width - 32, 8)

    def seek(self, loop: float) -> None:
        self._loop = min(max(loop, 0), last_loop(self._tracks))

    def _handle(self, event: pygame.event.Event) -> None:
        if event.type == pygame.QUIT:
            self._open = False
        elif event.type == pygame.KEYDOWN:
            self._press(event.key)
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP) and event.button == 1:
            on_bar = self._seek_bar.inflate(16, 20).collidepoint(event.pos)
            self._seeking = on_bar and event.type == pygame.MOUSEBUTTONDOWN
        if self._seeking and hasattr(event, "pos"):
            share = (event.pos[0] - self._seek_bar.left) / self._seek_bar.width
            self.seek(share * last_loop(self._tracks))

    def _press(self, key: int) -> None:
        if key in (pygame.K_q, pygame.K_ESCAPE):
            self._open = False
        elif key == pygame.K_SPACE:
            self._paused = not self._paused
        elif key in (pygame.K_LEFT, pygame.K_RIGHT):
            step_mul, self._paused = self._tracks[0].step_mul, True
            self.seek((self._loop // step_mul + (1 if key == pygame.K_RIGHT else -1)) * step_mul)
        elif key in (pygame.K_UP, pygame.K_DOWN):
            self._speed = min(
                max(self._speed + (1 if key == pygame.K_UP else -1), 0), len(_SPEEDS) - 1
            )
        elif key == pygame.K_HOME:
            self.seek(0)
        elif key == pygame.K_n:
            tracks = next(self._episodes, None)
            self._open, self._tracks, self._loop = bool(tracks), tracks or self._tracks, 0.0
            pygame.key.set_repeat(300, 40)  # A person's play has switched it off.
            self._lay_out()
        elif key in _TOGGLES:
            setattr(self._overlays, _TOGGLES[key], not getattr(self._overlays, _TOGGLES[key]))

    def _draw_controls(self, screen: pygame.Surface) -> None:
        bar, share = self._seek_bar, self._loop / max(last_loop(self._tracks), 1)
        paint.bar(screen, tuple(bar), share, paint.OWN)
        pygame.draw.circle(screen, paint.TEXT, (bar.left + share * bar.width, bar.centery), 7)
        keys = [
            ("Space", "play" if self._paused else "pause", True),
            ("← →", "step", True),
            ("↑ ↓", f"speed {_SPEEDS[self._speed]:g}x", True),
            ("Home", "restart", True),
            ("N", "next episode", True),
            *((name[0].upper(), name, getattr(self._overlays, name)) for name in _TOGGLES.values()),
            ("Q", "quit", True),
        ]
        draw_keys(screen, keys, pygame.Rect(bar.left, bar.bottom + 10, bar.width, 24))
