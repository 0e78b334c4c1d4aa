"""A client that talks to the server's Session in this process, for tests that need no socket."""

import minigames.sc2  # noqa: F401  # Quietens pysc2's import.

# isort: split
from pysc2_evolved.lib import features
from s2clientprotocol import sc2api_pb2 as api

from minigames.sc2.server.abilities import ABILITIES
from minigames.sc2.server.game.edition import Edition
from minigames.sc2.server.session import Session
from minigames.units import UNIT_TYPES


def layers(screen=32, minimap=32, **more):
    sizes = dict(resolution=dict(x=screen, y=screen), minimap_resolution=dict(x=minimap, y=minimap))
    return dict(width=24, **sizes, **more)


class Client:
    def __init__(self, name=None, seed=1, create=None, edition=(), **options):
        self.session = Session(Edition(**dict(edition)))
        if name:
            path = dict(map_path=f"mini_games/{name}.SC2Map")
            self.ask(create_game=dict(local_map=path, random_seed=seed, **create or {}))
            self.ask(join_game=dict(options=dict(raw=True, score=True) | options))
            self.observe()

    def send(self, **request):
        message = api.Request(**request).SerializeToString()
        return api.Response.FromString(self.session.answer(message))

    def ask(self, **request):
        response = self.send(**request)
        assert not response.error
        return getattr(response, *request)

    def observe(self, **request):
        self.reply = self.ask(observation=request)
        self.seen = self.reply.observation
        return self.reply

    def step(self, loops):
        self.ask(step=dict(count=loops))
        return self.observe()

    def until(self, condition):
        while not condition():
            self.step(16)

    def act(self, **action):
        (result,) = self.ask(action=dict(actions=[action])).result
        return result

    def order(self, function, *units, target=None):
        """`target` is a unit or a point."""
        command = dict(ability_id=ABILITIES[function].ids[0], unit_tags=[u.tag for u in units])
        if isinstance(target, tuple):
            command["target_world_space_pos"] = dict(x=target[0], y=target[1])
        elif target is not None:
            command["target_unit_tag"] = target.tag
        return self.act(action_raw=dict(unit_command=command))

    def all(self, kind):
        found = [u for u in self.seen.raw_data.units if u.unit_type == UNIT_TYPES[kind].type_id]
        return sorted(found, key=lambda unit: unit.tag)

    def features(self, **interface):
        """pysc2's own reader of observations, and writer of actions."""
        return features.features_from_game_info(self.ask(game_info={}), **interface)
