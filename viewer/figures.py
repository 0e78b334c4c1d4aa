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

_SMALLEST_RADIUS = 1 / 70  # Of the board's width. On a large map, true sizes would be specks.
_CROWD = 40  # With more units than this, only the hurt ones have a health bar.


def draw_units(view: pygame.Surface, moment: Moment, places: list[Point], scale: float) -> None:
    """`places` has each unit's place in the view, and `scale` is in pixels a world unit."""
    kinds = moment.kinds
    by_tag = dict(zip(moment.units["tag"].tolist(), places, strict=True))
    ground_up = sorted(
        zip(moment.units, kinds, places, strict=True),
        key=lambda entry: (entry[1]["name"] in TURNING, entry[1]["alliance"] != NEUTRAL),
    )
    for unit, kind, at in ground_up:
        radius = round(max(kind["radius"] * scale, _SMALLEST_RADIUS * view.get_width()))
        flashing = unit["cooldown"] > 0 and (moment.loop + unit["tag"]) % 6 < 3
        if flashing and unit["victim"] in by_tag:
            colour = paint.ENEMY if kind["alliance"] == ENEMY else paint.PLAN
            stroke(view, colour, at, by_tag[unit["victim"]], 0.5)
        for image in _images(unit, kind, radius):
            view.blit(image, image.get_rect(center=(round(at[0]), round(at[1]))))
        if kind["alliance"] != NEUTRAL:
            above = radius * (2.3 if kind["name"] in TURNING else 0.7)
            box = (at[0] - radius, at[1] - above, 2 * radius, max(scale / 9, 2))
            _draw_bar(view, box, unit, kind, unit["selected"] and len(places) < _CROWD)


def _images(unit: Record, kind: Kind, radius: int) -> list[pygame.Surface]:
    if kind["name"] in TURNING:
        direction = round(unit["facing"] / math.tau * DIRECTIONS) % DIRECTIONS
        body, ring = sprite(kind["name"], radius, direction), radius
    else:
        draw = unfinished_sprite if unit["progress"] < 1 else sprite
        body, ring = draw(kind["name"], radius), radius * 2 // 3
    return [body, sprite("selection", ring)] if unit["selected"] else [body]


def _draw_bar(
    view: pygame.Surface, box: tuple[float, ...], unit: Record, kind: Kind, always: bool
) -> None:
    """How far a building has come, or else the unit's health."""
    health = min(max(unit["health"] / max(kind["health"], 1), 0), 1)
    if unit["progress"] < 1:
        paint.bar(view, box, unit["progress"], paint.PLAN, paint.BACKGROUND)
    elif always or health < 0.995:
        paint.bar(view, box, health, blend(paint.ENEMY, paint.GOOD, health), paint.BACKGROUND)
