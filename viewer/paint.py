"""Colours, text and smooth lines."""

import functools
import importlib.util
import math
from collections.abc import Sequence
from pathlib import Path

import pygame

Colour = tuple[int, int, int]
Point = tuple[float, float]

BACKGROUND = (13, 17, 26)
CARD = (22, 28, 41)
GROUND = (27, 36, 50)
GRID = (35, 46, 63)
TEXT = (229, 234, 243)
FAINT = (133, 146, 168)
OWN = (84, 158, 255)
ENEMY = (255, 98, 84)
CRYSTAL = (104, 228, 240)
GOOD = (92, 224, 138)
PLAN = (246, 196, 84)
TARGETS = ((255, 150, 50), (226, 104, 255))  # The first target and the second.

_SMALLEST_TEXT = 6


def blend(colour: Colour, other: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(colour, other, strict=True))
    return red, green, blue


@functools.lru_cache(32)
def _font(size: int, bold: bool) -> pygame.font.Font:
    """Matplotlib's DejaVu Sans, found without the cost of importing Matplotlib."""
    pygame.font.init()
    spec = importlib.util.find_spec("matplotlib")
    assert spec and spec.origin
    fonts = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"
    return pygame.font.Font(fonts / f"DejaVuSans{'-Bold' * bold}.ttf", size)


@functools.lru_cache(1024)
def _lettering(words: str, size: int, colour: Colour, bold: bool) -> pygame.Surface:
    return _font(size, bold).render("".join(filter(str.isprintable, words[:200])), True, colour)


def write(
    surface: pygame.Surface,
    words: str,
    size: float,
    colour: Colour = TEXT,
    bold: bool = False,
    room: float = math.inf,
    **anchor: Point,
) -> pygame.Rect:
    """`anchor` is one of a Rect's points, such as topleft=(0, 0).

    The lettering shrinks until it is no wider than `room`.
    """
    for points in range(max(round(size), _SMALLEST_TEXT), _SMALLEST_TEXT - 1, -1):
        image = _lettering(str(words), points, colour, bold)
        if image.get_width() <= room:
            break
    else:
        image = image.subsurface(0, 0, max(room, 0), image.get_height())
    return surface.blit(image, image.get_rect(**anchor))


def text_width(words: str, size: float) -> int:
    return _lettering(words, max(round(size), _SMALLEST_TEXT), FAINT, False).get_width()


def stroke(surface: pygame.Surface, colour: Colour, start: Point, end: Point, width: float) -> None:
    """pygame smooths only hairlines, so this lays several side by side."""
    dx, dy = end[0] - start[0], end[1] - start[1]
    length, lines = math.hypot(dx, dy), max(round(width * 1.5), 1)
    if length < 0.3:
        return
    for line in range(lines):
        shift = (line - (lines - 1) / 2) * 0.6 / length
        x, y = -dy * shift, dx * shift
        pygame.draw.aaline(surface, colour, (start[0] + x, start[1] + y), (end[0] + x, end[1] + y))


def bar(
    surface: pygame.Surface, box: Sequence[float], share: float, colour: Colour, rest: Colour = GRID
) -> None:
    rect = pygame.Rect(*box)
    radius = min(rect.height // 2, 4)
    pygame.draw.rect(surface, rest, rect, border_radius=radius)
    rect.width = round(rect.width * min(max(share, 0), 1))
    pygame.draw.rect(surface, colour, rect, border_radius=radius)
