"""The playing field: ground, fog, trails, orders, plans and units."""

import dataclasses
import functools
import itertools

import numpy as np
import pygame

from common.evaluation.replay import HEAT_LEVELS, Track
from minigames.records import SIZE
from minigames.spec.geometry import CAMERA_WIDTH, MAP_SIZE
from minigames.units import OWN
from viewer import paint
from viewer.figures import draw_units
from viewer.moment import Moment, marine_numbers
from viewer.paint import Point, blend, stroke
from viewer.sprites import TURNING

_MARGIN = 0.6  # World units round the playable area.
_FOG_LIGHT = np.array([70, 150, 255], np.uint8)  # Unexplored, seen before, visible.
_TRAIL_LOOPS = 80
_TICKS = 8  # Along each side of the screen or the minimap.
_MOST_TRAILED = 16  # More units' trails and orders would hide the game.


@dataclasses.dataclass
class Overlays:
    heat: bool = True
    orders: bool = True
    trails: bool = True
    routes: bool = True


def heat_image(levels: np.ndarray, colours: tuple[paint.Colour, ...]) -> pygame.Surface:
    """One pixel a target, for levels [n, y, x] in n colours."""
    light = np.einsum("nyx,nc->xyc", levels / HEAT_LEVELS, np.array(colours, float))
    return pygame.surfarray.make_surface(np.minimum(light, 255).astype(np.uint8))


