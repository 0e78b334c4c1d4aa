"""Opens a backend by name."""

from typing import Any

from minigames.errors import UserError
from minigames.records import Backend
from minigames.spec.maps import Map

BACKENDS = ("sim", "sc2")


def open_backend(
    name: str, spec: Map, games: int, step_mul: int, layers: bool, **options: Any
) -> Backend:
    if name == "sim":
        from minigames.sim.backend import Simulator

        return Simulator(spec, games, step_mul, layers, **options)
    if name == "sc2":
        from minigames.sc2.client.backend import RealGames

        return RealGames(spec, games, step_mul, layers, **options)
    raise UserError(f"Unknown backend {name!r}. The backends are {' and '.join(BACKENDS)}.")


def check_backend(name: str, map_name: str) -> None:
    """Says quickly, and before anything is written, if the backend cannot be opened."""
    if name == "sc2":
        from minigames.sc2.client.installation import prepare_game

        prepare_game(map_name)
