"""Joins the settings in a file with those in flags, where either may hold sweeps and code."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from common.config.options import Sweep, values_of
from common.config.settings import OPTIONS, overlay
from common.config.user_code import Stored, is_code, named_again, parts_of
from minigames.errors import UserError

Table = dict[str, Any]  # Settings by name. A value may be a `Sweep`.


def _code_of(name: str, tables: Iterable[Mapping[str, Any]]) -> list[str]:
    values = (value for table in tables for value in values_of(table.get(name)))
    return list(filter(is_code, values)) if name in OPTIONS and OPTIONS[name].code else []


def code_in(given: Mapping[str, Any]) -> Table:
    """Only the values that name users' code."""
    found = {name: _code_of(name, [given]) for name in given}
    return {name: Sweep(code) if code[1:] else code[0] for name, code in found.items() if code}


def name_code_again(stored: Sequence[Table], given: Mapping[str, Any]) -> tuple[list[Table], Table]:
    """Returns `stored` with the code that `given` names trusted, and what else `given` says.

    A setting stays in the latter unless all of its values do nothing but name stored code.
    """
    tables, rest = [dict(table) for table in stored], dict(given)
    for name in code_in(given):
        names, code = values_of(given[name]), _code_of(name, stored)
        for table in filter(lambda table: name in table, tables):
            values = Sweep(_named(old, names, code) or old for old in values_of(table[name]))
            table[name] = values if isinstance(table[name], Sweep) else values[0]
        meant = [[again for old in code if (again := _named(old, [new], code))] for new in names]
        if all(meant):
            del rest[name]
        elif any(meant):
            pairs = zip(meant, names, strict=True)
            rest[name] = Sweep.of(value for again, new in pairs for value in again or [new])
    return tables, rest


def _named(old: Any, names: Iterable[Any], code: Sequence[str]) -> str | None:
    """A class may have moved, unless `code` has another of its name in another file."""
    if not is_code(old):
        return None
    place, attribute, _ = parts_of(old)
    if any(p.attribute == attribute and p.place != place for p in map(parts_of, code)):
        names = [name for name in names if is_code(name) and parts_of(name).place == place]
    return named_again(old, names)


def refuse_unnamed_code(tables: Sequence[Table]) -> None:
    """Asks for all of it at once, since a sweep may have several classes for one setting."""
    needed = {name: _code_of(name, tables) for name in OPTIONS}
    if any(isinstance(value, Stored) for code in needed.values() for value in code):
        raise UserError(
            "These runs use code, and a stored file is never trusted to run code. If you trust it,"
            f" give {' '.join(f'--{n} {classes_in(code)}' for n, code in needed.items() if code)}"
        )


def classes_in(code: Iterable[str]) -> str:
    """The value of a flag that names these classes again. Their parameters stay as stored."""
    return ",".join(dict.fromkeys(str(parts_of(name)._replace(parameters="")) for name in code))


def refuse_settings_of_arms(given: Mapping[str, Any], arms: Mapping[str, Table]) -> None:
    for arm, own in arms.items():
        for name in given.keys() & own.keys():
            raise UserError(f"The arm {arm} sets {name}, so --{name} cannot set it too.")


def with_flags(
    settings: Table, arms: Mapping[str, Table], flags: Mapping[str, Any]
) -> tuple[Table, dict[str, Table]]:
    """A file's settings and arms, with the flags that change them or name their code."""
    (settings, *named_arms), rest = name_code_again([settings, *arms.values()], flags)
    refuse_settings_of_arms(rest, arms)
    if "map" in rest:
        settings.pop("variation", None)  # It was the file's map that it varied.
    return overlay(settings, rest), dict(zip(arms, named_arms, strict=True))
