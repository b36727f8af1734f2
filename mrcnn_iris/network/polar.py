"""RoI normalisation (section 3.2): the rubber sheet in place of RoIAlign."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mrcnn_iris.geometry.circles import Array
from mrcnn_iris.geometry.rubber_sheet import Sheet
from mrcnn_iris.network.backend import keras, ops, tf

_CELLS_PER_RADIUS = 7
"""An RoI reads the level on which its iris radius is nearest this many cells, as in matterport's FPN."""


def sheet_points(sheet: Sheet, circles: Array) -> tuple[Array, Array]:
    """x and y `[N, rows, columns]` of the sheet's cells, for `[N, 6]` double circles."""
    x, y = (ops.matmul(circles, sheet.basis[:, axis].reshape(6, -1)) for axis in (0, 1))
    return ops.reshape(x, (-1, sheet.rows, sheet.columns)), ops.reshape(y, (-1, sheet.rows, sheet.columns))


class PolarRoI(keras.layers.Layer):
    """Samples maps bilinearly between two non-concentric circles. Differentiable in maps and circles.

    Call arguments:
        maps: One `[B, H, W, C]` map for each stride. Cell i lies on pixel `stride × i`.
        circles: `[B, N, 6]`, in pixels. Points beyond a map take the value at its edge.

    Returns `[B × N, rows, columns, C]`.
    """

    def __init__(self, sheet: Sheet, strides: Sequence[int] = (1,), **options: Any) -> None:
        super().__init__(**options)
        self.sheet = sheet
        self.strides = tuple(strides)

    def call(self, maps: Sequence[Array], circles: Array) -> Array:
        batch, count, channels = tf.shape(circles)[0], tf.shape(circles)[1], maps[0].shape[-1]
        circles = ops.reshape(circles, (-1, 6))
        # All levels and images go into one table of cells, so that four gathers serve every RoI.
        table = ops.concatenate([ops.reshape(level, (-1, channels)) for level in maps], axis=0)
        heights, widths = (tf.stack([tf.shape(level)[axis] for level in maps]) for axis in (1, 2))
        starts = tf.cumsum(batch * heights * widths, exclusive=True)
        strides = np.array(self.strides, np.float32)
        level = tf.argmin(ops.abs(ops.log(circles[:, 4:5] / (_CELLS_PER_RADIUS * strides))), axis=1)
        height, width, start, stride = (
            tf.gather(values, level)[:, None, None] for values in (heights, widths, starts, strides)
        )
        start += (tf.range(batch * count) // tf.maximum(count, 1))[:, None, None] * height * width

        x, y = sheet_points(self.sheet, circles)
        left, right, across = _neighbours(x / stride, width)
        top, bottom, down = _neighbours(y / stride, height)
        # ONNX Runtime is slow to broadcast along a short last axis.
        across, down = (ops.matmul(share, np.ones((1, channels), np.float32)) for share in (across, down))

        def along(row: Array) -> Array:
            first, second = (
                tf.raw_ops.GatherV2(params=table, indices=start + row * width + column, axis=0)
                for column in (left, right)
            )
            return first + (second - first) * across

        upper, lower = along(top), along(bottom)
        return upper + (lower - upper) * down


def _neighbours(position: Array, size: Array) -> tuple[Array, Array, Array]:
    """The cells on either side of each position, and the share of the second."""
    position = tf.minimum(tf.maximum(position, 0.0), tf.cast(size - 1, position.dtype))
    floor = tf.raw_ops.Floor(x=position)
    # The bound keeps a diverged network's NaN in the loss, where training reports it, and out of the indices.
    first = tf.maximum(tf.cast(floor, tf.int32), 0)
    return first, tf.minimum(first + 1, size - 1), (position - floor)[..., None]
