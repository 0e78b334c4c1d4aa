"""The legend below the board: the kinds of unit and of line that an episode has."""

import pygame

from common.evaluation.replay import Track
from minigames.records import SCENE, rows_of
from minigames.units import ENEMY
from viewer import paint
from viewer.figures import ENEMY_SHOT, OWN_SHOT
from viewer.sprites import sprite

# These types have other names in the game's data than in the docs.
_NAMES = {
    "NaturalMinerals": "shard",
    "MineralField": "minerals",
    "VespeneGeyser": "geyser",
    "CommandCenter": "base",
    "SupplyDepot": "depot",
    "SCV": "SCV",
}


def _entries(track: Track, radius: int) -> list[tuple[str, pygame.Surface | paint.Colour]]:
    """Each meaning, with its sprite or the colour of its line."""
    units = rows_of(track.arrays["units"], SCENE)
    kinds = [track.unit_types[int(kind)] for kind in sorted(set(units["kind"].tolist()))]
    entries: list[tuple[str, pygame.Surface | paint.Colour]] = [
        (_NAMES.get(name, name.lower()), sprite(name, radius))
        for name in (str(kind["name"]) for kind in kinds)
    ]
    entries += [("selected", sprite("selection", radius)), ("order", paint.GOOD)]
    entries += [("trail", paint.OWN)] + [("plan", paint.PLAN)] * ("routes" in track.arrays)
    if units["victim"].any():
        entries.append(("our shot", OWN_SHOT))
    if any(kind["alliance"] == ENEMY for kind in kinds):
        entries.append(("their attack", ENEMY_SHOT))
    return entries


def draw_legend(track: Track, width: int, em: float) -> pygame.Surface:
    """It takes as many lines as it needs."""
    pitch, size = round(1.4 * em), 0.75 * em
    entries = _entries(track, max(round(0.36 * em), 2))
    sheet = pygame.Surface((max(width, 1), max(pitch * len(entries), 1)))
    sheet.fill(paint.BACKGROUND)
    x, y = 0.0, pitch / 2
    for meaning, symbol in entries:
        if x and x + 1.5 * em + paint.text_width(meaning, size) > width:
            x, y = 0, y + pitch
        if isinstance(symbol, pygame.Surface):
            sheet.blit(symbol, symbol.get_rect(center=(x + 0.6 * em, y)))
        else:
            paint.stroke(sheet, symbol, (x + 0.1 * em, y), (x + 1.1 * em, y), em / 10)
        x = (
            paint.write(sheet, meaning, size, paint.FAINT, midleft=(x + 1.5 * em, y)).right
            + 0.8 * em
        )
    return sheet.subsurface(0, 0, sheet.get_width(), y + pitch / 2)
