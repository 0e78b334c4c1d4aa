"""What a server is started with: the game version that it speaks as, its physics and its maps."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from minigames.errors import UserError
from minigames.spec.maps import Map
from minigames.spec.physics import Physics, given_numbers
from minigames.spec.variations import read_variation


class GameVersion(NamedTuple):
    build: int
    clients: str  # The releases of pysc2 that were written for it.
    ground_level: int  # How its height map encodes the minigames' flat ground.
    unknown_abilities: tuple[int, ...] = ()
    old_grids: bool = False  # A byte a cell, with the top row first, and 0 where units can walk.


GAME_VERSIONS = {
    "4.10": GameVersion(75689, "3.0 and later", ground_level=191),
    # Move, Patrol and HoldPosition had no general ids yet.
    "3.16.1": GameVersion(55958, "1.2 and 2.0", 138, (3793, 3794, 3795), old_grids=True),
}
DEFAULT_GAME_VERSION = "4.10"


class Edition(NamedTuple):
    physics: Physics = Physics()
    version: GameVersion = GAME_VERSIONS[DEFAULT_GAME_VERSION]
    variations: Mapping[str, Map] = {}  # By the name of the map that a client asks for.


def load_edition(physics: str | None, game_version: str, variations: Sequence[Path]) -> Edition:
    """A variation plays in its base map's place, and as the map that has its file's name."""
    numbers, by_name = given_numbers(physics), {}
    for path in variations:
        spec = read_variation(path)
        if twice := numbers.keys() & spec.variation.keys():
            raise UserError(f"Both --physics and {path} set {min(twice)}. Take it out of one.")
        for name in {spec.name, path.stem}:
            if name in by_name:
                raise UserError(f"Two variations would be {name}. Install each in its own folder.")
            by_name[name] = spec
    return Edition(Physics(**numbers), GAME_VERSIONS[game_version], by_name)
