"""Observations as one scaled vector, or one image. Any leading axes are kept."""

import math

import numpy as np

from minigames.errors import UserError
from minigames.records import FEATURE_UNIT, SIZE, Observation, names_of
from minigames.spec import functions as fn
from minigames.spec.interfaces import MINIMAP_SCALES, SCREEN_SCALES, Interface
from minigames.spec.maps import Map
from minigames.units import KIND_OF_TYPE_ID, STATS

_FULL_HEALTH = np.maximum(STATS["health"], 1)
_UNIT_SCALES = np.array([1, 14, 2, 100, 16, 2], np.float32)  # From `selected` to `task`.
# A marine's estimate: where it is and was, three flags and counts, and two destinations.
_MARINE_SCALES = np.array([SIZE / 2] * 4 + [1, 2, 1] + [SIZE / 2] * 4, np.float32)
_MARINE_CENTRES = np.array([1] * 4 + [0] * 3 + [1] * 4, np.float32)
_LIKE_SEEN = (
    "unit_type x y health is_selected weapon_cooldown order_length build_progress"
    " assigned_harvesters active"
)
_AS_SEEN = [names_of(FEATURE_UNIT).index(name) for name in _LIKE_SEEN.split()]
_BRIGHTEST = {
    "unit_density": 4,
    "unit_hit_points": 255,
    "visibility_map": 2,
    "unit_type": len(STATS) - 1,
}


def _units(units: np.ndarray, spec: Map, size: int) -> np.ndarray:
    kinds = units[..., :1]
    parts = [
        kinds == np.array(spec.kinds),
        (units[..., 1:3] + 0.5) * 2 / size - 1,
        units[..., 3:4] / _FULL_HEALTH[kinds],
        units[..., 4:] / _UNIT_SCALES,
    ]
    return (np.concatenate(parts, -1) * (kinds > 0)).reshape(*units.shape[:-2], -1)


def _table_parts(observation: Observation, spec: Map, interface: Interface) -> list[np.ndarray]:
    player, last = observation["player"], observation["last_order"]
    parts = [
        _units(observation["units"], spec, interface.screen),
        2 * player[..., :1] / spec.loops - 1,
        np.log1p(player[..., 2:-2]) / 4,  # Not the score, which says nothing of what to do.
        player[..., -2:] / SIZE - 1,
        last[..., :1] == np.arange(len(spec.rows)),
        (last[..., 1:3] + 0.5) * 2 / SIZE - 1,
        1 / (1 + last[..., 3:]),
        observation["available"],
        observation["selects"],
    ]
    if "marines" in observation:
        marines = observation["marines"] / _MARINE_SCALES - _MARINE_CENTRES
        parts.append(marines.reshape(*marines.shape[:-2], -1))
    if "leads" in observation:
        leads = observation["leads"].reshape(*player.shape[:-1], 8, 4, 8, 4)
        parts.append(leads.max((-1, -3)).reshape(*player.shape[:-1], -1) / 2)
    return parts


def _pysc2_parts(observation: Observation, spec: Map, interface: Interface) -> list[np.ndarray]:
    parts = [
        2 * observation["game_loop"] / spec.loops - 1,
        np.log1p(observation["player"][..., 1:-2]) / 4,
        observation["available_actions"][..., fn.ALL],
        observation["last_actions"] == np.array(fn.ALL),
    ]
    if "feature_units" in observation:  # Sorted, since pysc2's order changes at every step.
        units = observation["feature_units"][..., _AS_SEEN]
        units[..., 0] = KIND_OF_TYPE_ID.take(units[..., 0], mode="clip")
        order = np.lexsort((units[..., 2], units[..., 1], units[..., 0], units[..., 0] == 0))
        units = np.take_along_axis(units, order[..., : spec.listed, None], -2)
        parts.append(_units(units, spec, interface.screen))
    return parts


_PARTS = {"table": _table_parts, "pysc2": _pysc2_parts}


def as_vector(observation: Observation, spec: Map, interface: Interface) -> np.ndarray:
    parts = _PARTS[interface.name](observation, spec, interface)
    return np.concatenate(parts, -1, dtype=np.float32).clip(-10, 10)


def _bytes(layers: np.ndarray, names: tuple[str, ...], scales: dict[str, int]) -> np.ndarray:
    """Each layer from 0 to 255. Units' types are numbered by kind, to keep them apart."""
    if "unit_type" in names:
        layers, place = layers.copy(), names.index("unit_type")
        layers[..., place, :, :] = KIND_OF_TYPE_ID.take(layers[..., place, :, :], mode="clip")
    brightest = np.array([_BRIGHTEST.get(name, scales[name] - 1) for name in names], np.int16)
    brightest = brightest[:, None, None]
    return np.minimum(layers, brightest).astype(np.uint8) * (255 // brightest).astype(np.uint8)


def as_image(observation: Observation, spec: Map, interface: Interface, least: int) -> np.ndarray:
    """The screen's layers and then the minimap's, at one size."""
    images = [
        _bytes(observation[key], names, scales)
        for key, names, scales in (
            (interface.screen_key, interface.screen_layers, SCREEN_SCALES),
            (interface.minimap_key, interface.minimap_layers, MINIMAP_SCALES),
        )
        if names
    ]
    if not images:
        raise UserError('Images need layers=True, or interface="pysc2".')
    largest = max(image.shape[-1] for image in images)
    size = largest * math.ceil(least / largest)
    pixels = [np.arange(size) * image.shape[-1] // size for image in images]
    resized = [image.take(p, -1).take(p, -2) for image, p in zip(images, pixels, strict=True)]
    return np.concatenate(resized, -3)
