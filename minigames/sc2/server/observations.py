"""A simulated game as the protocol's observation."""

import functools
from typing import Any

import numpy as np
from s2clientprotocol import sc2api_pb2 as api
from s2clientprotocol import score_pb2, spatial_pb2

from minigames.sc2.server.abilities import ABILITIES
from minigames.sc2.server.unit_reports import write_panels, write_raw_units
from minigames.sim.frames import write_frames
from minigames.sim.layers import ALL_MINIMAP_LAYERS, ALL_SCREEN_LAYERS, draw_layers
from minigames.spec import functions as fn

_WIDE_LAYERS = ("unit_type", "unit_hit_points")
_ONLY = np.ones(1, bool)


def write_image(image: Any, pixels: np.ndarray, bits: int) -> None:
    image.bits_per_pixel = bits
    image.size.y, image.size.x = pixels.shape
    packed = (
        np.packbits(pixels) if bits == 1 else pixels.astype(np.uint8 if bits == 8 else np.int32)
    )
    image.data = packed.tobytes()


@functools.cache
def _abilities(available: int) -> Any:
    part = api.Observation()
    for function, ids in ABILITIES.items():
        if available & fn.BIT[function]:
            part.abilities.add(ability_id=ids[0], requires_point=function in fn.SCREEN_COMMANDS)
    return part


class Observer:
    def __init__(self, match: Any) -> None:
        self._match, layers = match, match.options.feature_layer
        screen, minimap = layers.resolution, layers.minimap_resolution
        self._screen = np.zeros((1, len(ALL_SCREEN_LAYERS), screen.y, screen.x), np.int16)
        self._minimap = np.zeros((1, len(ALL_MINIMAP_LAYERS), minimap.y, minimap.x), np.int16)
        # What the minigames lack (creep, shields, energy and so on) stays as these zeros.
        self._blank = spatial_pb2.ObservationFeatureLayer()
        for group, drawn, names in self._groups(self._blank):
            for field in group.DESCRIPTOR.fields:
                bits = 32 if field.name in _WIDE_LAYERS else 8 if field.name in names else 1
                write_image(getattr(group, field.name), drawn[0] > 0, bits)

    def write(self, reply: Any) -> None:
        match, observation = self._match, reply.observation
        sim, game, frames = match.sim, match.sim.games[0], match.sim.frames
        write_frames(sim.games, sim.units, _ONLY, frames.status, frames.player, frames.units)
        player, common = frames.player[0], observation.player_common
        observation.MergeFrom(_abilities(int(frames.status["available"][0])))
        observation.game_loop = player["loop"]
        common.player_id, common.minerals, common.vespene = 1, player["minerals"], player["gas"]
        common.food_used, common.food_cap = player["supply_used"], player["supply_cap"]
        common.army_count = common.food_army = player["army"]
        common.food_workers, common.idle_worker_count = player["workers"], player["idle_workers"]
        if match.options.score:
            score, details = observation.score, observation.score.score_details
            score.score_type, score.score = score_pb2.Score.Curriculum, player["score"]
            details.collected_minerals, details.collected_vespene = (
                game["mined_minerals"],
                game["mined_gas"],
            )
        if match.options.raw:
            camera = observation.raw_data.player.camera
            camera.x, camera.y = game["camera"].item()[:2]
            write_raw_units(sim, observation.raw_data, match.rng)
        if self._screen.size:
            self._write_layers(observation.feature_layer_data)
        write_panels(match.units, observation.ui_data)
        self._write_actions(reply)
        if game["ended"]:
            survived = game["loop"] >= game["loops"]
            reply.player_result.add(player_id=1, result=api.Victory if survived else api.Defeat)

    def _groups(self, data: Any) -> list[tuple[Any, np.ndarray, tuple[str, ...]]]:
        return [
            (data.renders, self._screen[0], ALL_SCREEN_LAYERS),
            (data.minimap_renders, self._minimap[0], ALL_MINIMAP_LAYERS),
        ]

    def _write_layers(self, data: Any) -> None:
        sim = self._match.sim
        draw_layers(sim.games, sim.units, _ONLY, self._screen, self._minimap)
        if not self._match.options.feature_layer.allow_cheating_layers:
            self._minimap[0, ALL_MINIMAP_LAYERS.index("unit_type")] = 0
        data.CopyFrom(self._blank)
        for group, drawn, names in self._groups(data):
            for name, wide, narrow in zip(names, drawn, drawn.astype(np.uint8), strict=True):
                getattr(group, name).data = (
                    wide.astype(np.int32) if name in _WIDE_LAYERS else narrow
                ).tobytes()

    def _write_actions(self, reply: Any) -> None:
        match = self._match
        for action in match.done:
            # pysc2 raises if it has to turn a raw action back into a feature-layer call.
            if not (action.HasField("action_raw") and self._screen.size):
                reply.actions.append(action)
        for ability, result in match.refused:
            reply.action_errors.add(ability_id=ability, result=result)
