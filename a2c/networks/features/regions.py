"""Tokens for places without units: squares of ground to build on, and of the minimap under fog."""

import numpy as np

from a2c.framework import Tensors, tf
from a2c.networks.features.layers import (
    cell_means,
    middle_of,
    minimap_layer,
    screen_layer,
    to_screen,
)
from a2c.networks.features.names import Features
from a2c.networks.features.tokens import flag, near
from a2c.networks.features.vectors import CENTRE, Vector
from minigames import units as u
from minigames.records import SIZE
from minigames.spec.geometry import MAP_SIZE, PIXELS_PER_UNIT
from minigames.spec.interfaces import Interface
from minigames.spec.maps import Map

_COLUMNS, _GROUND_ROWS, _MAP_ROWS = 6, 5, 4
_PLOT = 4 * PIXELS_PER_UNIT  # A square of ground has room for a barracks and a lane beside it.
_CELLS = 4  # Along a side of one of the minimap's squares.
MAP_CELLS = _CELLS**2 * _COLUMNS * _MAP_ROWS
_VISIBLE = 2


def _grid(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The row and the column [N, 1] of each square."""
    row, column = np.divmod(np.arange(rows * _COLUMNS, dtype=np.float32)[:, None], _COLUMNS)
    return row, column


def _place_features(rows: int) -> Features:
    row, column = _grid(rows)
    return {
        "row_and_column": [flag(row == i) for i in range(_GROUND_ROWS)]
        + [flag(column == i) for i in range(_COLUMNS)]
    }


def _by_square(cells: tf.Tensor, side: int) -> tf.Tensor:
    """[side * side, N, B] from cells [row, column, B]."""
    rows = cells.shape[0] // side
    squares = tf.transpose(tf.reshape(cells, [rows, side, _COLUMNS, side, -1]), [1, 3, 0, 2, 4])
    return tf.reshape(squares, [side * side, rows * _COLUMNS, -1])


def ground_squares(interface: Interface, observation: Tensors) -> tuple[Vector, Features]:
    """Their places on the screen, and their features."""
    top = CENTRE.y - _GROUND_ROWS * _PLOT / 2
    rows, columns = (np.arange(2 * n + 1) * _PLOT / 2 for n in (_GROUND_ROWS, _COLUMNS))
    free = cell_means(screen_layer(interface, observation, "buildable"), top + rows, columns)
    row, column = _grid(_GROUND_ROWS)
    features = {"buildable": tf.unstack(_by_square(free, 2))} | _place_features(_GROUND_ROWS)
    return Vector((column + 0.5) * _PLOT, top + (row + 0.5) * _PLOT), features


def _cell_edges(spec: Map) -> tuple[np.ndarray, np.ndarray]:
    """Of the rows and of the columns into which the playable area is cut, on the minimap."""
    left, bottom, right, top = np.array(spec.playable) * SIZE / MAP_SIZE
    rows = np.linspace(SIZE - top, SIZE - bottom, _CELLS * _MAP_ROWS + 1)
    return rows, np.linspace(left, right, _CELLS * _COLUMNS + 1)


def in_sight(spec: Map, interface: Interface, observation: Tensors) -> tf.Tensor:
    """[MAP_CELLS, B]: the share of each cell that the player can see now."""
    visible = minimap_layer(interface, observation, "visibility_map") == _VISIBLE
    return tf.reshape(cell_means(visible, *_cell_edges(spec)), [MAP_CELLS, -1])


def map_squares(
    spec: Map, interface: Interface, observation: Tensors, camera: Vector, seen: tf.Tensor
) -> tuple[Vector, Features, Vector]:
    """Their places, their features and the army's place. Places are on the screen, or beyond it.

    `seen` [MAP_CELLS, B] is 1 for a cell that is in sight, and fades after that.
    """
    rows, columns = edges = _cell_edges(spec)
    sides = minimap_layer(interface, observation, "player_relative")
    hidden = minimap_layer(interface, observation, "visibility_map") == 0
    enemies, unexplored = (
        _by_square(cell_means(image, *edges), _CELLS) for image in (sides == u.ENEMY, hidden)
    )
    unseen = 1 - _by_square(tf.reshape(seen, [len(rows) - 1, len(columns) - 1, -1]), _CELLS)
    x, y = (
        _by_square(tf.constant(middles[..., None], tf.float32), _CELLS)
        for middles in np.meshgrid(*((e[1:] + e[:-1]) / 2 for e in (columns, rows)))
    )
    # A square's token stands on its enemies, or else on the part that has gone unseen the longest.
    place = Vector(x, y).mean(100 * enemies + tf.pow(unseen, 4) + 0.01)
    army = middle_of(sides == u.OWN)
    distance, enemy_count = place.minus(army).length(), tf.reduce_sum(enemies, 0)
    stale = tf.reduce_mean(tf.pow(unseen, 4), 0)
    features = {
        "enemies": [1 - near(enemy_count, 0.3), enemy_count / 2],
        "unexplored": [tf.reduce_mean(unexplored, 0), tf.reduce_max(unexplored, 0)],
        "unseen": [tf.reduce_mean(unseen, 0), tf.reduce_max(unseen, 0), stale],
        "army_distance": [distance / 8, near(distance, 3), near(distance, 6)],
        "rest_distance": [place.minus(place.mean(stale)).length() / 8],
    }
    features |= _place_features(_MAP_ROWS)
    return to_screen(place, camera), features, to_screen(army, camera)
