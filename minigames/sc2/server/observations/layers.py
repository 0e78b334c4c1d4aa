"""Feature layers and raw grids, as the protocol's images."""

from typing import Any

import numpy as np
from s2clientprotocol import spatial_pb2

from minigames.sc2.server.game.match import Match
from minigames.sim.layers import DRAWN_MINIMAP, DRAWN_SCREEN, draw_layers, layer_places

_WIDE_LAYERS = ("unit_type", "unit_hit_points")
_ONLY = np.ones(1, bool)


def _write_image(image: Any, pixels: np.ndarray, bits: int) -> None:
    image.bits_per_pixel = bits
    image.size.y, image.size.x = pixels.shape
    if bits == 1:
        image.data = np.packbits(pixels).tobytes()
    else:
        image.data = pixels.astype(np.uint8 if bits == 8 else np.int32).tobytes()


def write_grid(match: Match, image: Any, cells: np.ndarray) -> None:
    """Writes raw data's grid [y, x] of the map's cells, which are booleans or bytes."""
    cells, is_mask = match.coordinates.crop(cells), cells.dtype == bool
    if match.setup.version.old_grids:
        _write_image(image, cells[::-1] * (255 if is_mask else 1), 8)
    else:
        _write_image(image, cells, 1 if is_mask else 8)


class FeatureLayers:
    def __init__(self, match: Match) -> None:
        self._match, coordinates = match, match.coordinates
        layers = match.options.feature_layer
        screen, minimap = layers.resolution, layers.minimap_resolution
        self._screen = np.zeros((1, len(DRAWN_SCREEN), screen.y, screen.x), np.int16)
        self._whole_map = np.zeros(
            (1, len(DRAWN_MINIMAP), coordinates.drawn_rows, coordinates.drawn_columns),
            np.int16,
        )
        self._minimap = np.zeros((len(DRAWN_MINIMAP), minimap.y, minimap.x), np.int16)
        self._places = layer_places(DRAWN_SCREEN, DRAWN_MINIMAP, layers.allow_cheating_layers)
        # What the minigames lack (creep, shields, energy and so on) stays as these zeros.
        self._blank = spatial_pb2.ObservationFeatureLayer()
        for group, drawn, names in self._groups(self._blank):
            for field in group.DESCRIPTOR.fields:
                bits = 32 if field.name in _WIDE_LAYERS else 8 if field.name in names else 1
                _write_image(getattr(group, field.name), drawn[0] > 0, bits)

    def write(self, data: Any) -> None:
        match, coordinates = self._match, self._match.coordinates
        sim = match.sim
        draw_layers(sim.games, sim.units, _ONLY, self._places, self._screen, self._whole_map)
        sent = self._whole_map[0, :, coordinates.rows, coordinates.columns]
        self._minimap[:, : sent.shape[1], : sent.shape[2]] = sent
        data.CopyFrom(self._blank)
        for group, drawn, names in self._groups(data):
            for name, wide, narrow in zip(names, drawn, drawn.astype(np.uint8), strict=True):
                pixels = wide.astype(np.int32) if name in _WIDE_LAYERS else narrow
                getattr(group, name).data = pixels.tobytes()

    def _groups(self, data: Any) -> list[tuple[Any, np.ndarray, tuple[str, ...]]]:
        return [
            (data.renders, self._screen[0], DRAWN_SCREEN),
            (data.minimap_renders, self._minimap, DRAWN_MINIMAP),
        ]
