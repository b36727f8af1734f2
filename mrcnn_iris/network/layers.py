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


def attention_block(cells: Array, heads: int, name: str) -> Array:
    """A transformer block on `[N, cells, C]`. It changes nothing while its two `_out` layers are zero."""
    count, width = cells.shape[1:]

    def widened(x: Array, factor: int, part: str, **options: Any) -> Array:
        x = keras.layers.LayerNormalization(center=False, scale=False)(x)
        return keras.layers.Dense(factor * width, name=f"{name}_{part}_in", **options)(x)

    def narrowed(x: Array, part: str) -> Array:
        return keras.layers.Dense(width, kernel_initializer="zeros", name=f"{name}_{part}_out")(x)

    x = ops.reshape(widened(cells, 3, "share"), (-1, count, 3, heads, width // heads))
    queries, keys, values = ops.unstack(ops.transpose(x, (2, 0, 3, 1, 4)))
    weights = ops.softmax(ops.matmul(queries * (width // heads) ** -0.5, ops.swapaxes(keys, 2, 3)))
    x = ops.reshape(ops.swapaxes(ops.matmul(weights, values), 1, 2), (-1, count, width))
    cells = cells + narrowed(x, "share")
    return cells + narrowed(widened(cells, 2, "mix", activation="relu"), "mix")


def output_initializer() -> Any:
    """Small weights, so that an untrained output layer predicts little."""
    return keras.initializers.RandomNormal(stddev=0.005)


def batch_norm(x: Array, name: str, epsilon: float = 1e-3, **options: Any) -> Array:
    return keras.layers.BatchNormalization(epsilon=epsilon, name=name, **options)(x)
