"""Any game of a simulator's batch, as the server would report it."""

from typing import Any

from s2clientprotocol import sc2api_pb2 as api

from minigames.records import as_bytes
from minigames.sc2.server.game.errors import RESULT_OF
from minigames.sc2.server.game.match import Match, Setup
from minigames.sc2.server.observations.observer import Observer
from minigames.sim.backend import Simulator
from minigames.spec.geometry import CAMERA_WIDTH
from minigames.spec.interfaces import Interface
from minigames.spec.maps import Map
from minigames.spec.physics import Physics


class Mirror:
    def __init__(self, sim: Simulator, spec: Map, interface: Interface) -> None:
        options = api.InterfaceOptions(raw=True, score=True)
        layers = options.feature_layer
        layers.width = CAMERA_WIDTH
        layers.resolution.x = layers.resolution.y = interface.screen
        layers.minimap_resolution.x = layers.minimap_resolution.y = interface.minimap
        physics = Physics(*sim.blank["physics"][0].item())
        self._sim, self._match = sim, Match(Setup(spec, 0, physics), options)
        self._observer = Observer(self._match)

    def response(self, game: int) -> Any:
        """A ResponseObservation, less the echo of the last action."""
        ours, reply = self._match.sim, api.ResponseObservation()
        as_bytes(ours.games)[0] = as_bytes(self._sim.games)[game]
        as_bytes(ours.units)[0] = as_bytes(self._sim.units)[game]
        self._match.replay.frames.clear()
        if refusal := self._match.game.refusal:
            reply.action_errors.add(result=RESULT_OF[refusal])
        self._observer.write(reply, disable_fog=False)
        self._sim.games["failure_count"][game] = 0  # Each is reported once.
        return reply
