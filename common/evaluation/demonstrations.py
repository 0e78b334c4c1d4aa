"""Replays as a teacher. Each is played again from its seed, to see what its player saw."""

import contextlib
import itertools
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from common.config.settings import Settings
from common.evaluation.recordings import describe_maps, read_recordings, settings_of
from common.evaluation.replay import Track
from common.evaluation.report import is_simulated
from minigames.control.matching import CallMatcher
from minigames.envs.vector import MinigameVectorEnv
from minigames.errors import UserError
from minigames.records import CALL, plain, rows_of
from minigames.spec import functions as fn
from minigames.spec.arguments import action_sizes, actions_of
from minigames.spec.interfaces import pysc2_interface
from minigames.spec.maps import title_of

MAX_STEPS = 20_000_000
_AT_ONCE = 64

log = logging.getLogger("sc2-a2c")


class Demonstration(NamedTuple):
    seed: int
    calls: np.ndarray  # CALL [T]
    actions: np.ndarray  # [T, parts], in the run's interface.
    taught: np.ndarray  # bool [T]: whether the action stands for the call.


def _tracks_of_the_map(source: Path, settings: Settings) -> Iterator[tuple[Path, Track]]:
    """Replays of other maps and variations may share the folder."""
    others, found = [], False
    for path, track in read_recordings(source):
        if (track.map, track.variation) == (settings.map, dict(settings.variation)):
            _check(path, track, settings)
            found = True
            yield path, track
        else:
            others.append(settings_of(track))
    if not found:
        ours = title_of(settings.map, dict(settings.variation))
        raise UserError(f"{source} is of {describe_maps(others)}, not {ours}.")
    if others:
        log.info("Passing over %s recorded episodes of %s.", len(others), describe_maps(others))


def _check(path: Path, track: Track, settings: Settings) -> None:
    for name, value in settings_of(track).items():
        if value != getattr(settings, name):
            raise UserError(f"{path} was played with {name} {value}, so the run needs that too.")
    if not is_simulated(track.label):
        raise UserError(f"{path} is from the real game, which the simulator cannot play again.")
    calls, interface = track.arrays["calls"], pysc2_interface(track.screen, track.minimap)
    is_sound = isinstance(track.seed, int) and 0 <= track.seed < 2**32 and calls.dtype == np.int32
    is_sound = is_sound and calls.min() >= 0 and bool(np.isin(calls[:, 0], fn.ALL).all())
    if not (
        is_sound and (actions_of(rows_of(calls, CALL), interface) < action_sizes(interface)).all()
    ):
        raise UserError(f"{path} is a damaged replay: it has calls that no game takes.")


def _play_again(tracks: list[tuple[Path, Track]], settings: Settings) -> list[Demonstration]:
    """Checks that each gives the recorded game, and finds the actions that stand for its calls."""
    interface = pysc2_interface(settings.screen, settings.minimap, (), ())
    in_table, lengths = (
        settings.interface == "table",
        np.array([track.steps for _, track in tracks]),
    )
    calls = np.zeros((lengths.max(), len(tracks)), CALL)
    for g, (_, track) in enumerate(tracks):
        calls[: track.steps, g] = rows_of(track.arrays["calls"], CALL)
    env = MinigameVectorEnv(
        settings.spec,
        len(tracks),
        step_mul=settings.step_mul,
        interface="table" if in_table else interface,
        autoreset_mode="Disabled",
        **settings.backend_options,
    )
    by_calls = np.array([in_table and track.interface == "pysc2" for _, track in tracks])
    matcher = CallMatcher(env.map, by_calls, len(calls))
    with contextlib.closing(env):
        observation, _ = env.reset(options={"seeds": np.array([t.seed for _, t in tracks])})
        for step, made in enumerate(calls):
            if by_calls.any():
                env.controller.decide(matcher.match(step, made, observation))
                env.controller.overrule(made)
            observation, *_ = env.step_calls(made, np.zeros(len(made)))
            players = plain(env.backend.frames.player)
            for g in np.flatnonzero(step < lengths).tolist():
                if (players[g] != tracks[g][1].arrays["players"][step + 1]).any():
                    raise UserError(
                        f"{tracks[g][0]} plays out differently at step {step + 1}, so it was"
                        " recorded under other rules. Record it again with this release."
                    )
    matched, taught = matcher.result()
    demonstrations = []
    for g, (_, track) in enumerate(tracks):
        own, all_taught = calls[: track.steps, g].copy(), np.ones(track.steps, bool)
        if by_calls[g]:
            parts = matched[: track.steps, g], taught[: track.steps, g]
        elif in_table:
            parts = np.clip(track.arrays["actions"], 0, env.limits - 1).astype(np.int32), all_taught
        else:
            parts = actions_of(own, interface), all_taught
        demonstrations.append(Demonstration(track.seed, own, *parts))
    return demonstrations


def load_demonstrations(settings: Settings) -> list[Demonstration]:
    if not settings.demonstrations:
        return []
    source = Path(settings.demonstrations)
    waiting = _tracks_of_the_map(source, settings)
    demonstrations, steps = [], 0
    while tracks := list(itertools.islice(waiting, _AT_ONCE)):
        if (steps := steps + sum(track.steps for _, track in tracks)) > MAX_STEPS:
            raise UserError(f"{source} has over {MAX_STEPS:,} steps, the limit for demonstrations.")
        demonstrations += _play_again(tracks, settings)
    taught = np.concatenate([d.taught[d.calls["function"] != fn.NO_OP] for d in demonstrations])
    if not taught.any():
        raise UserError(f"No call in {source} is one that this run's actions can make.")
    log.info(
        "Learning from %s recorded episodes, with %s steps in all.",
        len(demonstrations),
        f"{steps:,}",
    )
    if not taught.all():
        log.info(
            "%.0f%% of their calls fit no base action, and are left out. See --interface pysc2.",
            100 * (1 - taught.mean()),
        )
    return demonstrations
