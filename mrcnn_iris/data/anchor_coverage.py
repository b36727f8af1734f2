"""How well the anchors suit a data set. Circles are in pixels of the image as the network sees it."""

from collections.abc import Sequence

import numpy as np

from mrcnn_iris.geometry.anchors import anchor_grid
from mrcnn_iris.geometry.circles import square_ious

_LEAST_SPAN = 2.0
"""Largest derived radius over smallest. Framing varies more in use and in augmentation than in one set."""


def best_anchor_ious(
    circles: np.ndarray, stride: int, radii: Sequence[float], ratios: Sequence[float]
) -> np.ndarray:
    """Each double circle's IoU with its best anchor, on the finest level, which holds those of the others."""
    corners = (np.round(circles[:, 2:4] / stride) - 2) * stride
    local = circles - np.concatenate([corners, corners, 0 * corners], axis=-1)
    iris, pupil = square_ious(local[:, None], anchor_grid(5, 5, stride, radii, ratios))
    return ((iris + pupil) / 2).max(axis=1)


def derive_radii(circles: np.ndarray, count: int = 5) -> tuple[float, ...]:
    """Anchor radii in equal ratios that span the irises, bar the outer 2 % at each end."""
    low, high = np.percentile(circles[:, 4], [2, 98])
    widening = np.sqrt(max(_LEAST_SPAN * low / high, 1))
    return tuple(round(float(radius), 1) for radius in np.geomspace(low / widening, high * widening, count))
