"""Parses a command's flags, and writes its --help."""

import difflib
import os
import sys
import textwrap
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from absl import flags

from common.config.options import Option
from minigames.errors import UserError


def switch_flag(text: str) -> Option:
    return Option(text, bool)


def path_flag(text: str) -> Option:
    return Option(text, Path)


def _help(usage: str, options: Mapping[str, Option], defaults: Mapping[str, Any]) -> str:
    lines = [usage, ""]
    for name, option in options.items():
        notes = [f"One of: {', '.join(option.choices)}."] * bool(option.choices)
        notes += ["Your own: FILE.py:Name."] * option.code
        notes += [f"[{defaults[name]}]"] if defaults.get(name) not in (None, {}, "", ()) else []
        text = " ".join([option.help, *notes])
        lines.append(
            textwrap.fill(text, 100, initial_indent=f"  --{name:<21}", subsequent_indent=" " * 25)
        )
    return "\n".join(lines)


def parse_flags(
    arguments: Sequence[str],
    usage: str,
    options: Mapping[str, Option],
    defaults: Mapping[str, Any],
    sweeps: Collection[str] = (),
    words: str | None = None,
) -> dict[str, Any]:
    """The flags that were given, checked. `defaults` are only for --help to show.

    Those named in `sweeps` take lists. Arguments that are no flags go under the key `words`.
    """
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
    if stray and not words:
        raise UserError(f"Unexpected argument {stray[0]!r}. See --help.")
    for name in {"agent", "wrapper"} & options.keys():  # People expect these two to add up.
        if parser[name].present > 1:
            raise UserError(f"--{name} can be given only once.")
    given = {name: value for name, value in parser.flag_values_dict().items() if value is not None}
    parsed = {
        name: _parse(name, options[name], value, name in sweeps) for name, value in given.items()
    }
    return parsed | ({words: stray} if words else {})


def _parse(name: str, option: Option, value: Any, may_sweep: bool) -> Any:
    if option.kind is bool:
        return value
    if not value.strip() or value.startswith("--"):
        raise UserError(f"--{name} needs a value.")
    if option.kind is Path:
        return Path(os.path.expanduser(value))
    return (option.parse_list if may_sweep else option.parse)(f"--{name}", value)
