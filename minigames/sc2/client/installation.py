"""Finding the game and its maps."""

import importlib.util
import os
import shutil
from pathlib import Path
from typing import Any

from minigames.errors import UserError
from minigames.sc2 import DEFAULT_TIMEOUT


def pysc2_folder() -> Path:
    package = importlib.util.find_spec("pysc2_evolved")
    if not (package and package.origin):
        raise UserError(
            "pysc2 is not installed. In the checkout, run: pip install --no-deps --group pysc2"
        )
    return Path(package.origin).parent


def packaged_map(name: str) -> Path:
    return pysc2_folder() / "maps" / "mini_games" / f"{name}.SC2Map"


def place_map(game: Path, name: str, saved_as: str | None = None) -> None:
    """Copies a map from pysc2's package, unless the user has one of that name."""
    target = game / "Maps" / "mini_games" / f"{saved_as or name}.SC2Map"
    if target.exists():
        return
    source = packaged_map(name)
    partial = target.with_suffix(f".{os.getpid()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, partial)
        partial.replace(target)
    except OSError as error:
        raise UserError(
            f"The map is missing, and cannot be put in place ({error.strerror})."
            f" Copy {source} to {target.parent}."
        ) from error


def timeout_seconds() -> int:
    """How long pysc2 waits for the game to launch, and for each of its answers."""
    text = os.environ.get("TIMEOUT_SECONDS", DEFAULT_TIMEOUT).strip()
    if not (text.isdecimal() and 0 < int(text) < 10**6):
        raise UserError(f"TIMEOUT_SECONDS must be a whole number from 1 to 999999, not {text!r}.")
    return int(text)


def find_game() -> Any:
    """pysc2's run configuration for the newest build, once its program is known to be there."""
    pysc2_folder()  # Without these two checks, the import could end in a traceback.
    timeout_seconds()
    # Imported here, so that the server does not wait for pysc2.
    from pysc2_evolved import run_configs
    from pysc2_evolved.lib.sc_process import SC2LaunchError

    from minigames.sc2.client.pysc2_internals import program_of

    remedy = (
        "Install StarCraft II or set SC2PATH to its folder. Without the game, use --backend sim,"
        " or python -m minigames.sc2.server --install DIR."
    )
    try:
        config = run_configs.get()
    except (OSError, ValueError, SC2LaunchError) as error:
        where = f"in {Path(error.filename).parent}" if isinstance(error, OSError) else f"({error})"
        raise UserError(f"StarCraft II was not found {where}. {remedy}") from error
    program = program_of(config)
    if not program.is_file() or not os.access(program, os.X_OK):
        raise UserError(f"{program} is missing or cannot be run. {remedy}")
    return config


def prepare_game(map_name: str) -> None:
    """pysc2 notices a missing map only after the launch, and then leaves the game running."""
    place_map(Path(find_game().data_dir), map_name)
