"""What stands beside the board: the score and clock, the action, and what the policy thought."""

import re

import numpy as np
import pygame

from minigames.records import CALL, SIZE, rows_of
from minigames.spec import functions as fn
from minigames.spec.geometry import pixel_of
from minigames.units import LOOPS_PER_SECOND
from viewer import paint
from viewer.board import heat_image
from viewer.moment import Moment
from viewer.paint import write

_TARGET_NAMES = ("first target", "second target")


def _clock(loops: float) -> str:
    return "{}:{:02}".format(*divmod(int(loops / LOOPS_PER_SECOND), 60))


def draw_header(surface: pygame.Surface, box: pygame.Rect, moment: Moment) -> None:
    track, em = moment.track, min(box.height / 3.2, box.width / 38)
    player = track.players[moment.frame]
    write(surface, str(player["score"]), 2.4 * em, paint.CRYSTAL, True, topright=box.topright)
    clock = f"{_clock(moment.loop)} / {_clock(track.loops)}"
    clock_box = write(surface, clock, 1.1 * em, topright=(box.right - 8 * em, box.top + 0.2 * em))
    room = clock_box.left - box.left - em
    write(
        surface,
        track.title,
        1.3 * em,
        bold=True,
        room=room,
        topleft=box.topleft,
    )
    about = f"{track.agent} · {track.label} · step_mul {track.step_mul} · seed {track.seed}"
    if player["supply_cap"]:
        about += f" · {player['minerals']} minerals · {player['gas']} gas"
        about += f" · supply {player['supply_used']}/{player['supply_cap']}"
    below = (box.left, box.top + 1.7 * em)
    write(surface, about, 0.9 * em, paint.FAINT, room=box.width - 7 * em, topleft=below)


def draw_ending(surface: pygame.Surface, board: pygame.Rect, ending: str, em: float) -> None:
    draw_banner(surface, board, f"Episode over: {ending}", em)


def draw_banner(surface: pygame.Surface, board: pygame.Rect, words: str, em: float) -> None:
    banner = pygame.Rect(0, 0, min((2 + 0.66 * len(words)) * em, board.width), 2.4 * em)
    banner.midbottom = board.centerx, round(board.bottom - em / 2)
    pygame.draw.rect(surface, paint.BACKGROUND, banner, border_radius=6)
    pygame.draw.rect(surface, paint.PLAN, banner, 1, 6)
    write(surface, words, 1.05 * em, paint.PLAN, True, banner.width - em, center=banner.center)


def _in_words(base_action: str) -> str:
    """The docs call the targets xy0 and xy1, which a spectator cannot know."""

    def target(match: re.Match[str]) -> str:
        return _TARGET_NAMES[int(match[2])] + " (minimap)" * bool(match[1])

    return re.sub(r"(map )?xy([01])", target, str(base_action).replace("box xy", "box from xy"))


def _call_detail(moment: Moment) -> str:
    track = moment.track
    call = rows_of(track.arrays["calls"], CALL)[moment.step]
    if track.arrays["targets_used"][moment.step].any():
        return f"at ({call['x']}, {call['y']})"
    # A base action that means to select reads a target, so this selection was the controller's.
    return (
        "selects first" if track.interface == "table" and fn.is_selection(call["function"]) else ""
    )


def draw_actions(surface: pygame.Surface, box: pygame.Rect, moment: Moment, em: float) -> None:
    """One line a base action, with its probability. The one taken is lit."""
    track, step = moment.track, moment.step
    taken = track.arrays["actions"][step, 0]
    probabilities = track.arrays.get("base_probabilities")
    write(surface, f"STEP {step + 1}", 0.8 * em, paint.FAINT, True, topleft=box.topleft)
    write(surface, _call_detail(moment), 0.8 * em, paint.GOOD, topright=box.topright)
    pitch = min(1.75 * em, (box.height - 1.4 * em) / len(track.base_actions))
    size = min(0.9 * em, 0.66 * pitch)
    for base, name in enumerate(track.base_actions):
        line = pygame.Rect(box.left, box.top + 1.4 * em + base * pitch, box.width, pitch * 0.86)
        share = float(base == taken if probabilities is None else probabilities[step, base])
        paint.bar(surface, tuple(line), share, paint.blend(paint.OWN, paint.CARD, 0.5), paint.CARD)
        colour, words = paint.TEXT if base == taken else paint.FAINT, line.inflate(-em, 0)
        if probabilities is not None:
            write(surface, f"{share:.0%}", size, colour, midright=words.midright)
            words.width -= round(3.2 * size)  # Room for "100%".
        write(surface, _in_words(name), size, colour, room=words.width, midleft=words.midleft)
        if base == taken:
            pygame.draw.rect(surface, paint.OWN, line, 1, 4)


def draw_targets(surface: pygame.Surface, box: pygame.Rect, moment: Moment, em: float) -> None:
    """Both 32x32 distributions. One that the step did not read is grey, or blank if none does."""
    arrays = moment.track.arrays
    side = max(int(min((box.width - em) / 2, box.height - 1.3 * em)), 1)
    for head, colour in enumerate(paint.TARGETS):
        square = pygame.Rect(box.left + head * (side + em), box.top + 1.3 * em, side, side)
        used = arrays["targets_used"][:, head]
        ink = colour if used[moment.step] else paint.FAINT
        names = _TARGET_NAMES if moment.track.interface == "table" else ("screen", "minimap")
        write(surface, names[head], 0.8 * em, ink, True, side, topleft=(square.left, box.top))
        surface.fill(paint.CARD, square)
        if used.any():
            glow = colour if used[moment.step] else paint.GRID
            image = heat_image(arrays["heat"][moment.step, head][None], (glow,))
            image = pygame.transform.scale(image, square.size)
            surface.blit(image, square, special_flags=pygame.BLEND_ADD)
        if not used[moment.step]:
            write(surface, "not read", 0.8 * em, paint.FAINT, room=side, center=square.center)
        else:
            x, y = pixel_of(int(arrays["actions"][moment.step, 1 + head]))
            chosen = square.left + (x + 0.5) * side / SIZE, square.top + (y + 0.5) * side / SIZE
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