class Board:
    """Draws one track and its axes into as much of `space` as fits the map's shape."""

    def __init__(self, track: Track, space: pygame.Rect, em: float) -> None:
        self._track, self._em, self._numbers = track, em, marine_numbers(track)
        beside, above = 1.5 * em, 1.1 * em  # Room for the axes.
        space = pygame.Rect(
            space.left + beside, space.top + above, space.width - beside, space.height - above
        )
        left, bottom, right, top = track.playable
        width, height = right - left + 2 * _MARGIN, top - bottom + 2 * _MARGIN
        self._scale = max(min(space.width / width, space.height / height), 1)
        self.rect = pygame.Rect(0, 0, width * self._scale, height * self._scale)
        self.rect.center = space.center
        self._left, self._top = left - _MARGIN, top + _MARGIN
        self._ground = self._draw_ground()
        self._backdrop: tuple[tuple[int, bool], pygame.Surface] | None = None

    def draw(self, surface: pygame.Surface, moment: Moment, overlays: Overlays) -> None:
        key = moment.frame, overlays.heat
        if not self._backdrop or self._backdrop[0] != key:
            self._backdrop = key, self._draw_backdrop(moment, overlays.heat)
        view = self._backdrop[1].copy()
        walking = [kind["alliance"] == OWN and kind["name"] in TURNING for kind in moment.kinds]
        walkers = moment.units[np.array(walking, bool)]
        if len(walkers) > _MOST_TRAILED:
            walkers = walkers[walkers["selected"] > 0][:_MOST_TRAILED]
        if overlays.trails:
            self._draw_trails(view, moment, walkers)
        if overlays.routes and "routes" in self._track.arrays:
            self._draw_routes(view, moment)
        if overlays.orders:
            self._draw_orders(view, walkers)
        places = [self._at(x, y) for x, y in moment.units[["x", "y"]].tolist()]
        draw_units(view, moment, places, self._scale, self._numbers[moment.step])
        surface.blit(view, self.rect)
        self._draw_axes(surface)

    def world_at(self, position: Point) -> Point:
        """The point of the map under a point of the surface."""
        x, y = position[0] - self.rect.left, position[1] - self.rect.top
        return self._left + x / self._scale, self._top - y / self._scale

    def _at(self, x: float, y: float) -> Point:
        return float(x - self._left) * self._scale, float(self._top - y) * self._scale

    def _square(self, left: float, top: float, side: float) -> pygame.Rect:
        return pygame.Rect(self._at(left, top), (side * self._scale, side * self._scale))

    def _pixel_grid(self) -> tuple[str, pygame.Rect, int]:
        """The agent's view that the axes count in: its name, its place and its pixels a side."""
        if "visibility" in self._track.arrays:  # Under fog the screen moves.
            return "minimap", self._square(0, MAP_SIZE, MAP_SIZE), self._track.minimap
        x, y = self._track.camera
        square = self._square(x - CAMERA_WIDTH / 2, y + CAMERA_WIDTH / 2, CAMERA_WIDTH)
        return "screen", square, self._track.screen

    def _ticks(self) -> list[tuple[int, float, float]]:
        """Some pixels, each with the x of that column and the y of that row on the board."""
        _, square, size = self._pixel_grid()
        offsets = {p: (p + 0.5) * square.width / size for p in range(0, size, size // _TICKS)}
        return [(p, square.left + offset, square.top + offset) for p, offset in offsets.items()]

    def _draw_axes(self, surface: pygame.Surface) -> None:
        rect, em = self.rect, self._em
        write = functools.partial(paint.write, surface, size=0.7 * em, colour=paint.FAINT)
        title = write(f"{self._pixel_grid()[0]} x", bottomright=(rect.right, rect.top - 1))
        write("y", bottomright=(rect.left - 0.3 * em, rect.bottom))
        for pixel, x, y in self._ticks():
            if 0 <= x < title.left - rect.left - 0.7 * em:
                write(str(pixel), midbottom=(rect.left + x, rect.top - 1))
            if 0 <= y < rect.height - 1.3 * em:
                write(str(pixel), midright=(rect.left - 0.3 * em, rect.top + y))

    def _draw_ground(self) -> pygame.Surface:
        ground = pygame.Surface(self.rect.size)
        ground.fill(paint.BACKGROUND)
        pygame.draw.rect(
            ground, paint.GROUND, ground.get_rect(), border_radius=round(self._scale / 3)
        )
        for _, x, y in self._ticks():
            pygame.draw.line(ground, paint.GRID, (x, 0), (x, self.rect.height))
            pygame.draw.line(ground, paint.GRID, (0, y), (self.rect.width, y))
        return ground

    def _screen(self, moment: Moment) -> pygame.Rect:
        """Where the agent's screen lies on the board."""
        x, y = self._track.camera
        if "visibility" in self._track.arrays:
            player = self._track.players[moment.frame]
            x, y = player["camera_x"], MAP_SIZE - player["camera_y"]
        return self._square(x - CAMERA_WIDTH / 2, y + CAMERA_WIDTH / 2, CAMERA_WIDTH)

    def _draw_backdrop(self, moment: Moment, heat: bool) -> pygame.Surface:
        arrays, backdrop = self._track.arrays, self._ground.copy()
        if "visibility" in arrays:
            self._draw_fog(backdrop, moment)
        elif heat and "heat" in arrays:
            screen = self._screen(moment)
            strength = 0.6 * arrays["targets_used"][moment.step, :, None, None]
            glow = heat_image(arrays["heat"][moment.step] * strength, paint.TARGETS)
            backdrop.blit(
                pygame.transform.scale(glow, screen.size), screen, special_flags=pygame.BLEND_ADD
            )
        return backdrop

    def _draw_fog(self, backdrop: pygame.Surface, moment: Moment) -> None:
        """And the outline of the agent's screen, which moves on a map with fog."""
        visibility = np.minimum(self._track.arrays["visibility"][moment.frame].T, 2)
        fog = pygame.surfarray.make_surface(np.repeat(_FOG_LIGHT[visibility][..., None], 3, 2))
        entire_map = self._square(0, MAP_SIZE, MAP_SIZE)
        fog = pygame.transform.smoothscale(fog, entire_map.size)
        backdrop.blit(fog, entire_map, special_flags=pygame.BLEND_MULT)
        pygame.draw.rect(backdrop, blend(paint.FAINT, paint.GROUND, 0.5), self._screen(moment), 1)

    def _draw_trails(self, view: pygame.Surface, moment: Moment, walkers: np.ndarray) -> None:
        paths = {tag: [self._at(x, y)] for tag, x, y in walkers[["tag", "x", "y"]].tolist()}
        frames = max(_TRAIL_LOOPS // self._track.step_mul, 2)
        for frame in range(moment.frame, max(moment.frame - frames, -1), -1):
            for tag, x, y in self._track.units(frame)[["tag", "x", "y"]].tolist():
                if tag in paths:
                    paths[tag].append(self._at(x, y))
        for path in paths.values():
            for age, (start, end) in enumerate(itertools.pairwise(path)):
                colour = blend(paint.OWN, paint.GROUND, 0.35 + 0.65 * age / frames)
                stroke(view, colour, start, end, self._scale / 12)

    def _draw_routes(self, view: pygame.Surface, moment: Moment) -> None:
        screen = self._screen(moment)
        legs = self._track.part("routes", moment.step) * screen.width / SIZE + screen.topleft
        for start, end in legs.tolist():
            stroke(view, blend(paint.PLAN, paint.GROUND, 0.25), start, end, self._scale / 20)

    def _draw_orders(self, view: pygame.Surface, walkers: np.ndarray) -> None:
        for unit in walkers:
            colour = blend(paint.GOOD, paint.GROUND, 0.2 if unit["selected"] else 0.55)
            points = [self._at(unit[f"x{leg}"], unit[f"y{leg}"]) for leg in ("", 0, 1)]
            for start, end in itertools.pairwise(points[: int(unit["orders"]) + 1]):
                stroke(view, colour, start, end, self._scale / 24)
                pygame.draw.circle(view, colour, end, max(self._scale / 9, 2))
