"""Checks what callers give an environment. Compiled code checks nothing, not even bounds."""

import multiprocessing
from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from minigames.errors import UserError
from minigames.spec.interfaces import INTERFACES, Interface, pysc2_interface, table_interface
from minigames.spec.maps import Map
from minigames.spec.physics import PhysicsLike, given_numbers
from minigames.spec.variations import from_table, open_map, read_variation

RENDER_MODES = ["rgb_array", "human"]
_RESET_OPTIONS = ("reset_mask", "seeds")


def count(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 0 < int(value) < 2**31:
        raise UserError(f"{name} must be a whole number from 1 to {2**31 - 1}, not {value!r}.")
    return int(value)


def choose_map(name: Any, variation: Any) -> Map:
    spec = open_map(name)
    if isinstance(variation, Mapping):
        return from_table(variation, spec)
    return spec if variation is None else read_variation(Path(str(variation)), spec)


def check_physics(spec: Map, physics: PhysicsLike) -> None:
    for name, value in given_numbers(physics).items():
        if spec.variation.get(name, value) != value:
            raise UserError(f"Both physics and the variation give {name}. Leave one out.")


def choose_interface(name: Any, spec: Map, layers: Any, options: dict[str, Any]) -> Interface:
    """Takes the pysc2 interface's own arguments out of `options`."""
    if isinstance(name, Interface):
        if layers:
            raise UserError("layers cannot be added to a ready-made interface.")
        return name
    if name not in INTERFACES:
        raise UserError(f'interface must be "table" or "pysc2", not {name!r}.')
    if not isinstance(layers, bool | np.bool_):
        raise UserError(
            f"layers must be True or False, not {layers!r}. For other layers or sizes than the"
            ' table\'s, use interface="pysc2".'
        )
    own = {key: options.pop(key) for key in Interface._fields[1:] if key in options}
    if name == "pysc2":
        interface = pysc2_interface(**own)
        if layers and not (interface.screen_layers or interface.minimap_layers):
            raise UserError("layers=True contradicts empty screen_layers and minimap_layers.")
        return interface
    if own:
        raise UserError(f'{next(iter(own))} is for interface="pysc2". The table is always 32x32.')
    return table_interface(spec.fog, bool(layers))


def choose_autoreset(mode: Any) -> AutoresetMode:
    for known in AutoresetMode:
        if mode == known or str(mode).replace("_", "").lower() == known.value.lower():
            return known
    raise UserError(f"autoreset_mode must be SameStep, NextStep or Disabled, not {mode!r}.")


def check_render_mode(mode: Any) -> None:
    if mode not in (None, *RENDER_MODES):
        raise UserError(f'render_mode must be None, "rgb_array" or "human", not {mode!r}.')


def check_process(backend: str) -> None:
    """Python lets a daemonic process start no others, and each real game needs one."""
    if backend == "sc2" and multiprocessing.current_process().daemon:
        raise UserError(
            'backend="sc2" cannot run in a daemonic process, as with vectorization_mode="async".'
            " Use make_vec without that argument: each game already has a process of its own."
        )


def _array(value: Any, shape: tuple[int, ...], kinds: str, rule: str) -> np.ndarray:
    try:
        array = np.asarray(value)
    except ValueError:  # Rows of different lengths.
        raise UserError(f"{rule} of shape {shape}.") from None
    if array.shape != shape or array.dtype.kind not in kinds:
        raise UserError(f"{rule} of shape {shape}, not {array.dtype} of shape {array.shape}.")
    return array


def actions(value: Any, shape: tuple[int, ...], limits: np.ndarray) -> np.ndarray:
    given = _array(value, shape, "iu", "Actions must be integers")
    if given.min() < 0 or (given >= limits).any():
        raise UserError(f"An action must be at least 0 and below {limits.tolist()}.")
    return np.ascontiguousarray(given, np.int32)


def reset_options(options: dict[str, Any], games: int) -> tuple[np.ndarray, np.ndarray | None]:
    """Which games to reset [B], and their episode seeds [B] if those are given."""
    if unknown := [name for name in options if name not in _RESET_OPTIONS]:
        raise UserError(f"Unknown reset option {unknown[0]!r}. The options are {_RESET_OPTIONS}.")
    mask = options.get("reset_mask", np.ones(games, bool))
    which = _array(mask, (games,), "b", "reset_mask must be booleans").copy()
    if "seeds" not in options:
        return which, None
    seeds = _array(options["seeds"], (games,), "iu", "seeds must be integers")
    if seeds.min() < 0 or seeds.max() >= 2**32:
        raise UserError(f"seeds must be from 0 to {2**32 - 1}.")
    return which, seeds
