"""What a setting or flag means, and how its text becomes a value."""

import dataclasses
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from common.config.user_code import Loaded, Stored, is_code, name_of, parts_of, split_list
from minigames.errors import UserError
from minigames.spec.physics import Physics, given_numbers

_MOST_VALUES = 1000


class Sweep(list[Any]):
    """Several values for one setting, each for a run of its own."""

    @classmethod
    def of(cls, values: Iterable[Any]) -> Sweep:
        """Without repeats."""
        sweep = cls()
        for value in values:
            if value not in sweep:
                sweep.append(value)
        return sweep


def values_of(value: Any) -> list[Any]:
    return value if isinstance(value, Sweep) else [value]


@dataclasses.dataclass(frozen=True)
class Option:
    help: str
    kind: type = str
    low: float = 0
    high: float = math.inf
    choices: tuple[str, ...] = ()
    changeable: bool = False  # On resume.
    code: bool = False  # It also takes FILE.py:Name, module:Name or, from Python, the class.

    def parse(self, name: str, value: Any) -> Any:
        """Takes a value or its text as people type it, such as 2e6, 2_000_000 or "Sim"."""
        if self.kind is Physics:
            return given_numbers(value)  # A run stores the numbers, so that it outlives the file.
        if self.kind is dict:
            if not isinstance(value, Mapping):
                raise UserError(f"{name} must be a table of parameters, not {value!r}.")
            return dict(value)
        if self.kind is tuple:  # Several names that make one value, and so no sweep.
            text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
            return tuple(sorted(set(text.lower().replace(",", " ").split())))
        if self.code and callable(value):
            return name_of(value)
        text = str(value).strip()
        if self.code and is_code(text):
            return value if isinstance(value, Loaded | Stored) else str(parts_of(text))
        if name.endswith("wrapper") and text.lower() == "none":  # So that a sweep can have it.
            return ""
        if self.kind is str:
            if self.choices and text.lower() not in self.choices:
                known = ", ".join(self.choices) + " or FILE.py:Name" * self.code
                raise UserError(f"{name} must be one of {known}, not {text!r}.")
            return text.lower() if self.choices else text
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not self.low <= number <= self.high or (self.kind is int and not number.is_integer()):
            what = "a whole number" if self.kind is int else "a number"
            raise UserError(
                f"{name} must be {what} from {self.low:_} to {self.high:_}, not {text!r}."
            )
        return self.kind(number)

    def parse_list(self, name: str, text: str) -> Any:
        """A value, or a `Sweep` for several, such as 0,1,2 or a2c,ppo."""
        if "," not in text or not self.can_sweep:
            return self.parse(name, text)
        if self.kind in (int, float):
            items = [item.strip() for item in text.strip(" []()").split(",") if item.strip()]
            self._check_commas(name, text.strip(), items)
        else:
            items = split_list(re.sub(r"^\s*\[(.*)\]\s*$", r"\1", text))
        return self.parse_each(name, items or [text])

    def parse_each(self, name: str, items: Sequence[Any]) -> Any:
        """A `Sweep` of the different values, or the only one."""
        if not 1 <= len(items) <= _MOST_VALUES:
            raise UserError(f"{name} takes from 1 to {_MOST_VALUES:,} values, not {len(items):,}.")
        values = Sweep.of(self.parse(name, item) for item in items)
        return values if len(values) > 1 else values[0]

    @property
    def can_sweep(self) -> bool:
        """Free text, such as a path, may have commas of its own."""
        return self.kind in (int, float, Physics) or bool(self.choices) or self.code

    def _check_commas(self, name: str, text: str, items: list[str]) -> None:
        grouped = re.fullmatch(r"\d{1,3}(,\d{3})+", text) and "steps" in name
        is_count = grouped and float("".join(items)) <= self.high
        has_decimal_comma = "timesteps" in name and re.fullmatch(r"\d\d?,\d+(e\d+)?", text)
        if is_count or has_decimal_comma or any(re.match(r"0\d", item) for item in items):
            raise UserError(
                f"{name} {text} could be one number or a sweep. Write one number with no comma,"
                " or a sweep as 1e3,2e3."
            )
