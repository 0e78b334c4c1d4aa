"""Names the weights of a network's Keras layers, and refuses layers that would not work here."""

from collections.abc import Iterator, Mapping

from a2c.framework import keras
from minigames.errors import UserError

# These act only in Keras's training mode. We never use it, because the policy that learns has to
# be the one that acted, however the games are shared between workers.
_NEED_TRAINING_MODE = (
    keras.layers.BatchNormalization,
    keras.layers.Dropout,
    keras.layers.GaussianDropout,
    keras.layers.GaussianNoise,
)


def named_weights(layers: Mapping[str, keras.Layer]) -> dict[str, keras.Variable]:
    """Each is called layer/weight. A layer with parts numbers them, as their names repeat."""
    named = {}
    for name, layer in sorted(layers.items()):
        repeats = len({weight.name for weight in layer.weights}) < len(layer.weights)
        for place, weight in enumerate(layer.weights):
            named[f"{name}/{weight.name}{place if repeats else ''}"] = weight
    return named


def _parts(layer: keras.Layer) -> Iterator[keras.Layer]:
    """The layer and all those inside it."""
    yield layer
    for value in vars(layer).values():
        for part in value if isinstance(value, list | tuple) else [value]:
            if isinstance(part, keras.Layer):
                yield from _parts(part)


def check_layer(name: str, layer: keras.Layer) -> None:
    for part in _parts(layer):
        needs_mode = isinstance(part, _NEED_TRAINING_MODE) and getattr(part, "rate", 1) > 0
        if needs_mode or any(getattr(part, f"{kind}dropout", 0) for kind in ("", "recurrent_")):
            raise UserError(
                f"The network's layer {name!r} has dropout, noise or batch normalisation, which"
                " would do nothing here. LayerNormalization works."
            )
        if part.activity_regularizer or any(w.regularizer or w.constraint for w in part.weights):
            raise UserError(
                f"The network's layer {name!r} has a regulariser or a constraint, which would do"
                " nothing here. Add the penalty in a loss of your own."
            )
