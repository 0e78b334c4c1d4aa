"""One client's conversation with the server: the protocol's states and requests."""

import secrets
from pathlib import PureWindowsPath
from typing import Any

from google.protobuf.message import DecodeError
from s2clientprotocol import sc2api_pb2 as api

from minigames.sc2 import SIMULATOR_NAME
from minigames.sc2.client.installation import packaged_map
from minigames.sc2.server.game.edition import Edition
from minigames.sc2.server.game.errors import Unsupported
from minigames.sc2.server.game.match import Match, Playback, Setup
from minigames.sc2.server.game.replay import read_replay
from minigames.sc2.server.observations.observer import Observer
from minigames.sc2.server.requests import catalogue
from minigames.sc2.server.requests.actions import apply_action
from minigames.sc2.server.requests.queries import answer_queries
from minigames.spec.maps import MAPS, title_of

_ADD_MAP = "Describe your map as a variation, and install again with --map FILE"
_PLAYING = (api.in_game, api.in_replay)
_ANY = (api.launched, api.init_game, api.ended, *_PLAYING)

# The requests that the simulator answers, and the states in which each is valid.
_VALID = {
    "ping": _ANY,
    "available_maps": _ANY,
    "create_game": _ANY,
    "replay_info": _ANY,
    "start_replay": _ANY,
    "join_game": (api.init_game,),
    "restart_game": (api.in_game, api.ended),
    "leave_game": (api.in_game, api.ended),
    "save_replay": (api.in_game, api.ended),
    "data": (*_PLAYING, api.ended),
    "game_info": (*_PLAYING, api.ended),
    "observation": (*_PLAYING, api.ended),
    "action": (api.in_game,),
    "debug": (api.in_game,),
    "query": _PLAYING,
    "step": _PLAYING,
}


class Session:
    """Each request has a method of its name, which fills in the reply."""

    def __init__(self, edition: Edition) -> None:
        self._edition, self._maps = edition, {**MAPS, **edition.variations}
        self._status = api.launched
        self._setup: Any = None
        self._observer: Any = None
        self.match: Any = None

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
            if self._status in _VALID[name]:
                getattr(response, name).SetInParent()
                getattr(self, name)(getattr(request, name), getattr(response, name))
            elif self._status == api.ended:
                response.error.append("Game has already ended")  # Clients look for these words.
            else:
                status = api.Status.Name(self._status)
                response.error.append(f"Status is {status}, so {name} is not valid.")
        except Unsupported as error:
            response.ClearField(response.WhichOneof("response") or "error")
            response.error.append(f"The {SIMULATOR_NAME} does not support {error}.")
        except DecodeError:
            response.error.append("The request could not be decoded.")
        response.status = self._status
        return response.SerializeToString()

    def ping(self, _: Any, reply: Any) -> None:
        """The version names any variation that is being played, so that scores are labelled."""
        variation = self.match.setup.spec.variation if self.match else None
        reply.game_version = title_of(SIMULATOR_NAME, variation)
        reply.data_build = reply.base_build = self._edition.version.build

    def available_maps(self, _: Any, reply: Any) -> None:
        reply.local_map_paths.extend(map(catalogue.map_path, self._maps))

    def create_game(self, request: Any, _: Any) -> None:
        name = PureWindowsPath(request.local_map.map_path).stem or request.battlenet_map_name
        if name not in self._maps:
            raise Unsupported(f"the map {name!r}; it has {', '.join(self._maps)}. {_ADD_MAP}")
        is_varied, data = name in self._edition.variations, request.local_map.map_data
        if not is_varied and data not in (b"", packaged_map(name).read_bytes()):
            raise Unsupported(f"an edited {name}; it knows only the published rules. {_ADD_MAP}")
        computers = [player for player in request.player_setup if player.type == api.Computer]
        if len(request.player_setup) - len(computers) > 1:
            raise Unsupported("more than one agent or observer")
        self._setup = Setup(
            self._maps[name],
            seed=request.random_seed if request.HasField("random_seed") else secrets.randbits(30),
            physics=self._edition.physics,
            version=self._edition.version,
            realtime=request.realtime,
            disable_fog=request.disable_fog,
            computer=computers[0] if computers else None,
        )
        self._status = api.init_game

    def join_game(self, request: Any, reply: Any) -> None:
        self._play(Match(self._setup, request.options, request.race), api.in_game)
        reply.player_id = 1

    def restart_game(self, *_: Any) -> None:
        self.match.restart()
        self._status = api.in_game

    def leave_game(self, *_: Any) -> None:
        self.match, self._status = None, api.launched

    def data(self, _: Any, reply: Any) -> None:
        catalogue.write_data(self.match, reply)

    def game_info(self, _: Any, reply: Any) -> None:
        catalogue.write_game_info(self.match, reply)

    def observation(self, request: Any, reply: Any) -> None:
        self.match.keep_time(request.game_loop)
        self._observer.write(reply, request.disable_fog)
        self.match.start_clock()  # Only now, because the first observation may have to compile.
        if self.match.game.ended:
            self._status = api.ended

    def action(self, request: Any, reply: Any) -> None:
        self.match.keep_time()
        reply.result.extend([apply_action(self.match, action) for action in request.actions])

    def query(self, request: Any, reply: Any) -> None:
        self.match.keep_time()
        answer_queries(self.match, request, reply)

    def debug(self, request: Any, _: Any) -> None:
        """Drawings are taken and dropped, as by a game that has no window."""
        if not all(command.HasField("draw") for command in request.debug):
            raise Unsupported("debug commands other than drawing")

    def step(self, request: Any, reply: Any) -> None:
        if self.match.setup.realtime:
            self.match.keep_time()
        else:
            self.match.advance(request.count or 1)
        reply.simulation_loop = int(self.match.game.loop)
        if self.match.game.ended:
            self._status = api.ended

    def save_replay(self, _: Any, reply: Any) -> None:
        reply.data = self.match.replay.pack()

    def replay_info(self, request: Any, reply: Any) -> None:
        replay = read_replay(request.replay_data)
        reply.map_name, reply.local_map_path = replay.map, catalogue.map_path(replay.map)
        reply.game_duration_loops, reply.game_version = replay.frames[-1]["loop"], SIMULATOR_NAME
        reply.data_build = reply.base_build = self._edition.version.build

    def start_replay(self, request: Any, _: Any) -> None:
        replay = read_replay(request.replay_data)
        self._play(Playback(replay, request.options, self._edition.version), api.in_replay)

    def _play(self, match: Match, status: int) -> None:
        self.match, self._observer, self._status = match, Observer(match), status
