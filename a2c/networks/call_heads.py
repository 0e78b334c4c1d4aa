"""The heads of the pysc2 interface that are not spatial: the function, and ten arguments."""

import numpy as np

from a2c.distributions import EXCLUDED, Arguments, Grids, Targets
from a2c.framework import tf
from a2c.networks.base import Network
from minigames.spec import functions as fn
from minigames.spec.arguments import ARGUMENTS, POINTS, action_sizes

_PLACE_OF_FUNCTION = np.zeros(len(fn.BIT), np.int32)
_PLACE_OF_FUNCTION[list(fn.ALL)] = range(len(fn.ALL))
_FEW = 10  # Arguments with no more values than this share one padded tensor.
# Where these two biases start. A random order is soon undone by the next, or waits in a queue, and
# then there is little to learn from it.
_NO_OP_LOGIT, _QUEUED_LOGIT = 4.0, -3.0


def softmaxes(logits: tf.Tensor) -> Grids:
    """Over the pixels of some images [B, images, y, x]."""
    return Grids(tf.reshape(logits, [-1, logits.shape[1], logits.shape[2] ** 2]))


class CallHeads:
    """Linear layers on a vector [B, n].

    Two arguments name one of 500 slots in a panel, and are seldom read. With a `slot_rank` they
    share a bottleneck, and without `slots` they choose only among the first ten.
    """

    def __init__(self, network: Network, slot_rank: int = 0, slots: bool = True) -> None:
        sizes = dict(zip(ARGUMENTS, action_sizes(network.interface)[1:], strict=True))
        sizes = {n: size for n, size in sizes.items() if n not in POINTS}
        self._many = {n: size for n, size in sizes.items() if slots and size > _FEW}
        self._few = {n: size for n, size in sizes.items() if n not in self._many}
        self._waiting = _NO_OP_LOGIT * (np.array(fn.ALL) == fn.NO_OP).astype(np.float32)
        self._offsets = np.zeros((len(self._few), _FEW), np.float32)
        self._offsets[list(self._few).index("queued"), fn.QUEUED] = _QUEUED_LOGIT
        self._function = network.dense("function", len(fn.ALL), scale=0.01)
        self._options = network.dense("options", _FEW * len(self._few), scale=0.01)
        self._narrow = network.dense("narrow", slot_rank) if slot_rank else lambda vector: vector
        if slots:
            self._slots = network.dense("slots", sum(self._many.values()), scale=0.01)

    def function_logits(self, vector: tf.Tensor) -> tf.Tensor:
        """By pysc2's id. Those that no minigame offers are never available, and have no weights."""
        return tf.gather(self._function(vector) + self._waiting, _PLACE_OF_FUNCTION, axis=1)

    def arguments(self, vector: tf.Tensor, screens: Targets, minimap: Targets) -> Arguments:
        """With the distributions of `screen` and `screen2`, and that of `minimap`."""
        padding = np.arange(_FEW) >= np.array(list(self._few.values()))[:, None]
        options = tf.reshape(self._options(vector), [-1, *padding.shape]) + self._offsets
        groups = {
            ("screen", "screen2"): screens,
            ("minimap",): minimap,
            tuple(self._few): Grids(tf.where(padding, EXCLUDED, options)),
        }
        if self._many:
            shape = [-1, len(self._many), max(self._many.values())]
            groups[tuple(self._many)] = Grids(tf.reshape(self._slots(self._narrow(vector)), shape))
        return Arguments(groups)
