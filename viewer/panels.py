"""What stands beside the board: the score and clock, the action, and what the policy thought."""

import numpy as np
import pygame

from minigames.records import CALL, SIZE, rows_of
from minigames.spec import functions as fn
from minigames.units import LOOPS_PER_SECOND
from viewer import paint
from viewer.board import heat_image
from viewer.moment import Moment
from viewer.paint import write

_SELECTIONS = range(fn.SELECT_POINT, fn.SELECT_ARMY + 1)


def _clock(loops: float) -> str:
    return "{}:{:02}".format(*divmod(int(loops / LOOPS_PER_SECOND), 60))


def draw_header(surface: pygame.Surface, box: pygame.Rect, moment: Moment) -> None:
    track, em = moment.track, min(box.height / 3.2, box.width / 38)
    player = track.players[moment.frame]
    write(surface, track.map, 1.3 * em, bold=True, topleft=box.topleft)
    about = f"{track.agent} · {track.label} · step_mul {track.step_mul}"
    if player["supply_cap"]:
        about += f" · {player['minerals']} minerals"
        about += f" · supply {player['supply_used']}/{player['supply_cap']}"
    write(surface, about, 0.9 * em, paint.FAINT, topleft=(box.left, box.top + 1.7 * em))
    write(surface, str(player["score"]), 2.4 * em, paint.CRYSTAL, True, topright=box.topright)
    clock = f"{_clock(moment.loop)} / {_clock(track.loops)}"
    write(surface, clock, 1.1 * em, topright=(box.right - 8 * em, box.top + 0.2 * em))


def draw_actions(surface: pygame.Surface, box: pygame.Rect, moment: Moment, em: float) -> None:
    """One line a base action, with its probability. The one taken is lit."""
    track, step = moment.track, moment.step
    base, call = track.arrays["actions"][step, 0], rows_of(track.arrays["calls"], CALL)[step]
    probabilities = (
        track.arrays["base_probabilities"][step] if "base_probabilities" in track.arrays else None
    )
    only_selects = call["function"] in _SELECTIONS and not track.rows[base].startswith("select")
    detail = "selects first" if only_selects else ""
    if call["function"] > fn.SELECT_ARMY and call["function"] not in fn.QUICK_COMMANDS:
        detail = f"at ({call['x']}, {call['y']})"
    write(surface, f"STEP {step + 1}", 0.8 * em, paint.FAINT, True, topleft=box.topleft)
    write(surface, detail, 0.8 * em, paint.GOOD, topright=box.topright)
    pitch = min(1.75 * em, (box.height - 1.4 * em) / len(track.rows))
    for row, name in enumerate(track.rows):
        line = pygame.Rect(box.left, box.top + 1.4 * em + row * pitch, box.width, pitch * 0.86)
        share = float(row == base if probabilities is None else probabilities[row])
        paint.bar(surface, tuple(line), share, paint.blend(paint.OWN, paint.CARD, 0.5), paint.CARD)
        size, colour = min(0.9 * em, 0.66 * pitch), paint.TEXT if row == base else paint.FAINT
        write(surface, name, size, colour, midleft=(line.left + em / 2, line.centery))
        if probabilities is not None:
            write(
                surface, f"{share:.0%}", size, colour, midright=(line.right - em / 2, line.centery)
            )
        if row == base:
            pygame.draw.rect(surface, paint.OWN, line, 1, 4)


def draw_targets(surface: pygame.Surface, box: pygame.Rect, moment: Moment, em: float) -> None:
    """Both 32x32 distributions, and the target that the step used."""
    arrays = moment.track.arrays
    side = max(int(min((box.width - em) / 2, box.height - 1.3 * em)), 1)
    for head, colour in enumerate(paint.TARGETS):
        square = pygame.Rect(box.left + head * (side + em), box.top + 1.3 * em, side, side)
        write(surface, f"xy{head}", 0.8 * em, colour, True, topleft=(square.left, box.top))
        image = heat_image(arrays["heat"][moment.step, head][None], (colour,))
        surface.fill(paint.CARD, square)
        surface.blit(
            pygame.transform.scale(image, square.size), square, special_flags=pygame.BLEND_ADD
        )
        if not arrays["targets_used"][moment.step, head]:
            continue
        row, column = divmod(int(arrays["actions"][moment.step, 1 + head]), SIZE)
        chosen = square.left + (column + 0.5) * side / SIZE, square.top + (row + 0.5) * side / SIZE
        pygame.draw.circle(surface, paint.TEXT, chosen, side / SIZE + 2, 1)


def draw_history(surface: pygame.Surface, box: pygame.Rect, moment: Moment, em: float) -> None:
    """The policy's value so far, or for other agents the score."""
    track = moment.track
    valued = "value" in track.arrays
    series = track.arrays["value"] if valued else track.players["score"][1:]
    write(surface, "VALUE" if valued else "SCORE", 0.8 * em, paint.FAINT, True, topleft=box.topleft)
    if valued:
        write(surface, f"{series[moment.step]:.2f}", 0.8 * em, topright=box.topright)
    plot = pygame.Rect(box.left, box.top + 1.3 * em, box.width, max(box.height - 1.3 * em, 1))
    pygame.draw.rect(surface, paint.CARD, plot, border_radius=4)
    if moment.step > 0:
        low, high, inner = min(series.min(), 0), series.max(), plot.inflate(-6, -8)
        xs = inner.left + np.arange(moment.step + 1) * inner.width / len(series)
        ys = inner.bottom - (series[: moment.step + 1] - low) * inner.height / max(high - low, 1e-6)
        pygame.draw.aalines(surface, paint.CRYSTAL, False, np.column_stack([xs, ys]).tolist())
