"""One client's conversation with the server: the protocol's states and requests."""

import functools
import secrets
from pathlib import PureWindowsPath
from typing import Any

from google.protobuf.message import DecodeError
from s2clientprotocol import sc2api_pb2 as api

from minigames.sc2 import SIMULATOR_NAME
from minigames.sc2.server import catalogue
from minigames.sc2.server.actions import Unsupported, apply_action
from minigames.sc2.server.match import Match, Playback
from minigames.sc2.server.replay import read_tape
from minigames.sc2.server.stand_in import BUILD
from minigames.spec.maps import MAPS, Map

_PLAYING = (api.in_game, api.in_replay)
_ANY = (api.launched, api.init_game, api.ended, *_PLAYING)

# The requests that the simulator answers, and the states in which each is valid.
_VALID = {
    "ping": _ANY,
    "available_maps": _ANY,
    "create_game": _ANY,
    "replay_info": _ANY,
    "start_replay": _ANY,
    "data": _ANY,
    "join_game": (api.init_game,),
    "restart_game": (api.in_game, api.ended),
    "leave_game": (api.in_game, api.ended),
    "save_replay": (api.in_game, api.ended),
    "game_info": (*_PLAYING, api.ended),
    "observation": (*_PLAYING, api.ended),
    "action": (api.in_game,),
    "step": _PLAYING,
}


class Session:
    """Each request has a method of its name, which fills in the reply."""

    def __init__(self) -> None:
        self._status = api.launched
        self._begin: Any = None
        self._match: Any = None

    def answer(self, message: bytes) -> bytes | None:
        """None for a request to quit."""
        response = api.Response()
        try:
            request = api.Request.FromString(message)
            name = request.WhichOneof("request")
            if name == "quit":
                return None
            if request.HasField("id"):
                response.id = request.id
            if name not in _VALID:
                raise Unsupported(f"the request {name}")
            if self._status not in _VALID[name]:
                ended = self._status == api.ended
                state = (
                    "Game has already ended"
                    if ended
                    else f"Status is {api.Status.Name(self._status)}"
                )
                response.error.append(f"{state}, so {name} is not valid.")
            else:
                getattr(response, name).SetInParent()
                getattr(self, name)(getattr(request, name), getattr(response, name))
        except Unsupported as error:
            response.ClearField(response.WhichOneof("response") or "error")
            response.error.append(f"The {SIMULATOR_NAME} does not support {error}.")
        except DecodeError:
            response.error.append("The request could not be decoded.")
        response.status = self._status
        return response.SerializeToString()

    def ping(self, _: Any, reply: Any) -> None:
        reply.game_version, reply.data_build, reply.base_build = SIMULATOR_NAME, BUILD, BUILD

    def available_maps(self, _: Any, reply: Any) -> None:
        reply.local_map_paths.extend(map(catalogue.map_path, MAPS))

    def data(self, _: Any, reply: Any) -> None:
        catalogue.write_data(reply)

    def create_game(self, request: Any, _: Any) -> None:
        name = PureWindowsPath(request.local_map.map_path).stem or request.battlenet_map_name
        spec: Map | None = MAPS.get(name)
        if not spec:
            raise Unsupported(f"the map {name!r}; it has {', '.join(MAPS)}")
        if request.local_map.map_data not in (b"", catalogue.map_file(name)):
            raise Unsupported(f"an edited {name}; it knows only the published map's rules")
        if request.realtime:
            raise Unsupported("real-time mode")
        if len(request.player_setup) > 1:
            raise Unsupported("more than one player")
        if request.disable_fog and spec.fog:
            raise Unsupported("disable_fog")
        seed = request.random_seed if request.HasField("random_seed") else secrets.randbits(30)
        self._begin, self._status = functools.partial(Match, spec, seed), api.init_game

    def join_game(self, request: Any, reply: Any) -> None:
        self._match, self._status = self._begin(request.options), api.in_game
        reply.player_id = 1

    def restart_game(self, *_: Any) -> None:
        if isinstance(self._match, Playback):
            raise Unsupported("restarting a replay")
        self._match.restart()
        self._status = api.in_game

    def leave_game(self, *_: Any) -> None:
        self._match, self._status = None, api.launched

    def game_info(self, _: Any, reply: Any) -> None:
        catalogue.write_game_info(self._match, reply)

    def observation(self, request: Any, reply: Any) -> None:
        if request.disable_fog and self._match.spec.fog:
            raise Unsupported("disable_fog")
        self._match.observe(reply)

    def action(self, request: Any, reply: Any) -> None:
        reply.result.extend([apply_action(self._match, action) for action in request.actions])

    def step(self, request: Any, reply: Any) -> None:
        self._match.advance(request.count or 1)
        reply.simulation_loop = int(self._match.game.loop)
        if self._match.game.ended:
            self._status = api.ended

    def save_replay(self, _: Any, reply: Any) -> None:
        reply.data = self._match.tape.pack()

    def replay_info(self, request: Any, reply: Any) -> None:
        tape = read_tape(request.replay_data)
        reply.map_name, reply.local_map_path = tape.map, catalogue.map_path(tape.map)
        reply.game_duration_loops, reply.game_version = tape.frames[-1]["loop"], SIMULATOR_NAME
        reply.data_build = reply.base_build = BUILD

    def start_replay(self, request: Any, _: Any) -> None:
        self._match, self._status = (
            Playback(read_tape(request.replay_data), request.options),
            api.in_replay,
        )
