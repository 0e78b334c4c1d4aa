"""The backends by name, and what code elsewhere may need to know of each."""

from typing import Any, NamedTuple

from minigames.errors import UserError
from minigames.records import Backend
from minigames.spec.interfaces import Interface
from minigames.spec.maps import Map


class BackendTraits(NamedTuple):
    max_games: int
    games_per_worker: int
    evaluation_games: int  # Played at once when scoring an agent.
    options: tuple[str, ...]  # The keywords that it takes.


BACKENDS = {
    # Past 128 games, a worker's arrays fall out of the processor's cache.
    "sim": BackendTraits(
        4096, games_per_worker=128, evaluation_games=256, options=("physics", "randomise")
    ),
    "sc2": BackendTraits(
        512, games_per_worker=512, evaluation_games=4, options=("max_restarts", "on_replay")
    ),
}


def rules_version() -> int:
    """Saved games carry on only under the version that they were saved with."""
    from minigames.sim.state import RULES_VERSION

    return RULES_VERSION


def open_backend(
    name: str, spec: Map, games: int, step_mul: int, interface: Interface, **options: Any
) -> Backend:
    if name == "sim":
        from minigames.sim.backend import Simulator

        return Simulator(spec, games, step_mul, interface, **options)
    if name == "sc2":
        from minigames.sc2.client.backend import RealGames

        check_backend(name, spec)
        return RealGames(spec, games, step_mul, interface, **options)
    raise UserError(f"Unknown backend {name!r}. The backends are {' and '.join(BACKENDS)}.")


def check_backend(name: str, spec: Map) -> None:
    """Says quickly, and before anything is written, if the backend cannot be opened."""
    if name == "sc2":
        from minigames.sc2.client.installation import prepare_game

        if spec.variation:
            raise UserError("A variation is for the simulator. The game has only the seven maps.")
        prepare_game(spec.name)
