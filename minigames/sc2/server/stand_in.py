"""Lays out a folder to use as SC2PATH, in which the simulator is the game."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from minigames.errors import UserError
from minigames.sc2 import SIMULATOR_NAME
from minigames.sc2.client.installation import place_map
from minigames.sc2.server.game.edition import DEFAULT_GAME_VERSION, load_edition
from minigames.spec.maps import MAPS
from minigames.spec.physics import VERSIONS

_PROGRAM = "SC2.app/Contents/MacOS/SC2" if sys.platform == "darwin" else "SC2_x64"


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return SIMULATOR_NAME.encode() in file.read(200)


def _flag(name: str, file: str | Path) -> str:
    return f"--{name}={Path(file).expanduser().absolute()}"


def install_simulator(
    folder: Path,
    physics: str | None = None,
    game_version: str = DEFAULT_GAME_VERSION,
    variations: Sequence[Path] = (),
) -> None:
    """`physics` is a game version or a file. The server reads the files at each launch."""
    if os.name == "nt":
        raise UserError(
            "On Windows pysc2 launches only an .exe, so the simulator cannot stand in. Use WSL."
        )
    edition = load_edition(physics, game_version, variations)  # It refuses a bad file now.
    flags = [f"--game_version={game_version}", *(_flag("map", path) for path in variations)]
    if physics:
        flags.append(f"--physics={physics}" if physics in VERSIONS else _flag("physics", physics))
    program = folder / "Versions" / f"Base{edition.version.build}" / _PROGRAM
    programs = (path for path in (folder / "Versions").rglob("*") if path.is_file())
    if (folder / "SC2Data").exists() or not all(map(_is_ours, programs)):
        raise UserError(f"{folder} holds a real StarCraft II. Choose another folder.")
    for build in folder.glob("Versions/Base*"):  # They are all ours, and pysc2 takes the newest.
        shutil.rmtree(build)
    program.parent.mkdir(parents=True)
    # -E and -P keep the client's own Python settings and folder out of the server.
    root = str(Path(__file__).resolve().parents[3])
    code = "import sys; sys.path.append(sys.argv.pop(1))"
    code += "; from minigames.sc2.server import main; main()"
    launch = shlex.join([sys.executable, "-E", "-P", "-c", code, root, *flags])
    program.write_text(
        f'#!/bin/sh\n# {SIMULATOR_NAME}, not StarCraft II.\nexec {launch} "$@"\n', "utf-8"
    )
    program.chmod(0o755)
    for name, spec in {**MAPS, **edition.variations}.items():
        place_map(folder, spec.name, saved_as=name)
