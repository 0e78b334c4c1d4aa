"""What the server says of the game itself: its data, and the map's description."""

from typing import Any

import numpy as np
from s2clientprotocol import common_pb2, data_pb2
from s2clientprotocol import sc2api_pb2 as api

from minigames import units as u
from minigames.sc2 import SIMULATOR_NAME
from minigames.sc2.server.abilities import ABILITIES, LACKING, MAKING, Ability
from minigames.sc2.server.game.coordinates import cells_of
from minigames.sc2.server.game.match import Match
from minigames.sc2.server.game.score import cost
from minigames.sc2.server.observations.layers import write_grid
from minigames.sim.stats import speed_of, supply_of
from minigames.spec import functions as fn
from minigames.spec.geometry import MAP_SIZE

_BUILDING = (data_pb2.Armored, data_pb2.Mechanical, data_pb2.Structure)
_ATTRIBUTES = {
    u.COMMAND_CENTER: _BUILDING,
    u.BARRACKS: _BUILDING,
    u.REFINERY: _BUILDING,
    u.DEPOT: _BUILDING,
    u.FIELD: (data_pb2.Structure,),
    u.GEYSER: (data_pb2.Structure,),
    u.ROACH: (data_pb2.Armored, data_pb2.Biological),
    u.BANELING: (data_pb2.Biological,),
    u.ZERGLING: (data_pb2.Light, data_pb2.Biological),
    u.SCV: (data_pb2.Light, data_pb2.Biological, data_pb2.Mechanical),
    u.MARINE: (data_pb2.Light, data_pb2.Biological),
}
_FOOD = {u.SCV: 1, u.MARINE: 1, u.ZERGLING: 0.5, u.BANELING: 0.5, u.ROACH: 2}
_RACES = {u.OWN: common_pb2.Terran, u.ENEMY: common_pb2.Zerg, u.NEUTRAL: common_pb2.NoRace}


def map_path(name: str) -> str:
    return f"mini_games/{name}.SC2Map"


def _add_ability(match: Match, reply: Any, ability: Ability, **fields: Any) -> None:
    ids = ability.ids_without(match.setup.version.unknown_abilities)
    for id_ in ids:
        reply.abilities.add(
            ability_id=id_,
            link_name=ability.name.replace(" ", ""),
            button_name=ability.name.split()[-1],
            friendly_name=ability.name,
            hotkey=ability.hotkey,
            remaps_to_ability_id=ids[0] if id_ != ids[0] else None,
            target=data_pb2.AbilityData.Target.Value(ability.target),
            **fields,
        )


def _add_unit_type(match: Match, reply: Any, kind: int) -> None:
    unit, game = u.UNIT_TYPES[kind], match.game
    minerals, gas = cost(kind, match.game)
    entry = reply.units.add(
        unit_id=unit.type_id,
        name=unit.name,
        available=True,
        race=_RACES[unit.alliance],
        attributes=_ATTRIBUTES.get(kind, ()),
        mineral_cost=minerals,
        vespene_cost=gas,
        food_required=_FOOD.get(kind, 0),
        food_provided=supply_of(game, kind) if kind == u.COMMAND_CENTER else unit.supply,
        ability_id=MAKING.get(kind),
        tech_requirement=u.UNIT_TYPES[u.DEPOT].type_id if kind == u.BARRACKS else None,
        build_time=unit.build_time,
        has_minerals=kind == u.FIELD,
        has_vespene=kind in (u.GEYSER, u.REFINERY),
        sight_range=unit.sight,
        movement_speed=speed_of(game, kind) * u.LOOPS_PER_SECOND if unit.speed else 0,
        armor=unit.armour,
    )
    if unit.damage:
        weapon = entry.weapons.add(
            type=data_pb2.Weapon.Any if kind == u.MARINE else data_pb2.Weapon.Ground,
            damage=unit.damage,
            attacks=1,
            range=unit.range,
            speed=unit.period / u.LOOPS_PER_SECOND,
        )
        if unit.light_bonus:
            weapon.damage_bonus.add(attribute=data_pb2.Light, bonus=unit.light_bonus)


def write_data(match: Match, reply: Any) -> None:
    for function, ability in ABILITIES.items():
        width = u.UNIT_TYPES[fn.PRODUCT[function]].width
        _add_ability(
            match,
            reply,
            ability,
            available=True,
            allow_minimap=function + 1 in fn.MINIMAP_COMMANDS,
            is_building=width > 0,
            footprint_radius=width / 2,
        )
    for ability in LACKING:
        _add_ability(match, reply, ability, available=False)
    for kind in range(1, len(u.UNIT_TYPES)):
        _add_unit_type(match, reply, kind)


def _write_players(match: Match, reply: Any) -> None:
    terran = common_pb2.Terran  # The maps give Terran units to every race.
    reply.player_info.add(
        player_id=1, type=api.Participant, race_requested=match.race or terran, race_actual=terran
    )
    if (computer := match.setup.computer) is not None:
        reply.player_info.add(
            player_id=2,
            type=api.Computer,
            race_requested=computer.race or common_pb2.Random,
            difficulty=computer.difficulty,
            ai_build=computer.ai_build,
        )


def write_game_info(match: Match, reply: Any) -> None:
    name, coordinates, start = match.setup.spec.name, match.coordinates, reply.start_raw
    reply.map_name, reply.local_map_path = name, map_path(name)
    reply.mod_names.append(SIMULATOR_NAME)
    reply.options.CopyFrom(match.options)
    _write_players(match, reply)
    start.map_size.x, start.map_size.y = coordinates.width, coordinates.height
    left, bottom, right, top = coordinates.playable
    area = start.playable_area
    coordinates.write_point(area.p0, left, bottom)
    coordinates.write_point(area.p1, right, top)
    version, ground = match.setup.version, np.zeros((MAP_SIZE, MAP_SIZE), bool)
    write_grid(match, start.terrain_height, np.full(ground.shape, version.ground_level))
    ground[8:44, 10:54] = True  # The maps' static bounds.
    write_grid(match, start.placement_grid, ground)
    ground &= cells_of(match.sim.games["blocked"][0]) == 0
    write_grid(match, start.pathing_grid, ~ground if version.old_grids else ground)
