"""The simulator, speaking StarCraft II's websocket protocol to one client on this machine."""

import argparse
import sys
from pathlib import Path

from minigames.errors import UserError
from minigames.sc2.server.connection import serve
from minigames.sc2.server.game.edition import DEFAULT_GAME_VERSION, GAME_VERSIONS, load_edition
from minigames.sc2.server.stand_in import install_simulator
from minigames.spec.physics import VERSIONS

_SUITED = "; ".join(f"{name} suits pysc2 {its.clients}" for name, its in GAME_VERSIONS.items())


def main() -> None:
    """Installed stand-in folders call this by name."""
    parser = argparse.ArgumentParser(
        "python -m minigames.sc2.server", description=__doc__, allow_abbrev=False
    )
    parser.add_argument(
        "--install", metavar="DIR", type=Path, help="lay out a folder to use as SC2PATH"
    )
    parser.add_argument(
        "--physics",
        metavar="VERSION|FILE",
        help=f"the numbers to play with: {' or '.join(VERSIONS)}, or a file of them",
    )
    parser.add_argument(
        "--game_version",
        choices=GAME_VERSIONS,
        default=DEFAULT_GAME_VERSION,
        help=f"the version to speak as: {_SUITED}",
    )
    parser.add_argument(
        "--map",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="a variation to play in its base map's place; repeat it for other maps",
    )
    parser.add_argument("-listen", default="127.0.0.1", help="a loopback address")
    parser.add_argument("-port", type=int, help="serve one client on this port")
    flags, others = parser.parse_known_args()  # pysc2 passes the real game's other flags too.
    if flags.install and others:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    choices = flags.physics, flags.game_version, flags.map
    try:
        if flags.install:
            folder = flags.install.expanduser().resolve()
            install_simulator(folder, *choices)
            print(f"The simulator now stands in for StarCraft II {flags.game_version}.")
            print(f"Your pysc2 must match that --game_version: {_SUITED}.")
            print(f"Set SC2PATH to {folder}")
        elif 0 < (flags.port or 0) < 2**16:
            serve(flags.listen, flags.port, load_edition(*choices))
        else:
            parser.error("give --install DIR, or a -port from 1 to 65535")
    except ConnectionError, KeyboardInterrupt:
        pass
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
