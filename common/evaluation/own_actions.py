"""Checks the actions that a user's agent returns, and says what is wrong in a student's terms."""

import reprlib
from typing import Any

import numpy as np

from minigames.envs import arguments
from minigames.errors import UserError
from minigames.records import SIZE
from minigames.spec.interfaces import Interface, TableInterface
from minigames.spec.maps import Map

# A random action looks like (base, x, y) once in a thousand, so this many steps are no accident.
_STEPS_TO_BE_SURE = 3


class ActionCheck:
    def __init__(self, spec: Map, interface: Interface) -> None:
        self.limits, self._reads = np.array(interface.action_sizes(spec)), interface.reads(spec)
        self._parts = ", ".join([interface.choice_noun, *interface.argument_names])
        self._may_give_coordinates, self._suspect_steps = isinstance(interface, TableInterface), 0

    def checked(self, given: Any, games: int | None = None) -> np.ndarray:
        """One action, or with `games` a batch of them."""
        shape = self.limits.shape if games is None else (games, len(self.limits))
        try:
            return arguments.actions(given, shape, self.limits)
        except UserError:
            pass
        parts = f"{len(self.limits)} whole numbers ({self._parts})"
        rule = f"An action is {parts}, each at least 0 and below {self.limits.tolist()}."
        if given is None:
            rule = "Does every path through it end in a `return`?"
        elif games is None:
            rule += " observation.action(name, place) makes one."
        else:
            rule += f" A batched agent returns an array of them, of shape {shape}."
        shown = given.tolist() if isinstance(given, np.ndarray) else given
        raise UserError(f"act() returned {reprlib.repr(shown)}. {rule}")

    def refuse_coordinates(self, actions: np.ndarray) -> None:
        """Stops an agent whose actions [B, 3] are (base, x, y), where each target is an index.

        Such an agent only ever aims at the screen's top row, and fills a target that is not read.
        """
        self._may_give_coordinates = self._may_give_coordinates and actions[:, 1:].max() < SIZE
        if not self._may_give_coordinates:
            return
        reads, targets = self._reads[actions[:, 0]], actions[:, 1:]
        fills_unread = (reads.sum(1) == 1) & (targets * ~reads).any(1)
        suspects = actions[fills_unread & (targets[:, 0] != targets[:, 1])]
        self._suspect_steps += len(suspects) > 0
        if self._suspect_steps >= _STEPS_TO_BE_SURE:
            base, x, y = suspects[0].tolist()
            raise UserError(
                f"act() returned ({base}, {x}, {y}), which looks like (base, x, y). An action is"
                f" (base, xy0, xy1), and each target is one number, {SIZE} * y + x."
                " observation.action(name, (x, y)) makes one."
            )
