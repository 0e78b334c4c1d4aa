"""Places and directions on the screen, with a tensor for each coordinate."""

from typing import NamedTuple

from a2c.framework import tf


class Vector(NamedTuple):
    x: tf.Tensor
    y: tf.Tensor

    def minus(self, other: Vector) -> Vector:
        return Vector(self.x - other.x, self.y - other.y)

    def times(self, factor: tf.Tensor) -> Vector:
        return Vector(self.x * factor, self.y * factor)

    def dot(self, other: Vector) -> tf.Tensor:
        return self.x * other.x + self.y * other.y

    def length(self) -> tf.Tensor:
        return tf.sqrt(self.dot(self) + 1e-6)

    def unless(self, condition: tf.Tensor, other: Vector) -> Vector:
        return Vector(tf.where(condition, other.x, self.x), tf.where(condition, other.y, self.y))

    def mean(self, weights: tf.Tensor) -> Vector:
        """Over the tokens."""
        total = tf.reduce_sum(weights, 0) + 1e-6
        return Vector(*(tf.reduce_sum(part * weights, 0) / total for part in self))

    def distance_to_segment(self, start: Vector, end: Vector) -> tf.Tensor:
        leg, offset = end.minus(start), self.minus(start)
        along = tf.clip_by_value(offset.dot(leg) / (leg.dot(leg) + 1e-6), 0, 1)
        return offset.minus(leg.times(along)).length()


class Axes(NamedTuple):
    """A token's own directions. It proposes an offset along them."""

    along: Vector
    across: Vector

    def of(self, vector: Vector, scale: float) -> list[tf.Tensor]:
        """The vector's two components, in units of `scale`."""
        return [vector.dot(self.along) / scale, vector.dot(self.across) / scale]


CENTRE = Vector(16.0, 12.0)  # Of the playable area under a locked camera, in pixels.
UPRIGHT = Axes(Vector(1.0, 0.0), Vector(0.0, 1.0))


def axes_toward(offset: Vector, side: Vector) -> Axes:
    """Axes along `offset`, with `side` across them, so turned or mirrored games look alike."""
    along = offset.times(1 / offset.length())
    across = Vector(-along.y, along.x)
    # Not at zero, where sides in line with the offset would leave the choice to rounding.
    return Axes(along, across.times(tf.where(across.dot(side) < -0.013, -1.0, 1.0)))
