"""The one renderer, for the window and for videos: tracks side by side, at any size and instant."""

import pygame

from common.evaluation.replay import Track
from viewer import paint, panels
from viewer.board import Board, Overlays
from viewer.legend import draw_legend
from viewer.moment import Moment, moment_at


def natural_size(tracks: list[Track]) -> tuple[int, int]:
    return (1024, 576) if len(tracks) == 1 else (min(576 * len(tracks), 1536), 672)


class _Pane:
    """One track's share of the picture. The panels go beside the board, or below it."""

    def __init__(self, track: Track, box: pygame.Rect) -> None:
        wide = box.width > 1.35 * box.height
        columns, lines = (66, 36) if wide else (38, 44)
        self._em = em = min(box.width / columns, box.height / lines)
        inner = box.inflate(-2 * em, -2 * em)
        self._header = pygame.Rect(inner.left, inner.top, inner.width, 3.2 * em)
        body = pygame.Rect(inner.left, inner.top + 3.6 * em, inner.width, inner.height - 3.6 * em)
        place_panels = self._panels_beside if wide else self._panels_below
        space = place_panels(track, body)
        self._legend = draw_legend(track, space.width - round(1.5 * em), em)
        space.height -= self._legend.get_height() + round(0.3 * em)
        self._board = Board(track, space, em)
        self._legend_at = space.left + 1.5 * em, self._board.rect.bottom + 0.3 * em

    def _panels_beside(self, track: Track, body: pygame.Rect) -> pygame.Rect:
        """Returns the space that is left for the board."""
        em, (left, top, width, height) = self._em, body
        side, tall = 19 * em, 11.2 * em * ("heat" in track.arrays)
        x = left + width - side
        listing = min((2.2 + 1.75 * len(track.base_actions)) * em, height - tall - 4.5 * em)
        self._targets = pygame.Rect(x, top, side, tall)
        self._actions = pygame.Rect(x, top + tall, side, listing - 0.8 * em)
        self._history = pygame.Rect(x, top + tall + listing, side, height - tall - listing)
        return pygame.Rect(left, top, width - side - em, height)

    def _panels_below(self, track: Track, body: pygame.Rect) -> pygame.Rect:
        em, (left, top, width, height) = self._em, body
        listing, tall = 0.56 * width, 8.2 * em * ("heat" in track.arrays)
        x, y, side = left + listing + em, top + height - 12 * em, width - listing - em
        self._actions = pygame.Rect(left, y, listing, 12 * em)
        self._targets = pygame.Rect(x, y, side, tall - 0.3 * em)
        self._history = pygame.Rect(x, y + tall, side, 12 * em - tall)
        return pygame.Rect(left, top, width, height - 12.6 * em)

    def draw(self, surface: pygame.Surface, moment: Moment, overlays: Overlays) -> None:
        self._board.draw(surface, moment, overlays)
        surface.blit(self._legend, self._legend_at)
        panels.draw_header(surface, self._header, moment)
        panels.draw_actions(surface, self._actions, moment, self._em)
        panels.draw_history(surface, self._history, moment, self._em)
        if "heat" in moment.track.arrays:
            panels.draw_targets(surface, self._targets, moment, self._em)
        if moment.ending:
            panels.draw_ending(surface, self._board.rect, moment.ending, self._em)


class Renderer:
    def __init__(self, tracks: list[Track], size: tuple[int, int]) -> None:
        self._tracks = tracks
        width = size[0] // len(tracks)
        self._panes = [
            _Pane(t, pygame.Rect(i * width, 0, width, size[1])) for i, t in enumerate(tracks)
        ]

    def draw(self, surface: pygame.Surface, loop: float, overlays: Overlays) -> None:
        surface.fill(paint.BACKGROUND)
        for track, pane in zip(self._tracks, self._panes, strict=True):
            pane.draw(surface, moment_at(track, loop), overlays)
