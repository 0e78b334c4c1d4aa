"""Convolutions in forms that give the same result, and that a CPU does faster."""

import numpy as np

from a2c.framework import keras, tf

_LANES = 16  # The floats in the widest vector register.


def per_pixel(layer: keras.Layer, image: tf.Tensor) -> tf.Tensor:
    """A dense layer or a 1x1 convolution, with no activation, as one matrix product."""
    if not layer.built:
        layer.build([None, *image.shape[1:]])
    channels, outputs = layer.kernel.shape[-2:]
    flat = tf.reshape(image, [-1, channels]) @ tf.reshape(layer.kernel, [channels, outputs])
    return tf.reshape(tf.nn.bias_add(flat, layer.bias), [-1, *image.shape[1:3], outputs])


def in_pairs(layer: keras.Layer, image: tf.Tensor) -> tf.Tensor:
    """A 5x5 convolution with a ReLU. If it has few filters, it does two columns at a time.

    That is a 5x3 convolution with twice the channels in and out, which fills the registers.
    """
    rows, columns, channels = image.shape[1:]
    if not layer.built or 2 * layer.filters > _LANES or columns % 2:
        return layer(image)
    pair, column_in, column_out, tap = np.indices((3, 2, 2, 5))
    spread = (2 * pair + column_in - column_out == tap).astype(np.float32)
    kernel = tf.einsum("piot,rtcf->rpicof", spread, layer.kernel)
    kernel = tf.reshape(kernel, [5, 3, 2 * channels, 2 * layer.filters])
    paired = tf.nn.conv2d(
        tf.reshape(image, [-1, rows, columns // 2, 2 * channels]), kernel, 1, "SAME"
    )
    paired = tf.nn.relu(tf.nn.bias_add(paired, tf.tile(layer.bias, [2])))
    return tf.reshape(paired, [-1, rows, columns, layer.filters])
