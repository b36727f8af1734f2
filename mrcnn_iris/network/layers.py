"""Small layers that the parts of the network share."""

from typing import Any

from mrcnn_iris.geometry.circles import Array
from mrcnn_iris.network.backend import keras, ops, tf


def wrap_pad(strips: Array, rows: int, columns: int) -> Array:
    """Pads `[N, rows, angle, C]` on each side: circularly along the angle, with zeros along the rows."""
    if columns:
        strips = ops.concatenate([strips[:, :, -columns:], strips, strips[:, :, :columns]], axis=2)
    return ops.pad(strips, [[0, 0], [rows, rows], [0, 0], [0, 0]]) if rows else strips


class WrapPad(keras.layers.Layer):
    """One cell of `wrap_pad`, for a 3×3 convolution on a strip."""

    def call(self, strips: Array) -> Array:
        return wrap_pad(strips, 1, 1)


class Enlarge(keras.layers.Layer):
    """Doubles a map by nearest neighbour, in one operation that ONNX Runtime can fuse."""

    def call(self, maps: Array) -> Array:
        return tf.raw_ops.ResizeNearestNeighbor(images=maps, size=2 * tf.shape(maps)[1:3])

    def compute_output_shape(self, shape: tuple[Any, ...]) -> tuple[Any, ...]:
        return (shape[0], *(side and 2 * side for side in shape[1:3]), shape[3])


class WholeConv(keras.layers.Conv2D):
    """A kernel as large as its input. One matrix product does that several times as fast as a convolution."""

    def convolution_op(self, inputs: Array, kernel: Array) -> Array:
        kernel = ops.reshape(kernel, (-1, self.filters))
        return ops.matmul(ops.reshape(inputs, (-1, kernel.shape[0])), kernel)[:, None, None]


def conv(x: Array, filters: int, size: int, name: str, **options: Any) -> Array:
    """A convolution with the initialiser that suits ReLU."""
    options.setdefault("kernel_initializer", "he_normal")
    return keras.layers.Conv2D(filters, size, name=name, **options)(x)


def strip_conv(x: Array, filters: int, name: str, **options: Any) -> Array:
    """A 3×3 convolution whose angle axis wraps."""
    return conv(WrapPad()(x), filters, 3, name, **options)


def output_initializer() -> Any:
    """Small weights, so that an untrained output layer predicts little."""
    return keras.initializers.RandomNormal(stddev=0.005)


def batch_norm(x: Array, name: str, epsilon: float = 1e-3, **options: Any) -> Array:
    return keras.layers.BatchNormalization(epsilon=epsilon, name=name, **options)(x)
