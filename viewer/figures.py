"""The units on the board: their sprites, shots, selection rings and bars."""

import math
from typing import Any

import pygame

from minigames.records import Record
from minigames.units import ENEMY, NEUTRAL
from viewer import paint
from viewer.moment import Moment
from viewer.paint import Point, blend, stroke
from viewer.sprites import DIRECTIONS, TURNING, sprite, unfinished_sprite

Kind = dict[str, Any]  # One of a track's `unit_types`.

OWN_SHOT, ENEMY_SHOT = paint.TEXT, paint.ENEMY

_SMALLEST_RADIUS = 1 / 70  # Of the board's width. On a large map, true sizes would be specks.


def draw_units(
    view: pygame.Surface, moment: Moment, places: list[Point], scale: float, numbers: dict[int, int]
) -> None:
    """`places` are in the view, `scale` is in pixels a world unit, and `numbers` go by tag."""
    by_tag = dict(zip(moment.units["tag"].tolist(), places, strict=True))
    ground_up = sorted(
        zip(moment.units, moment.kinds, places, strict=True),
        key=lambda entry: (entry[1]["name"] in TURNING, entry[1]["alliance"] != NEUTRAL),
    )
    least = _SMALLEST_RADIUS * view.get_width()
    figures = [(*entry, round(max(entry[1]["radius"] * scale, least))) for entry in ground_up]
    for unit, kind, (x, y), radius in figures:
        flashing = unit["cooldown"] > 0 and (moment.loop + unit["tag"]) % 6 < 3
        if flashing and unit["victim"] in by_tag:
            colour = ENEMY_SHOT if kind["alliance"] == ENEMY else OWN_SHOT
            stroke(view, colour, (x, y), by_tag[unit["victim"]], 0.5)
        for image in _images(unit, kind, radius):
            view.blit(image, image.get_rect(center=(round(x), round(y))))
    for unit, kind, (x, y), radius in figures:  # No sprite may cover a number or a bar.
        number = numbers.get(int(unit["tag"]))
        if number is not None:
            pygame.draw.circle(view, paint.TEXT, (x, y), 0.9 * radius)
            paint.write(view, str(number), 1.6 * radius, paint.BACKGROUND, True, center=(x, y))
        elif kind["alliance"] != NEUTRAL:
            # The bar lies on the unit's own body, because its neighbours stand right against it.
            box = pygame.Rect(x - 0.85 * radius, y + 0.1 * radius, 1.7 * radius, max(scale / 6, 4))
            _draw_bar(view, box, unit, kind)


def _images(unit: Record, kind: Kind, radius: int) -> list[pygame.Surface]:
    if kind["name"] in TURNING:
        direction = round(unit["facing"] / math.tau * DIRECTIONS) % DIRECTIONS
        body, ring = sprite(kind["name"], radius, direction), radius
    else:
        draw = unfinished_sprite if unit["progress"] < 1 else sprite
        body, ring = draw(kind["name"], radius), radius * 2 // 3
    return [body, sprite("selection", ring)] if unit["selected"] else [body]


def _draw_bar(view: pygame.Surface, box: pygame.Rect, unit: Record, kind: Kind) -> None:
    """How far a building has come, or else the health of a unit that is hurt."""
    health = min(max(unit["health"] / max(kind["health"], 1), 0), 1)
    if unit["progress"] < 1:
        share, colour = unit["progress"], paint.PLAN
    elif health < 0.995:
        share, colour = health, blend(paint.ENEMY, paint.GOOD, health)
    else:
        return
    view.fill(paint.BACKGROUND, box)
    paint.bar(view, tuple(box.inflate(-2, -2)), share, colour, paint.BACKGROUND)
