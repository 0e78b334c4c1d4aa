"""What a setting or flag means, and how its text becomes a value."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

from minigames.errors import UserError
from minigames.spec.physics import Physics, load_physics, physics_from


def _changed_numbers(value: Any) -> dict[str, float]:
    """A run stores the numbers themselves, so that it outlives the file."""
    physics = (
        physics_from(value) if isinstance(value, Mapping) else load_physics(str(value).strip())
    )
    usual = Physics()._asdict()
    return {name: number for name, number in physics._asdict().items() if number != usual[name]}


@dataclasses.dataclass(frozen=True)
class Option:
    help: str
    kind: type = str
    low: float = 0
    high: float = math.inf
    choices: tuple[str, ...] = ()
    changeable: bool = False  # On resume.

    def parse(self, name: str, value: Any) -> Any:
        """Takes a value or its text as people type it, such as 2e6, 2_000_000 or "Sim"."""
        if self.kind is Physics:
            return _changed_numbers(value._asdict() if isinstance(value, Physics) else value)
        text = str(value).strip()
        if self.kind is str:
            if self.choices and text.lower() not in self.choices:
                raise UserError(f"{name} must be one of {', '.join(self.choices)}, not {text!r}.")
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
