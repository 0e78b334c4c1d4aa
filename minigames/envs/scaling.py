"""Observations as one scaled vector, or one image. Any leading axes are kept."""

import functools
import math

import numpy as np

from minigames.compiled import allocating_compiled, helper
from minigames.errors import UserError
from minigames.records import FEATURE_UNIT, SIZE, Observation, names_of, record, rows_of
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
_LAST_TYPE_ID = np.uint16(len(KIND_OF_TYPE_ID) - 1)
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


@helper
def _stretch(layer: np.ndarray, brightest: np.int16, is_type: bool, pixels: np.ndarray) -> None:
    """From 0 to 255. Units' types are numbered by kind, to keep them apart."""
    gain = np.uint8(255 // brightest)
    if is_type:
        for i in range(len(pixels)):
            pixels[i] = KIND_OF_TYPE_ID[min(np.uint16(layer[i]), _LAST_TYPE_ID)] * gain
    else:
        for i in range(len(pixels)):
            pixels[i] = min(layer[i], brightest) * gain


@helper
def _widen(pixels: np.ndarray, sources: np.ndarray, wide: np.ndarray) -> None:
    """Gives each pixel of `wide` the value at its source. A constant ratio is much faster."""
    if len(wide) == len(pixels):
        for i in range(len(pixels)):
            wide[i] = pixels[i]
    elif len(wide) == 2 * len(pixels):
        for i in range(len(pixels)):
            wide[2 * i] = wide[2 * i + 1] = pixels[i]
    elif len(wide) == 3 * len(pixels):
        for i in range(len(pixels)):
            wide[3 * i] = wide[3 * i + 1] = wide[3 * i + 2] = pixels[i]
    else:
        for i in range(len(wide)):
            wide[i] = pixels[sources[i]]


@allocating_compiled
def _paint(
    layers: np.ndarray,
    brightest: np.ndarray,
    is_type: np.ndarray,
    sources: np.ndarray,
    images: np.ndarray,
    first: int,
) -> None:
    """Draws `layers` [B, layer, y * x] into `images`, rows [B, layer, y], from layer `first` on."""
    pixels, wide = np.empty(layers.shape[-1], np.uint8), np.empty(len(sources), np.uint8)
    rows = wide.view(images.dtype)
    for g in range(len(layers)):
        for place in range(len(brightest)):
            _stretch(layers[g, place], brightest[place], is_type[place], pixels)
            _widen(pixels, sources, wide)
            image = images[g, first + place]
            for y in range(len(image)):
                image[y] = rows[sources[y]]


@functools.cache
def _recipe(key: str, names: tuple[str, ...], side: int, size: int) -> tuple[np.ndarray, ...]:
    """The arguments of `_paint` that stay the same from step to step."""
    scales = MINIMAP_SCALES if key.endswith("minimap") else SCREEN_SCALES
    brightest = np.array([_BRIGHTEST.get(name, scales[name] - 1) for name in names], np.int16)
    sources = np.arange(side * size) * side // size
    return brightest, np.array(names) == "unit_type", sources.astype(np.uint32)


@functools.cache
def _row(size: int) -> np.dtype:
    """A row of pixels as one record, which compiled code copies in one move."""
    return record(pixels=("u1", (size,)))


def as_image(observation: Observation, spec: Map, interface: Interface, least: int) -> np.ndarray:
    """The screen's layers and then the minimap's, at one size."""
    parts = [
        (key, names, observation[key])
        for key, names in (
            (interface.screen_key, interface.screen_layers),
            (interface.minimap_key, interface.minimap_layers),
        )
        if names
    ]
    if not parts:
        raise UserError('Images need layers=True, or interface="pysc2".')
    largest = max(layers.shape[-1] for _, _, layers in parts)
    size = largest * math.ceil(least / largest)
    depth = len(interface.screen_layers + interface.minimap_layers)
    images = np.empty((*parts[0][2].shape[:-3], depth, size, size), np.uint8)
    rows = rows_of(images, _row(size)).reshape(-1, depth, size)
    first = 0
    for key, names, layers in parts:
        side = layers.shape[-1]
        flat = layers.reshape(len(rows), len(names), side * side)
        brightest, is_type, sources = _recipe(key, names, side, size)
        _paint(flat, brightest, is_type, sources, rows, first)
        first += len(names)
    return images
