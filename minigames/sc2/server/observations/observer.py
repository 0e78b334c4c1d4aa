"""Puts an observation together from the news, the player, the score, the units and the layers."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from s2clientprotocol import sc2api_pb2 as api

from minigames.sc2.server.abilities import ABILITIES, MAKING
from minigames.sc2.server.game.coordinates import TAG_BASE, cells_of
from minigames.sc2.server.game.errors import RESULT_OF
from minigames.sc2.server.game.match import Match
from minigames.sc2.server.game.score import write_score
from minigames.sc2.server.observations.layers import FeatureLayers, write_grid
from minigames.sc2.server.observations.units import write_panels, write_raw_units
from minigames.sim.frames import write_frames
from minigames.spec import functions as fn

_ONLY = np.ones(1, bool)


@functools.cache
def _abilities(available: int, unknown: tuple[int, ...]) -> Any:
    part = api.Observation()
    for function, ability in ABILITIES.items():
        if available & fn.BIT[function]:
            aimed = function in fn.SCREEN_COMMANDS
            part.abilities.add(ability_id=ability.ids_without(unknown)[0], requires_point=aimed)
    return part


@contextlib.contextmanager
def _fog_lifted(match: Match) -> Iterator[None]:
    visible = match.sim.games["visible"][0]
    before = visible.copy()
    left, bottom, right, top = match.coordinates.playable
    visible[bottom:top] = (1 << right) - (1 << left)
    try:
        yield
    finally:
        visible[:] = before


class Observer:
    def __init__(self, match: Match) -> None:
        self._match = match
        self._layers = FeatureLayers(match) if match.options.HasField("feature_layer") else None

    def write(self, reply: Any, disable_fog: bool) -> None:
        match = self._match
        match.replay.add(match.sim)
        self._write_news(reply)
        lifted = disable_fog and match.setup.spec.fog
        with _fog_lifted(match) if lifted else contextlib.nullcontext():
            self._write_observation(reply.observation)
        if match.game.ended:
            survived = match.game.loop >= match.game.loops
            reply.player_result.add(player_id=1, result=api.Victory if survived else api.Defeat)
            if match.setup.computer is not None:
                reply.player_result.add(player_id=2, result=api.Defeat if survived else api.Victory)

    def _write_news(self, reply: Any) -> None:
        match, game = self._match, self._match.sim.games[0]
        reply.MergeFrom(match.news)
        match.news.Clear()
        if game["failure_count"]:
            for tag, product, refusal in game["failures"][: game["failure_count"]].tolist():
                reply.action_errors.add(
                    unit_tag=tag + TAG_BASE, ability_id=MAKING[product], result=RESULT_OF[refusal]
                )
            game["failure_count"] = 0

    def _write_observation(self, observation: Any) -> None:
        match, sim, frames = self._match, self._match.sim, self._match.sim.frames
        write_frames(sim.games, sim.units, _ONLY, frames.status, frames.player, frames.units)
        player, common = frames.player[0], observation.player_common
        available = int(frames.status["available"][0])
        observation.MergeFrom(_abilities(available, match.setup.version.unknown_abilities))
        observation.game_loop = player["loop"]
        common.player_id, common.minerals, common.vespene = 1, player["minerals"], player["gas"]
        common.food_used, common.food_cap = player["supply_used"], player["supply_cap"]
        common.army_count = player["army"]
        common.food_army = frames.status["army_supply"][0]
        common.food_workers, common.idle_worker_count = player["workers"], player["idle_workers"]
        if match.options.score:
            write_score(match, observation.score)
        if match.options.raw:
            self._write_raw(observation.raw_data)
        if self._layers:
            self._layers.write(observation.feature_layer_data)
        write_panels(match.units, observation.ui_data)

    def _write_raw(self, raw: Any) -> None:
        match, game, coordinates = self._match, self._match.sim.games[0], self._match.coordinates
        camera = game["camera"]
        coordinates.write_point(raw.player.camera, float(camera["x"]), float(camera["y"]))
        existing = set(match.units["tag"].tolist())
        raw.event.dead_units.extend(t + TAG_BASE for t in match.shown_tags if t not in existing)
        match.shown_tags = write_raw_units(match, raw)
        sight = np.maximum(2 * cells_of(game["visible"]), cells_of(game["explored"]))
        write_grid(match, raw.map_state.visibility, sight)
        write_grid(match, raw.map_state.creep, np.zeros(sight.shape, bool))
