"""The game as a probe drives it: raw orders and exact positions, with no debug commands.

A position is a complex number, x + yj, so that distances and bearings are plain arithmetic.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from s2clientprotocol import common_pb2, raw_pb2
from s2clientprotocol import sc2api_pb2 as api

from minigames.sc2.check.measurement import Inconclusive
from minigames.sc2.server.abilities import ABILITIES
from minigames.spec import functions as fn
from minigames.spec.geometry import CAMERA_WIDTH
from minigames.units import ENEMY, UNIT_TYPES

_SCREEN = 48  # Pixels. Only the probes of selection use it.
_SETTLING_LOOPS = 4  # A map's reset script takes up to 3.
_KIND_OF = {unit_type.type_id: kind for kind, unit_type in enumerate(UNIT_TYPES)}


class Unit(NamedTuple):
    tag: int
    kind: int
    position: complex
    radius: float
    facing: float
    health: float
    finished: bool
    selected: bool
    orders: int
    minerals: int

    def distance(self, other: Unit) -> float:
        return abs(self.position - other.position)

    def gap(self, other: Unit) -> float:
        """From edge to edge."""
        return self.distance(other) - self.radius - other.radius


def _read_unit(raw: Any) -> Unit:
    return Unit(
        tag=raw.tag,
        kind=_KIND_OF[raw.unit_type],
        position=complex(raw.pos.x, raw.pos.y),
        radius=raw.radius,
        facing=raw.facing,
        health=raw.health,
        finished=raw.build_progress >= 1,
        selected=raw.is_selected,
        orders=len(raw.orders),
        minerals=raw.mineral_contents,
    )


def nearest_pair(ours: Iterable[Unit], theirs: list[Unit]) -> tuple[Unit, Unit]:
    pairs = [(one, other) for one in ours for other in theirs]
    if not pairs:
        raise Inconclusive("the units that it needs were not there")
    return min(pairs, key=lambda pair: pair[0].distance(pair[1]))


class ProbedGame:
    """Orders wait for the next step, which ends with a new `units` and `observation`."""

    def __init__(self, controller: Any, config: Any, seed: int) -> None:
        self.controller, self._config, self._seed = controller, config, seed
        self.deadline = float("inf")  # On time.monotonic's clock.
        self.units: dict[int, Unit] = {}  # By tag.
        self._map = ""
        self._actions: list[Any] = []

    def begin(self, map_name: str) -> None:
        """Starts an episode, and loads the map only if it has to."""
        self._actions.clear()
        if map_name == self._map:
            self.controller.restart()
        else:
            self._load(map_name)
        self.over = False
        self.step(_SETTLING_LOOPS)

    def step(self, loops: int = 1) -> None:
        if self.over:
            raise Inconclusive("the episode ended too soon")
        if time.monotonic() > self.deadline:
            raise Inconclusive("it ran out of time")
        if self._actions:
            self.controller.actions(api.RequestAction(actions=self._actions))
            self._actions.clear()
        self.controller.step(loops)
        reply = self.controller.observe()
        self.observation, self.over = reply.observation, bool(reply.player_result)
        self.loop, self.player = reply.observation.game_loop, reply.observation.player_common
        self.units = {
            raw.tag: _read_unit(raw)
            for raw in sorted(reply.observation.raw_data.units, key=lambda raw: raw.tag)
            if raw.unit_type in _KIND_OF and raw.display_type == raw_pb2.Visible
        }

    def watch(self, loops: int, every: int = 1) -> Iterator[dict[int, Unit]]:
        """Steps for so long, or to the episode's end, and yields the units before each step."""
        for _ in range(loops // every):
            before = self.units
            self.step(every)
            if self.over:
                return
            yield before

    def wait_for(self, what: str, condition: Callable[[], Any], loops: int = 1500) -> None:
        if not any(condition() for _ in self.watch(loops, every=16)):
            raise Inconclusive(f"it waited in vain for {what}")

    def all(self, kind: int) -> list[Unit]:
        return [unit for unit in self.units.values() if unit.kind == kind]

    def enemies(self) -> list[Unit]:
        return [unit for unit in self.units.values() if UNIT_TYPES[unit.kind].alliance == ENEMY]

    def order(self, function: int, *units: Unit, target: complex | Unit | None = None) -> None:
        action = api.Action()
        command = action.action_raw.unit_command
        command.ability_id = ABILITIES[function].ids[0]
        command.unit_tags.extend(unit.tag for unit in units)
        if isinstance(target, Unit):
            command.target_unit_tag = target.tag
        elif target is not None:
            point = command.target_world_space_pos
            point.x, point.y = target.real, target.imag
        self._actions.append(action)

    def move(self, unit: Unit, to: complex) -> None:
        self.order(fn.MOVE_SCREEN, unit, target=to)

    def hold_fire(self, units: Iterable[Unit]) -> None:
        """For one loop. Marines have no such button, but do not shoot on their way to a point."""
        for unit in units:
            self.move(unit, unit.position)

    def walk(self, places: dict[Unit, complex]) -> None:
        """Sends each unit to its place, and waits until all have stopped."""
        for unit, place in places.items():
            self.move(unit, place)
        self.wait_for("a walk to end", lambda: not any(self.units[u.tag].orders for u in places))

    def click(self, position: complex, mode: int = fn.POINT_ONE) -> None:
        """Selects as pysc2's select_point does."""
        camera = self.observation.raw_data.player.camera
        offset = (position - complex(camera.x, camera.y)) * _SCREEN / CAMERA_WIDTH
        action = api.Action()
        click = action.action_feature_layer.unit_selection_point
        click.type = mode + 1
        click.selection_screen_coord.x = int(_SCREEN / 2 + offset.real)
        click.selection_screen_coord.y = int(_SCREEN / 2 - offset.imag)
        self._actions.append(action)

    def _load(self, map_name: str) -> None:
        path = f"mini_games/{map_name}.SC2Map"
        self.controller.create_game(
            api.RequestCreateGame(
                local_map=api.LocalMap(map_path=path, map_data=self._config.map_data(path)),
                player_setup=[api.PlayerSetup(type=api.Participant)],
                random_seed=self._seed,
            )
        )
        size = common_pb2.Size2DI(x=_SCREEN, y=_SCREEN)
        layers = dict(width=CAMERA_WIDTH, resolution=size, minimap_resolution=size)
        options = api.InterfaceOptions(raw=True, score=True, feature_layer=layers)
        self.controller.join_game(api.RequestJoinGame(race=common_pb2.Terran, options=options))
        self._map = map_name
