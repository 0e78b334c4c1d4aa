"""The units' artwork, drawn from shapes on a large canvas and shrunk to smooth it."""

import functools
import math
from collections.abc import Callable

import pygame

from viewer.paint import BACKGROUND, CRYSTAL, ENEMY, GOOD, OWN, PLAN, TEXT, Colour, Point, blend

DIRECTIONS = 32
EXTENT = 1.7  # A sprite reaches this many radii from its centre.
_CANVAS = 256


class _Pen:
    """Lengths are in radii, with x ahead of the unit."""

    def __init__(self, angle: float) -> None:
        self.canvas = pygame.Surface((_CANVAS, _CANVAS), pygame.SRCALPHA)
        self._scale, self._cos, self._sin = _CANVAS / 2 / EXTENT, math.cos(angle), math.sin(angle)

    def _at(self, x: float, y: float) -> Point:
        right, up = x * self._cos - y * self._sin, x * self._sin + y * self._cos
        return _CANVAS / 2 + right * self._scale, _CANVAS / 2 - up * self._scale

    def disc(
        self, colour: tuple[int, ...], x: float, y: float, radius: float, ring: float = 0
    ) -> None:
        pygame.draw.circle(
            self.canvas, colour, self._at(x, y), radius * self._scale, round(ring * self._scale)
        )

    def shape(self, colour: Colour, *points: Point) -> None:
        pygame.draw.polygon(self.canvas, colour, [self._at(*point) for point in points])

    def plate(
        self, colour: Colour, x: float, y: float, half_x: float, half_y: float, cut: float = 0
    ) -> None:
        """A rectangle with its corners cut."""
        quarter = [(half_x, half_y - cut), (half_x - cut, half_y)]
        half = quarter + [(-a, b) for a, b in reversed(quarter)]
        self.shape(colour, *((x + a, y + b) for a, b in half + [(-a, -b) for a, b in half]))


def _dark(colour: Colour, share: float = 0.45) -> Colour:
    return blend(colour, BACKGROUND, share)


def _crystal(pen: _Pen, x: float, y: float, size: float) -> None:
    top, bottom = (x, y + size), (x, y - size * 0.85)
    pen.shape(_dark(CRYSTAL, 0.35), top, (x + size * 0.58, y), bottom)
    pen.shape(CRYSTAL, top, (x - size * 0.58, y), bottom)
    pen.shape(blend(CRYSTAL, TEXT, 0.8), top, (x - size * 0.58, y), (x, y + size * 0.15))


def _marine(pen: _Pen) -> None:
    pen.plate((196, 204, 218), 0.85, -0.35, 0.75, 0.17)
    for side in (-0.7, 0.7):
        pen.disc(_dark(OWN, 0.3), -0.05, side, 0.5)
    pen.disc(OWN, 0, 0, 0.8)
    pen.disc((255, 214, 130), 0.3, 0, 0.38)


def _scv(pen: _Pen) -> None:
    for side in (-0.65, 0.65):
        pen.plate((196, 204, 218), 0.75, side, 0.5, 0.2)
    pen.plate(blend(OWN, TEXT, 0.35), -0.1, 0, 0.8, 0.85, 0.3)
    pen.plate((246, 196, 84), 0.1, 0, 0.3, 0.4, 0.1)


def _zergling(pen: _Pen) -> None:
    pen.shape(_dark(ENEMY, 0.3), (0.4, 0), (-0.9, 1.15), (-0.4, 0), (-0.9, -1.15))
    pen.shape(ENEMY, (1.35, 0), (0, 0.62), (-1.2, 0), (0, -0.62))


def _baneling(pen: _Pen) -> None:
    pen.disc(ENEMY, 0.15, 0, 0.95)
    pen.disc((176, 240, 60), -0.15, 0, 0.85)
    pen.disc((232, 255, 170), -0.2, 0.2, 0.3)


