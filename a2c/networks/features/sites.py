"""Features for the economy maps: a token for each of a grid of places to build."""

from types import SimpleNamespace

import numpy as np

from a2c.framework import tf
from a2c.networks.features.tokens import Tokens, least, stat
from a2c.networks.features.vectors import UPRIGHT, Vector

_COLUMNS, _ROWS = np.arange(11.5, 32, 4), np.arange(2.7, 24, 4)  # Three world units apart.


def site_tokens(units: SimpleNamespace, one_hot: bool = False) -> Tokens:
    """With `one_hot` columns for a site's row and column, a network can learn each site."""
    grids = np.meshgrid(_COLUMNS, _ROWS, indexing="ij")
    x, y = (grid.reshape(-1, 1).astype(np.float32) for grid in grids)
    width = stat(units, "width")[:, None]  # Only buildings and resources have one.
    reach = tf.maximum(tf.abs(units.x[:, None] + 0.5 - x), tf.abs(units.y[:, None] + 0.5 - y))
    room = least(reach - width * (2 / 3), among=width, ceiling=8)
    features = {
        "room": [room / 4],
        "fits": [tf.sigmoid(3 * (room - needed)) for needed in (1, 1.8, 3)],
        "site_place": [x / 16 - 1, y / 12 - 1],
    }
    if one_hot:
        lines = [np.float32(grid == line) for grid in (x, y) for line in np.unique(grid)]
        features["site_row_and_column"] = lines
    return Tokens(features, (tf.zeros_like(room), tf.ones_like(room)), Vector(x, y), UPRIGHT)
