"""Double circles: arrays `[..., (x_iris, y_iris, x_pupil, y_pupil, r_iris, r_pupil)]`, the paper's order.

Coordinates are pixels, x right and y down, with pixel centres at whole numbers. A function that takes
`xp` serves NumPy arrays and, given `keras.ops`, the graph.
"""

from typing import Any, NamedTuple

import numpy as np

Array = Any
"""A NumPy array or a tensor."""

IRIS = [0, 1, 4]
"""`circles[..., IRIS]` is `[..., (x, y, r)]`."""
PUPIL = [2, 3, 5]


class Circle(NamedTuple):
    x: float
    y: float
    r: float


def double_circle(iris: Array, pupil: Array) -> np.ndarray:
    """Joins two `[..., (x, y, r)]` circles."""
    iris, pupil = np.asarray(iris, np.float32), np.asarray(pupil, np.float32)
    return np.concatenate([iris[..., :2], pupil[..., :2], iris[..., 2:], pupil[..., 2:]], axis=-1)


def transform(circles: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Moves circles by a 2×3 affine matrix. An ellipse becomes the circle of its mean radius."""
    centres = circles[..., :4].reshape(*circles.shape[:-1], 2, 2) @ matrix[:, :2].T + matrix[:, 2]
    (a, b, _), (c, d, _) = matrix.tolist()
    # The mean of the two singular values.
    radii = circles[..., 4:] * ((a * a + b * b + c * c + d * d + 2 * abs(a * d - b * c)) ** 0.5 / 2)
    return np.concatenate([centres.reshape(*circles.shape[:-1], 4), radii], axis=-1).astype(np.float32)


def nest(circles: Array, xp: Any = np) -> Array:
    """Shrinks and moves each pupil as little as it takes to lie well inside its iris."""
    centre, r_iris = circles[..., 0:2], circles[..., 4:5]
    r_pupil = xp.minimum(xp.maximum(circles[..., 5:6], 0.04 * r_iris), 0.9 * r_iris)
    offset = circles[..., 2:4] - centre
    distance = xp.sqrt(xp.sum(offset * offset, axis=-1, keepdims=True) + 1e-12)
    pull = xp.minimum((0.95 * r_iris - r_pupil) / distance, 1.0)
    return xp.concatenate([centre, centre + offset * pull, r_iris, r_pupil], axis=-1)


def squares(circles: Array, xp: Any = np) -> Array:
    """The circumscribed squares, `[..., (iris, pupil), (y1, x1, y2, x2)]`."""
    x = xp.stack([circles[..., 0], circles[..., 2]], axis=-1)
    y = xp.stack([circles[..., 1], circles[..., 3]], axis=-1)
    r = circles[..., 4:]
    return xp.stack([y - r, x - r, y + r, x + r], axis=-1)


def square_ious(a: Array, b: Array, xp: Any = np) -> tuple[Array, Array]:
    """IoU of the iris squares and of the pupil squares, broadcast. Their mean is the paper's IoU."""

    def iou(x: int, y: int, r: int) -> Array:
        reach, widest = a[..., r] + b[..., r], 2 * xp.minimum(a[..., r], b[..., r])
        width, height = (
            xp.minimum(xp.maximum(reach - xp.abs(a[..., axis] - b[..., axis]), 0.0), widest)
            for axis in (x, y)
        )
        shared = width * height
        return shared / (4 * (a[..., r] * a[..., r] + b[..., r] * b[..., r]) - shared)

    return iou(*IRIS), iou(*PUPIL)


def disc_iou(a: Array, b: Array) -> np.ndarray:
    """Exact IoU of discs `[..., (x, y, r)]`, broadcast."""
    a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    distance = np.maximum(np.hypot(a[..., 0] - b[..., 0], a[..., 1] - b[..., 1]), 1e-9)

    def segment(r: np.ndarray, other: np.ndarray) -> np.ndarray:
        angle = np.arccos(np.clip((distance**2 + (r**2 - other**2)) / (2 * distance * r), -1, 1))
        return r**2 * (angle - np.sin(2 * angle) / 2)

    shared = segment(a[..., 2], b[..., 2]) + segment(b[..., 2], a[..., 2])
    return shared / (np.pi * (a[..., 2] ** 2 + b[..., 2] ** 2) - shared)


def disc_mask(circle: Array, shape: tuple[int, ...]) -> np.ndarray:
    """The pixels of an image `shape` whose centres lie in the disc `(x, y, r)`."""
    x, y, r = (float(value) for value in circle)
    rows, columns = np.arange(shape[0], dtype=np.float32), np.arange(shape[1], dtype=np.float32)
    return (columns - x) ** 2 <= r**2 - (rows[:, None] - y) ** 2


def annulus_mask(circles: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The pixels of an image `shape` that lie between the two circles."""
    return disc_mask(circles[IRIS], shape) & ~disc_mask(circles[PUPIL], shape)
