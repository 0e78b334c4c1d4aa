"""A batch of simulated games."""

import numpy as np

from minigames.errors import UserError
from minigames.records import SCENE, Arrays, Frames, as_bytes, plain
from minigames.sim.blanks import blank_game, draw_parameters, open_ranges
from minigames.sim.calls import apply_calls
from minigames.sim.engine import engine_for
from minigames.sim.feature_units import write_feature_units
from minigames.sim.frames import write_frames, write_scene
from minigames.sim.layers import draw_layers, layer_places
from minigames.sim.rules.places import put_in_places
from minigames.sim.state import GAME, UNIT
from minigames.spec.interfaces import Interface, table_interface
from minigames.spec.maps import Map
from minigames.spec.physics import Physics, PhysicsLike, given_numbers

_BLOCK = 256  # Games that take a whole step together, so that they stay in the processor's cache.


def _mask_of_games(randomise: bool | np.ndarray, games: int) -> np.ndarray:
    mask = np.asarray(randomise)
    if mask.dtype != bool or mask.shape not in ((), (games,)):
        raise UserError(f"randomise must be True, False or one of them a game, not {randomise!r}.")
    return np.broadcast_to(mask, games)


class Simulator:
    """The `Backend` that needs no game. Each game depends only on its seed and its calls.

    With `randomise`, for all games or as a mask [B], each episode draws the fights' open numbers
    from their plausible ranges. A number that `physics` or the map's variation names is not drawn.
    """

    label = "simulated"

    def __init__(
        self,
        spec: Map,
        games: int,
        step_mul: int = 8,
        interface: Interface | None = None,
        physics: PhysicsLike = None,
        disable_fog: bool = False,
        randomise: bool | np.ndarray = False,
    ) -> None:
        interface = interface or table_interface(spec.fog)
        self.step_mul, self._spec = step_mul, spec
        numbers = given_numbers(physics)
        self._open_ranges = open_ranges(spec, numbers)
        self._randomised = _mask_of_games(randomise, games)
        self.engine = engine_for(spec.rules)
        self.blank = blank_game(spec, interface, Physics(**numbers), disable_fog)
        self.games = np.zeros(games, GAME)
        self.units = np.zeros((games, spec.capacity), UNIT)
        self.frames = Frames.empty(games, spec.capacity, interface)
        self._places = layer_places(interface.screen_layers, interface.minimap_layers)
        self._all = np.ones(games, bool)

    def start(self, which: np.ndarray, seeds: np.ndarray) -> None:
        self.begin(which, seeds)
        self.show(which)

    def begin(self, which: np.ndarray, seeds: np.ndarray) -> None:
        as_bytes(self.games)[which] = as_bytes(self.blank)
        as_bytes(self.units)[which] = 0
        draw_parameters(self._spec.variation, self.games, which, seeds)
        draw_parameters(self._open_ranges, self.games, which & self._randomised, seeds)
        self.engine.begin(self.games, self.units, which, seeds)
        put_in_places(self._spec, self.games, self.units, which)

    def step(self, calls: np.ndarray) -> None:
        for first in range(0, len(calls), _BLOCK):
            block = slice(first, first + _BLOCK)
            games, units = self.games[block], self.units[block]
            apply_calls(games, units, calls[block])
            self.engine.advance(games, units, self.step_mul)
            self._show_block(games, units, self._all[block], block)

    def show(self, which: np.ndarray) -> None:
        """Brings `frames` up to date with the games."""
        self._show_block(self.games, self.units, which, slice(None))

    def _show_block(
        self, games: np.ndarray, units: np.ndarray, which: np.ndarray, block: slice
    ) -> None:
        status, player, seen, screen, minimap, feature_units = self.frames
        write_frames(games, units, which, status[block], player[block], seen[block])
        if screen.size or minimap.size:
            draw_layers(games, units, which, self._places, screen[block], minimap[block])
        if feature_units.size:
            plain(feature_units)[block][which] = 0
            write_feature_units(games, units, which, feature_units[block])

    def scene(self, game: int) -> np.ndarray:
        scene = np.zeros(self.units.shape[1], SCENE)
        return scene[: write_scene(self.games, self.units, game, scene)]

    def state(self) -> Arrays:
        return {"games": as_bytes(self.games), "units": as_bytes(self.units)}

    def restore(self, state: Arrays) -> None:
        for name, array in self.state().items():
            array[:] = state[name]
        self.show(self._all)

    def close(self) -> None:
        pass
