"""Every feature has a name, by which `--without_features` can leave it out."""

from collections.abc import Sequence

from a2c.framework import tf
from minigames.errors import UserError

# A feature has one column or several. The weights rely on their order, so keep it.
Features = dict[str, list[tf.Tensor]]


def columns_of(groups: Sequence[Features], without: Sequence[str]) -> list[list[tf.Tensor]]:
    """The columns of each of a network's groups of features, with zeros for those left out."""
    names = dict.fromkeys(name for group in groups for name in group)
    if unknown := [name for name in without if name not in names]:
        raise UserError(
            f"--without_features: on this map, this network has no feature {unknown[0]!r}."
            f" Its features are {', '.join(names)}."
        )
    return [
        [
            tf.zeros_like(column) if name in without else column
            for name, feature in group.items()
            for column in feature
        ]
        for group in groups
    ]