def _roach(pen: _Pen) -> None:
    for side in (-1, 1):
        for x in (-0.6, 0, 0.6):
            pen.shape(_dark(ENEMY, 0.25), (x - 0.3, 0), (x + 0.3, 0), (x * 1.6, side * 1.3))
    pen.plate(ENEMY, 0, 0, 1.05, 0.75, 0.42)
    pen.plate(_dark(ENEMY), -0.25, 0, 0.55, 0.4, 0.2)
    pen.disc((176, 240, 60), 0.7, 0, 0.2)


def _shard(pen: _Pen) -> None:
    pen.disc((*CRYSTAL, 22), 0, 0, 1.15)
    _crystal(pen, 0, 0, 0.9)


def _field(pen: _Pen) -> None:
    for x, y, size in ((-0.55, 0, 0.42), (0.55, 0, 0.46), (0, 0.05, 0.58)):
        _crystal(pen, x, y, size)


def _beacon(pen: _Pen) -> None:
    pen.disc((*GOOD, 36), 0, 0, 1)
    pen.disc(GOOD, 0, 0, 1, 0.04)
    pen.disc(GOOD, 0, 0, 0.66, 0.07)
    pen.disc(GOOD, 0, 0, 0.16)


def _geyser(pen: _Pen) -> None:
    pen.plate((66, 76, 88), 0, 0, 0.92, 0.92, 0.45)
    pen.disc(_dark(GOOD), 0, 0, 0.5)
    pen.disc(GOOD, 0, 0, 0.25)


def _building(half: float, cut: float, emblem: Colour, dots: int) -> Callable[[_Pen], None]:
    def draw(pen: _Pen) -> None:
        pen.plate(_dark(OWN, 0.25), 0, 0, half, half, cut)
        pen.plate(_dark(OWN, 0.68), 0, 0, half - 0.07, half - 0.07, cut - 0.03)
        for dot in range(dots):
            x = (dot - (dots - 1) / 2) * 0.42
            pen.plate(emblem, x, 0, 0.4 / dots, 0.4, 0.2 / dots**2)

    return draw


_ARTWORK: dict[str, Callable[[_Pen], None]] = {
    "Marine": _marine,
    "SCV": _scv,
    "Zergling": _zergling,
    "Baneling": _baneling,
    "Roach": _roach,
    "NaturalMinerals": _shard,
    "MineralField": _field,
    "Beacon": _beacon,
    "VespeneGeyser": _geyser,
    "CommandCenter": _building(0.88, 0.4, OWN, 1),
    "Barracks": _building(0.8, 0.12, OWN, 3),
    "SupplyDepot": _building(0.76, 0.2, _dark(OWN, 0.3), 1),
    "Refinery": _building(0.86, 0.35, GOOD, 1),
    "selection": lambda pen: pen.disc(GOOD, 0, 0, 1.65, 0.16),
}
TURNING = ("Marine", "SCV", "Zergling", "Baneling", "Roach")


@functools.lru_cache(1024)
def sprite(name: str, radius: int, direction: int = 0) -> pygame.Surface:
    """A unit of a type that this release has never heard of is a plain disc."""
    pen = _Pen(2 * math.pi * direction / DIRECTIONS)
    _ARTWORK.get(name, lambda pen: pen.disc(TEXT, 0, 0, 1))(pen)
    side = max(round(2 * EXTENT * radius), 2)
    return pygame.transform.smoothscale(pen.canvas, (side, side))


@functools.lru_cache(64)
def unfinished_sprite(name: str, radius: int) -> pygame.Surface:
    """A building site: the building's ghost, under yellow stripes."""
    ghost = sprite(name, radius).copy()
    side = ghost.get_width()
    stripes = pygame.Surface((side, side))
    for x in range(0, 2 * side, max(radius // 2, 4)):
        pygame.draw.line(stripes, PLAN, (x, 0), (x - side, side), max(radius // 6, 1))
    ghost.blit(stripes, (0, 0), special_flags=pygame.BLEND_RGB_MAX)
    ghost.set_alpha(120)
    return ghost
