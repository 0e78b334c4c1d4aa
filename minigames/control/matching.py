"""Finds the base actions that stand for calls which were made without the controller."""

import numpy as np

from minigames.records import SEEN, SIZE, Observation, Record, rows_of
from minigames.spec import functions as fn
from minigames.spec.action_tables import ANYONE, index_of
from minigames.spec.maps import Map
from minigames.units import ENEMY, FIELD, REFINERY, STATS


def _meanings(call: Record, units: np.ndarray) -> tuple[int, ...]:
    """The functions that would do what the call does, the likeliest first."""
    function = int(call["function"])
    if function == fn.SMART_MINIMAP:
        return (fn.MOVE_MINIMAP,)
    if function == fn.ATTACK_SCREEN and not (STATS["alliance"][units["kind"]] == ENEMY).any():
        return function, fn.MOVE_SCREEN
    if function != fn.SMART_SCREEN:
        return (function,)
    apart = np.maximum(abs(units["x"] - call["x"]), abs(units["y"] - call["y"]))
    under = units["kind"][apart <= STATS["radius"][units["kind"]]]
    if (STATS["alliance"][under] == ENEMY).any():
        return (fn.ATTACK_SCREEN,)
    return fn.GATHER if np.isin(under, (FIELD, REFINERY)).any() else fn.MOVE_SCREEN, fn.RALLY_SCREEN


class CallMatcher:
    """Follows the games marked in `which` [B] through `steps` steps."""

    def __init__(self, spec: Map, which: np.ndarray, steps: int) -> None:
        self._rows, self._games = spec.rows, np.flatnonzero(which)
        self._actions = np.zeros((steps, len(which), 3), np.int32)
        self._actions[..., 0] = index_of(spec.rows, ANYONE, fn.NO_OP)
        self._functions = np.zeros((steps, len(which)), np.int32)
        self._matched = np.zeros((steps, len(which)), bool)
        self._selects = np.zeros((steps, len(which), len(spec.rows)), bool)

    def match(self, step: int, calls: np.ndarray, observation: Observation) -> np.ndarray:
        """Actions [B, 3] that make these calls at once, or else no-ops."""
        self._functions[step], self._selects[step] = calls["function"], observation["selects"]
        stores_group = (calls["function"] == fn.CONTROL_GROUP) & (calls["mode"] != fn.GROUP_RECALL)
        self._functions[step, stores_group] = fn.NO_OP  # It neither selects nor commands.
        direct = (observation["available"] > 0) & ~self._selects[step]
        for g in self._games:
            call, units = calls[g], rows_of(observation["units"][g], SEEN)
            fitting = [
                (rank, row.mode != call["mode"], base)
                for rank, function in enumerate(_meanings(call, units))
                for base, row in enumerate(self._rows)
                if row.function == function and direct[g, base]
            ]
            if fitting:
                first, second = SIZE * call["y"] + call["x"], SIZE * call["y2"] + call["x2"]
                boxed = call["function"] == fn.SELECT_RECT
                self._actions[step, g] = min(fitting)[2], first, second if boxed else first
                self._matched[step, g] = True
        return self._actions[step]

    def result(self) -> tuple[np.ndarray, np.ndarray]:
        """Actions [T, B, 3], and whether each stands for its call [T, B].

        A selection stands for the next command's base action, if that would have selected first.
        """
        for g in self._games:
            ahead = None
            for step in reversed(np.flatnonzero(self._functions[:, g] != fn.NO_OP)):
                if not fn.is_selection(self._functions[step, g]):
                    ahead = self._actions[step, g] if self._matched[step, g] else None
                elif ahead is not None and self._selects[step, g, ahead[0]]:
                    self._actions[step, g], self._matched[step, g] = ahead, True
        return self._actions, self._matched
