"""A convolution in a form that gives the same result, and that a CPU does faster."""

from a2c.framework import keras, tf


def per_pixel(layer: keras.Layer, image: tf.Tensor) -> tf.Tensor:
    """A dense layer or a 1x1 convolution, with no activation, as one matrix product."""
    if not layer.built:
        layer.build([None, *image.shape[1:]])
    channels, outputs = layer.kernel.shape[-2:]
    flat = tf.reshape(image, [-1, channels]) @ tf.reshape(layer.kernel, [channels, outputs])
    return tf.reshape(tf.nn.bias_add(flat, layer.bias), [-1, *image.shape[1:3], outputs])
