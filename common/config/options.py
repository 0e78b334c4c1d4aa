"""What a setting or flag means, and how its text becomes a value."""

import dataclasses
import math
import re
from collections.abc import Mapping
from typing import Any

from common.config.user_code import Loaded, Stored, is_code, name_of
from minigames.errors import UserError
from minigames.spec.physics import Physics, changed_numbers, load_physics, physics_from


def _changed_numbers(value: Any) -> dict[str, float]:
    """A run stores the numbers themselves, so that it outlives the file."""
    physics = (
        physics_from(value) if isinstance(value, Mapping) else load_physics(str(value).strip())
    )
    return changed_numbers(physics)


class Sweep(list[Any]):
    """Several values for one setting, each for a run of its own."""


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
            return _changed_numbers(value._asdict() if isinstance(value, Physics) else value)
        if self.kind is dict:
            if not isinstance(value, Mapping):
                raise UserError(f"{name} must be a table of parameters, not {value!r}.")
            return dict(value)
        if self.code and callable(value):
            return name_of(value)
        text = str(value).strip()
        if self.code and is_code(text):
            return value if isinstance(value, Loaded | Stored) else text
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
        """A number, or a `Sweep` for several, such as 0,1,2."""
        items = [item.strip() for item in text.strip(" []()").split(",") if item.strip()]
        if self.kind not in (int, float) or "," not in text or not items:
            return self.parse(name, text)
        grouped = re.fullmatch(r"\d{1,3}(,\d{3})+", text.strip()) and "steps" in name
        is_count = grouped and float("".join(items)) <= self.high
        has_decimal_comma = "timesteps" in name and re.fullmatch(r"\d\d?,\d+(e\d+)?", text.strip())
        if is_count or has_decimal_comma or any(re.match(r"0\d", item) for item in items):
            raise UserError(
                f"{name} {text} could be one number or a sweep. Write one number with no comma,"
                " or a sweep as 1e3,2e3."
            )
        values = Sweep(dict.fromkeys(self.parse(name, item) for item in items))
        return values if len(values) > 1 else values[0]
