"""The simulator, speaking StarCraft II's websocket protocol to one client on this machine."""

import argparse
import sys
from pathlib import Path

from minigames.errors import UserError
from minigames.sc2.server.connection import serve
from minigames.sc2.server.stand_in import install_simulator
from minigames.spec.physics import DEFAULT_VERSION, VERSIONS, load_physics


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
    parser.add_argument("-listen", default="127.0.0.1", help="a loopback address")
    parser.add_argument("-port", type=int, help="serve one client on this port")
    flags, others = parser.parse_known_args()  # pysc2 passes the real game's other flags too.
    if flags.install and others:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        if flags.install:
            folder = flags.install.expanduser().resolve()
            install_simulator(folder, flags.physics)
            print(f"The simulator now stands in for StarCraft II. Set SC2PATH to {folder}")
        elif 0 < (flags.port or 0) < 2**16:
            serve(flags.listen, flags.port, load_physics(flags.physics or DEFAULT_VERSION))
        else:
            parser.error("give --install DIR, or a -port from 1 to 65535")
    except (ConnectionError, KeyboardInterrupt):
        pass
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
