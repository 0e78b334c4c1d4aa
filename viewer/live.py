"""Draws games that are still being played, for Gymnasium's render() and for a person."""

import functools
import warnings
from typing import TYPE_CHECKING

import numpy as np
import pygame

from common.evaluation.recorder import Recorder
from viewer import paint, panels
from viewer.board import Board, Overlays
from viewer.moment import Moment, moment_at
from viewer.window import has_display

if TYPE_CHECKING:
    from minigames.envs.vector import MinigameVectorEnv

_SIZE = (640, 512)
_REMEMBERED_STEPS = 10  # For trails.


class LiveGame:
    """One game's header and board. Call `update` after each step."""

    def __init__(
        self,
        env: MinigameVectorEnv,
        game: int,
        agent: str,
        physics: dict[str, float] | None = None,
    ) -> None:
        self._env, self._game = env, game
        self._new_recorder = functools.partial(Recorder, env, agent, physics, game)
        self._recorder = self._new_recorder()
        self.track = self._recorder.track()

    def update(self) -> None:
        loop, shown = (
            self._env.backend.frames.player["loop"][self._game],
            self.track.players["loop"],
        )
        if loop > shown[-1]:
            self._recorder.add_frame()
        elif loop < shown[-1] or loop == 0:
            self._recorder = self._new_recorder()
        self.track = self._recorder.track(_REMEMBERED_STEPS)

    def draw(self, surface: pygame.Surface, box: pygame.Rect, loop: float) -> tuple[Board, Moment]:
        em = min(box.width / 40, box.height / 32)
        inner, moment = box.inflate(-2 * em, -2 * em), moment_at(self.track, loop)
        space = pygame.Rect(inner.left, inner.top + 3.6 * em, inner.width, inner.height - 3.6 * em)
        board = Board(self.track, space, em)
        surface.fill(paint.BACKGROUND)
        board.draw(surface, moment, Overlays())
        panels.draw_header(surface, pygame.Rect(inner.topleft, (inner.width, 3.2 * em)), moment)
        if self._env.backend.frames.status["ended"][self._game] and moment.ending:
            panels.draw_ending(surface, board.rect, moment.ending, em)
        return board, moment


class LiveView:
    """What an environment's `render` calls."""

    def __init__(self, env: MinigameVectorEnv) -> None:
        self._in_window, self._rate = env.render_mode == "human", env.metadata["render_fps"]
        self._unseen = self._in_window and not has_display()
        if self._unseen:  # Not an error, since Gymnasium's check_env tries every mode.
            warnings.warn('There is no display for render_mode="human".', stacklevel=2)
            return
        count = 1 if self._in_window else env.num_envs
        self._games = [LiveGame(env, game, "agent") for game in range(count)]
        self._surface = pygame.display.set_mode(_SIZE) if self._in_window else pygame.Surface(_SIZE)
        if self._in_window:
            pygame.display.set_caption("sc2-a2c")
        self._clock = pygame.time.Clock()

    def render(self) -> tuple[np.ndarray, ...] | None:
        if self._unseen:
            return None
        pictures = []
        for game in self._games:
            game.update()
            game.draw(self._surface, self._surface.get_rect(), np.inf)
            if not self._in_window:
                pictures.append(pygame.surfarray.array3d(self._surface).swapaxes(0, 1).copy())
        if not self._in_window:
            return tuple(pictures)
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(self._rate)
        return None

    def close(self) -> None:
        if self._in_window:
            pygame.display.quit()
