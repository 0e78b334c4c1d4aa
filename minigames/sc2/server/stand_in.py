"""Lays out a folder to use as SC2PATH, in which the simulator is the game."""

import os
import shlex
import sys
from pathlib import Path

from minigames.errors import UserError
from minigames.sc2 import SIMULATOR_NAME
from minigames.sc2.client.installation import place_map
from minigames.spec.maps import MAPS
from minigames.spec.physics import VERSIONS, load_physics

BUILD = 75689  # Game version 4.10, whose data the simulator follows.
_PROGRAM = "SC2.app/Contents/MacOS/SC2" if sys.platform == "darwin" else "SC2_x64"


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return SIMULATOR_NAME.encode() in file.read(200)


def _physics_flags(physics: str | None) -> list[str]:
    if physics is None:
        return []
    load_physics(physics)  # A bad file is better refused now than at each launch.
    return [
        "--physics",
        physics if physics in VERSIONS else str(Path(physics).expanduser().resolve()),
    ]


def install_simulator(folder: Path, physics: str | None = None) -> None:
    """`physics` is a game version or a file, which the server reads at each launch."""
    if os.name == "nt":
        raise UserError(
            "On Windows pysc2 launches only an .exe, so the simulator cannot stand in. Use WSL."
        )
    flags = _physics_flags(physics)
    program = folder / "Versions" / f"Base{BUILD}" / _PROGRAM
    programs = (path for path in (folder / "Versions").rglob("*") if path.is_file())
    if (folder / "SC2Data").exists() or not all(map(_is_ours, programs)):
        raise UserError(f"{folder} holds a real StarCraft II. Choose another folder.")
    program.parent.mkdir(parents=True, exist_ok=True)
    # -E and -P keep the client's own Python settings and folder out of the server.
    root = str(Path(__file__).resolve().parents[3])
    code = "import sys; sys.path.append(sys.argv.pop(1))"
    code += "; from minigames.sc2.server import main; main()"
    launch = shlex.join([sys.executable, "-E", "-P", "-c", code, root, *flags])
    program.write_text(
        f'#!/bin/sh\n# {SIMULATOR_NAME}, not StarCraft II.\nexec {launch} "$@"\n', "utf-8"
    )
    program.chmod(0o755)
    for name in MAPS:
        place_map(folder, name)
