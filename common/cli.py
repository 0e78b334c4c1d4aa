"""What the commands share: flags, messages and exit codes."""

import difflib
import logging
import os
import shlex
import subprocess
import sys
import textwrap
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from absl import flags

from common.settings import Option
from minigames.errors import UserError
from minigames.maps import find_map


def switch(text: str) -> Option:
    return Option(text, bool)


def path(text: str) -> Option:
    return Option(text, Path)


def _help(usage: str, options: Mapping[str, Option], defaults: Mapping[str, Any]) -> str:
    lines = [usage, ""]
    for name, option in options.items():
        notes = [f"One of: {', '.join(option.choices)}."] * bool(option.choices)
        notes += [f"[{defaults[name]}]"] if defaults.get(name) is not None else []
        text = " ".join([option.help, *notes])
        lines.append(
            textwrap.fill(text, 100, initial_indent=f"  --{name:<21}", subsequent_indent=" " * 25)
        )
    return "\n".join(lines)


def parse_flags(
    arguments: Sequence[str], usage: str, options: Mapping[str, Option], defaults: Mapping[str, Any]
) -> dict[str, Any]:
    """The flags that were given, checked. `defaults` are only for --help to show."""
    if {"-h", "--help", "-help"} & set(arguments):
        print(_help(usage, options, defaults))
        sys.exit(0)
    parser = flags.FlagValues()
    for name, option in options.items():
        define = flags.DEFINE_bool if option.kind is bool else flags.DEFINE_string
        define(name, None, option.help, flag_values=parser)
    spelled = []
    for argument in arguments:  # --run-dir is --run_dir.
        name, equals, value = argument.partition("=")
        spelled.append(
            f"--{name[2:].replace('-', '_')}{equals}{value}" if name[:2] == "--" else argument
        )
    try:
        stray = parser(["", *spelled])[1:]
    except flags.UnrecognizedFlagError as error:
        close = difflib.get_close_matches(error.flagname, options, n=1)
        hint = f"Did you mean --{close[0]}?" if close else "See --help."
        raise UserError(f"Unknown flag --{error.flagname}. {hint}") from None
    except flags.Error as error:
        raise UserError(f"{error}.") from None
    if stray:
        raise UserError(f"Unexpected argument {stray[0]!r}. See --help.")
    given = {name: value for name, value in parser.flag_values_dict().items() if value is not None}
    return {name: _parse(name, options[name], value) for name, value in given.items()}


def _parse(name: str, option: Option, value: Any) -> Any:
    if option.kind is bool:
        return value
    if not value.strip() or value.startswith("--"):
        raise UserError(f"--{name} needs a value.")
    return (
        Path(os.path.expanduser(value)) if option.kind is Path else option.parse(f"--{name}", value)
    )


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(
            record.getMessage(), file=sys.stderr
        )  # Looked up each time: the live display swaps it.


def run_command(command: Callable[[Sequence[str]], int]) -> NoReturn:
    log = logging.getLogger("sc2-a2c")
    log.addHandler(_StandardError())
    log.setLevel(logging.INFO)
    log.propagate = False
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(command(sys.argv[1:]))
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(
            f"Error: {error.strerror or error}" + (f": {error.filename}" if error.filename else "")
        )
    except KeyboardInterrupt:
        sys.exit(130)


def command_line(program: str, *arguments: object) -> str:
    """How to run "train" or "enjoy" the way that this command was run, quoted for the shell."""
    launcher = os.environ.get("SC2_A2C_LAUNCHER")
    if launcher:
        start = ["python", launcher, program]
    else:
        start = ["python", f"{program}.py"] if sys.argv[0].endswith(".py") else [f"sc2-{program}"]
    words = [*start, *map(str, arguments)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def describe_scores(summary: Mapping[str, Any]) -> str:
    """An evaluation's summary, beside the published scores."""
    count, published = summary["episodes"], find_map(summary["map"]).published
    text = (
        f"{summary['agent']} on {summary['map']} ({summary['label']}, backend {summary['backend']},"
        f" step_mul {summary['step_mul']}, {count} episode{'s' * (count > 1)},"
        f" seed {summary['seed']})\n"
    )
    if summary["interval"]:
        low, high = summary["interval"]
        text += (
            f"  mean {summary['mean']:.1f}, standard deviation {summary['std']:.1f},"
            f" range {summary['min']} to {summary['max']}, 95% interval {low:.1f} to {high:.1f}\n"
        )
    else:
        text += f"  score {summary['mean']:.0f}\n"
    return text + (
        f"  published, real game: random {published.random}, FullyConv {published.fullyconv},"
        f" human {published.human}, GrandMaster {published.grandmaster}"
    )
