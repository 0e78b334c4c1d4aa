"""python -m minigames.sc2.check"""

import argparse
import json
import os
import signal
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from minigames.errors import UserError
from minigames.sc2 import check, label_of
from minigames.spec.physics import load_physics, save_physics

if TYPE_CHECKING:
    from minigames.sc2.check.probes import Result

_COLUMNS = "{:<30}{:<20}{:<11}{}"


def _check_output(path: Path) -> None:
    """Before the probes, so that their minutes are not lost, and again before writing."""
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise UserError(f"Cannot write {path}: {path.parent} is not a folder that takes files.")
    if path.exists():
        try:
            if not path.is_file():
                raise UserError("It is not a plain file.")
            load_physics(str(path.absolute()))
        except UserError as error:
            raise UserError(
                f"{path} is not a physics file, so it stays. Name another with --output."
            ) from error


def _line(result: Result) -> str:
    measured, simulated = result.measured, f"{result.simulated:.4g}"
    if measured is None:
        return _COLUMNS.format(result.name, "", simulated, f"failed: {result.failure}")
    text = f"{'at least ' if measured.at_least else ''}{measured.value:.4g}"
    text += f" +/- {measured.error:.2g}" if measured.error else ""
    return _COLUMNS.format(result.name, text, simulated, "DIFFERS" if result.differs else "agrees")


def _entry(result: Result) -> dict[str, Any]:
    measured = result.measured
    return {
        "measured": measured and measured.value,
        "error": measured and measured.error,
        "at_least": measured and measured.at_least,
        "simulated": result.simulated,
        "agrees": measured and not result.differs,
        "failure": result.failure,
    }


def _check(output: Path, seed: int, as_json: bool) -> None:
    _check_output(output)
    from minigames.sc2.check.probes import Check, physics_of  # Slow, so not for --help.

    began, game, results = time.monotonic(), Check(seed), list["Result"]()
    table = sys.stderr if as_json else sys.stdout
    for result in game.run():
        if not results:
            print(f"Game version: {game.version} ({label_of(game.version)})\n", file=table)
            print(_COLUMNS.format("Number", "Measured", "Simulated", "").rstrip(), file=table)
        results.append(result)
        print(_line(result), file=table, flush=True)
    failed = sum(result.measured is None for result in results)
    if failed == len(results):
        raise UserError(f"Every probe failed, the first because {results[0].failure}.")
    _check_output(output)
    save_physics(output, physics_of(results))
    differing = sum(result.differs for result in results)
    print(
        f"\nOf {len(results)} probes, {differing} found a difference and {failed} failed."
        f" Saved {output}: give it to train.py or enjoy.py as --physics.",
        file=table,
    )
    if fixed := [result.name for result in results if result.differs and not result.is_saved]:
        print(f"The file leaves out {', '.join(fixed)}, which no file can change.", file=table)
    if as_json:
        summary = {
            "game_version": game.version,
            "label": label_of(game.version),
            "seconds": round(time.monotonic() - began, 1),
            "physics_file": str(output),
            "numbers": {result.name: _entry(result) for result in results},
        }
        print(json.dumps(summary))


def main() -> None:
    parser = argparse.ArgumentParser(__doc__, description=check.__doc__, allow_abbrev=False)
    parser.add_argument(
        "--output",
        metavar="FILE",
        type=Path,
        default="physics.toml",
        help="where to save the numbers (default: %(default)s)",
    )
    parser.add_argument("--seed", type=int, default=0, help="the game's random seed")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    flags = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the game is closed.
    try:
        if not 0 <= flags.seed < 2**32:
            raise UserError(f"--seed must be from 0 to {2**32 - 1}.")
        _check(flags.output.expanduser(), flags.seed, flags.json)
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        print("Stopped. Nothing was saved.", file=sys.stderr)
        sys.exit(130)


if __name__ == "__main__":
    main()
