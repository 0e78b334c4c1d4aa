"""Scores agents on the same unseen episodes, and ranks them: sc2-rank AGENT... --map M

An AGENT is FILE.py:Name, a FILE.py with one agent in it, a run's folder, a checkpoint, script or
random. Each plays in a process of its own. That is no sandbox: its code can do all that you can."""

import dataclasses
import json
import logging
import signal
from collections.abc import Mapping, Sequence
from typing import Any

from a2c.evaluators import taught_seeds
from a2c.marking.entries import Entry, find_entries
from a2c.marking.isolation import Mark, mark_apart
from a2c.marking.ranking import as_csv, as_json, as_table
from a2c.playing import evaluate
from common.cli.command import run_command
from common.cli.flags import parse_flags, switch_flag
from common.cli.signals import on_stop_signals
from common.config.options import Option
from common.config.playing import PLAY_OPTIONS
from minigames.backends import BACKENDS, check_backend
from minigames.errors import UserError
from minigames.spec.variations import open_map

FLAGS = {
    "map": Option("The minigame, or a variation's file."),
    "episodes": dataclasses.replace(PLAY_OPTIONS["episodes"], help="Episodes for each agent."),
    "timeout": Option("Seconds that each agent has for all of its episodes.", float, 0.1, 10**6),
    **{name: PLAY_OPTIONS[name] for name in ("seed", "step_mul", "backend", "physics", "policy")},
    "csv": switch_flag("Print CSV instead of a table."),
    "json": switch_flag("Print one JSON object instead of a table."),
}
DEFAULTS: dict[str, Any] = {"episodes": 100, "timeout": 300, "seed": 0, "backend": "sim"}

log = logging.getLogger("sc2-a2c")


def _shared_options(entries: Sequence[Entry], flags: Mapping[str, Any]) -> dict[str, Any]:
    """The options that give all agents the same episodes, whatever physics a run was trained in."""
    spec = open_map(flags["map"])
    check_backend(flags["backend"], spec)
    names = ("episodes", "seed", "step_mul", "backend", "physics")
    options = {"map": spec} | {name: flags[name] for name in names if name in flags}
    if "physics" in BACKENDS[flags["backend"]].options:
        options.setdefault("physics", {})
    elif "physics" in flags:
        raise UserError("--physics is for the simulator. The game has its own.")
    if "policy" in flags and not any(entry.has_own_policy for entry in entries):
        raise UserError("--policy is for a run that was trained with a network of your own.")
    return options | {"taught": taught_seeds([entry.agent for entry in entries], map=spec)}


def _compile_games(entries: Sequence[Entry], options: Mapping[str, Any]) -> None:
    """Plays one brief episode, so that compiling does not count against the first agent's time."""
    brief = {**options, "backend": "sim", "episodes": 1, "step_mul": 960}
    for interface in ("table", "pysc2"):
        evaluate("random", **brief, interface=interface)
    if any(entry.agent == "script" for entry in entries):
        evaluate("script", **brief)


def command(arguments: Sequence[str]) -> int:
    flags = DEFAULTS | parse_flags(arguments, __doc__, FLAGS, DEFAULTS, words="agents")
    if flags.get("csv") and flags.get("json"):
        raise UserError("Give --csv or --json, not both.")
    if not flags["agents"] or "map" not in flags:
        raise UserError("Name the agents and their map, as in: */agent.py --map MoveToBeacon")
    on_stop_signals(signal.default_int_handler)  # So that the agent's process is ended too.
    entries = find_entries(flags["agents"])
    options = _shared_options(entries, flags)
    _compile_games(entries, options)
    marks: list[Mark] = []
    for number, entry in enumerate(entries, 1):
        log.info("Scoring %s (%s of %s).", entry.name, number, len(entries))
        policy = flags.get("policy") if entry.has_own_policy else None
        marks.append(mark_apart(entry, options | {"policy": policy}, flags["timeout"]))
    if flags.get("json"):
        print(json.dumps(as_json(marks)))
    else:
        print(as_csv(marks) if flags.get("csv") else as_table(marks))
    return 0


def main() -> None:
    run_command(command)


if __name__ == "__main__":
    main()
