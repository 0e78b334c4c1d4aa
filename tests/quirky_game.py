"""The server, with the real game's awkward habits. A test installs it in the game's place."""

import shlex
import sys
from pathlib import Path

from minigames.sc2.server import main
from minigames.sc2.server.stand_in import install_simulator


def replace_program(folder, script, build=75689):
    """Makes `folder` a game whose program is a shell script."""
    if not (folder / "Maps").exists():
        install_simulator(folder)
    installed = next(path for path in (folder / "Versions/Base75689").rglob("*") if path.is_file())
    program = Path(str(installed).replace("Base75689", f"Base{build}"))
    program.parent.mkdir(parents=True, exist_ok=True)
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)


def install(folder, *flags):
    """Each launch adds its TEMP and TMP to launches.txt in the folder."""
    root, log = Path(__file__).parents[1], shlex.quote(str(folder / "launches.txt"))
    launch = shlex.join([sys.executable, "-m", "tests.quirky_game", *flags])
    script = f'echo "$TEMP|$TMP" >> {log}; cd {shlex.quote(str(root))}; exec {launch} "$@"'
    replace_program(folder, script)


def add_quirks():
    from minigames.sc2.server.session import Session
    from minigames.units import FIELD

    restart_game, observation = Session.restart_game, Session.observation

    def restart_without_exhausted_fields(session, *arguments):
        match = session.match
        left = match.units[["x", "y"]][match.units["kind"] == FIELD].tolist()
        restart_game(session, *arguments)
        for unit in match.units:
            if unit["kind"] == FIELD and (unit["x"], unit["y"]) not in left:
                unit["kind"] = unit["tag"] = 0
                match.game.living[FIELD] -= 1

    def observation_with_a_late_count(session, request, reply):
        observation(session, request, reply)
        if reply.observation.game_loop == 0:
            reply.observation.player_common.idle_worker_count = 0

    Session.restart_game = restart_without_exhausted_fields
    Session.observation = observation_with_a_late_count


if __name__ == "__main__":
    add_quirks()
    main()
