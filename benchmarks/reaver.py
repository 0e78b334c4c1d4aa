"""Steps/s beside Reaver's A2C on shards at 32 px. benchmarks/README.md says how to install it."""

import argparse
import os
import subprocess
import time
from pathlib import Path

from benchmarks.runs import brief, folder_for_runs, train
from benchmarks.tables import header, row
from minigames.sc2.server.stand_in import install_simulator

GAMES = 4  # Reaver's default, and ours.
_UPDATES = 16


def _reaver(python: Path, folder: Path) -> float:
    """From the end of its second update to its last, so that start-up is left out."""
    command = [python, "-m", "reaver.run", "--env", "CollectMineralShards", "--agent", "a2c"]
    command += ["--n_envs", GAMES, "--n_updates", _UPDATES, "--log_freq", 1]
    command += ["--gin_bindings", "SC2Env.spatial_dim=32"]
    with subprocess.Popen(
        list(map(str, command)),
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as reaver:
        assert reaver.stdout
        updates = [
            (time.monotonic(), int(line.split("| Fr")[1].split()[0]))
            for line in reaver.stdout
            if "| Fr" in line
        ]
    if len(updates) < _UPDATES:
        raise SystemExit(f"Reaver stopped after {len(updates)} updates. Run it alone to see why.")
    (began, first), (ended, last) = updates[1], updates[-1]
    return (last - first) / (ended - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="the Python of Reaver's own environment")
    python = parser.parse_args().python.absolute()
    with folder_for_runs() as folder:
        install_simulator(folder / "game")
        os.environ["SC2PATH"] = str(folder / "game")
        header("Trainer", "Backend", "Games", "Steps/s", "Against Reaver")
        theirs = _reaver(python, folder)
        row("Reaver 2.1.9, FullyConv", "pysc2, on our server", GAMES, f"{theirs:,.0f}", "")
        for name, backend, arguments in (
            ("FullyConv", "pysc2, on our server", ("--policy", "fullyconv", "--backend", "sc2")),
            ("default", "`sim`, a different backend", ()),
        ):
            run = train(folder / name, *arguments, *brief(16_384 if arguments else 1_000_000))
            games = GAMES if arguments else 128
            row(f"Ours, {name}", backend, games, f"{run.speed:,.0f}", f"{run.speed / theirs:.1f}x")


if __name__ == "__main__":
    main()
