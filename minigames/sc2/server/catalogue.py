"""The server's answers that never change during a game: its data, and the map's description."""

from typing import Any

import numpy as np
from s2clientprotocol import common_pb2, data_pb2
from s2clientprotocol import sc2api_pb2 as api

from minigames.sc2 import SIMULATOR_NAME
from minigames.sc2.client.installation import packaged_map
from minigames.sc2.server.abilities import ABILITIES, MAKING
from minigames.sc2.server.observations import write_image
from minigames.spec import functions as fn
from minigames.spec.geometry import MAP_SIZE
from minigames.units import LOOPS_PER_SECOND, UNIT_TYPES


def map_path(name: str) -> str:
    return f"mini_games/{name}.SC2Map"


def map_file(name: str) -> bytes:
    return packaged_map(name).read_bytes()


def write_data(reply: Any) -> None:
    names = {
        value: name for name, value in vars(fn).items() if name.isupper() and isinstance(value, int)
    }
    for function, (general, *specific) in ABILITIES.items():
        name = names[function].removesuffix("_SCREEN").replace("_", " ").capitalize()
        aimed = function in fn.SCREEN_COMMANDS
        for ability in (general, *specific):
            reply.abilities.add(
                ability_id=ability,
                link_name=name,
                button_name=name,
                friendly_name=name,
                remaps_to_ability_id=general if ability != general else None,
                available=True,
                target=data_pb2.AbilityData.Target.Value("PointOrUnit" if aimed else "None"),
            )
    for kind, unit in enumerate(UNIT_TYPES[1:], 1):
        entry = reply.units.add(
            unit_id=unit.type_id,
            name=unit.name,
            available=True,
            mineral_cost=unit.cost,
            food_required=float(unit.cost > 0 and unit.speed > 0),
            food_provided=unit.supply,
            ability_id=MAKING.get(kind),
            build_time=unit.build_time,
            sight_range=unit.sight,
            movement_speed=unit.speed * LOOPS_PER_SECOND,
            armor=unit.armour,
        )
        if unit.damage:
            entry.weapons.add(
                damage=unit.damage,
                attacks=1,
                range=unit.range,
                speed=unit.period / LOOPS_PER_SECOND,
            )


def write_game_info(match: Any, reply: Any) -> None:
    reply.map_name, reply.local_map_path = match.spec.name, map_path(match.spec.name)
    reply.mod_names.append(SIMULATOR_NAME)
    reply.options.CopyFrom(match.options)
    terran = common_pb2.Terran
    reply.player_info.add(
        player_id=1, type=api.Participant, race_requested=terran, race_actual=terran
    )
    start = reply.start_raw
    start.map_size.x = start.map_size.y = MAP_SIZE
    area = start.playable_area
    area.p0.x, area.p0.y, area.p1.x, area.p1.y = map(round, match.spec.playable)
    ground = np.zeros((MAP_SIZE, MAP_SIZE), bool)
    write_image(start.terrain_height, ground, 8)
    ground[8:44, 10:54] = True  # The maps' static bounds.
    write_image(start.pathing_grid, ground, 1)
    write_image(start.placement_grid, ground, 1)
