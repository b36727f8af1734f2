"""Mask files."""

import numpy as np

from mrcnn_iris.files import StrPath
from mrcnn_iris.images import read_image


def read_mask(path: StrPath) -> np.ndarray:
    return read_image(path)[..., 0] > 127


def read_parts(path: StrPath) -> np.ndarray:
    return read_image(path)[..., 0]


def share_out(mask: np.ndarray, circles: np.ndarray) -> np.ndarray:
    """Gives each pixel of a mask to the nearest of N double circles: bool `[H, W, N]`."""
    if len(circles) < 2:
        return mask[..., None][..., : len(circles)]
    rows, columns = np.nonzero(mask)
    distance = np.hypot(columns[:, None] - circles[:, 0], rows[:, None] - circles[:, 1]) / circles[:, 4]
    masks = np.zeros((*mask.shape, len(circles)), bool)
    masks[rows, columns, distance.argmin(axis=1)] = True
    return masks
