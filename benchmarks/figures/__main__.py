"""Trains the runs behind the docs' scores, and then prints their tables.

All of it is kept in the folder, so the command carries on where it stopped. Start it once for each
core to share the runs out, but leave the machine to the arms that have a budget in minutes.
"""

import argparse
import fnmatch
from pathlib import Path

from benchmarks.figures.study_plot import draw_study
from benchmarks.figures.tables import TABLES
from benchmarks.figures.trainings import ARMS, train
from minigames.errors import UserError


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    tables = {table.__name__: table for table in TABLES}
    parser.add_argument("folder", type=Path, help="where the runs and scores are kept")
    parser.add_argument(
        "--runs", nargs="*", default=["*"], help="only these, as patterns for ARM/MAP/SEED"
    )
    parser.add_argument("--tables", nargs="*", default=tables, choices=tables, help="only these")
    parser.add_argument("--plot", type=Path, help="a picture to draw the mixing study in")
    flags = parser.parse_args()
    for seed in range(max(len(arm.seeds) for arm in ARMS)):
        for arm in (arm for arm in ARMS if seed in arm.seeds):
            name = f"{arm.name}/{arm.map}/{seed}"
            if any(fnmatch.fnmatch(name, pattern) for pattern in flags.runs):
                try:
                    print(name, train(arm, seed, flags.folder).score, flush=True)
                except UserError as error:  # Another process may have this run.
                    print(name, error, flush=True)
    for table in flags.tables:
        tables[table](flags.folder)
    if flags.plot:
        draw_study(flags.folder, flags.plot)


if __name__ == "__main__":
    main()
