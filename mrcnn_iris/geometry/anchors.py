"""Double-circle anchors, and the deltas that turn one double circle into another (equations 1–3)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mrcnn_iris.geometry.circles import Array

DELTA_UNITS = np.array([0.1, 0.1, 0.1, 0.1, 0.2, 0.2], np.float32)
"""The networks predict deltas in these units, matterport's `BBOX_STD_DEV`."""

_LARGEST_LOG_SCALE = 3.0


def anchor_grid(
    rows: Array, columns: Array, stride: int, radii: Sequence[float], ratios: Sequence[float], xp: Any = np
) -> Array:
    """A map's anchors, `[rows × columns × radii × ratios, 6]`. Cell i lies on pixel `stride × i`."""
    shapes = np.array([(0, 0, 0, 0, r, r * ratio) for r in radii for ratio in ratios], np.float32)
    along_x = np.array([stride, 0, stride, 0, 0, 0], np.float32)
    x = xp.arange(columns, dtype="float32")[None, :, None, None] * along_x
    y = xp.arange(rows, dtype="float32")[:, None, None, None] * np.roll(along_x, 1)
    return xp.reshape(x + y + shapes, (-1, 6))


def pyramid_anchors(
    shape: Sequence[Array],
    strides: Sequence[int],
    radii: Sequence[float],
    ratios: Sequence[float],
    xp: Any = np,
) -> Array:
    """The anchors of every level, for an image whose sides `shape` are multiples of the strides."""
    grids = [anchor_grid(shape[0] // step, shape[1] // step, step, radii, ratios, xp) for step in strides]
    return xp.concatenate(grids, axis=0)


def get_deltas(source: Array, target: Array, xp: Any = np) -> Array:
    """The deltas for which `apply_deltas(source, deltas)` is `target`."""
    shifts = (target[..., :4] - source[..., :4]) / _radius_of_each_coordinate(source, xp)
    return xp.concatenate([shifts, xp.log(target[..., 4:] / source[..., 4:])], axis=-1)


def apply_deltas(source: Array, deltas: Array, xp: Any = np) -> Array:
    """Shifts each centre in units of its own radius, and scales each radius."""
    centres = source[..., :4] + deltas[..., :4] * _radius_of_each_coordinate(source, xp)
    scales = xp.exp(xp.clip(deltas[..., 4:], -_LARGEST_LOG_SCALE, _LARGEST_LOG_SCALE))
    return xp.concatenate([centres, source[..., 4:] * scales], axis=-1)


def _radius_of_each_coordinate(circles: Array, xp: Any) -> Array:
    iris, pupil = circles[..., 4:5], circles[..., 5:6]
    return xp.concatenate([iris, iris, pupil, pupil], axis=-1)
