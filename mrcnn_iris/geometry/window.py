"""Scaled views of part of an image."""

from typing import NamedTuple

import cv2
import numpy as np


class Window(NamedTuple):
    """Pixels that cover part of an image, and the 2×3 matrix from image to window coordinates."""

    pixels: np.ndarray
    matrix: np.ndarray

    @property
    def inverse(self) -> np.ndarray:
        """The matrix from window to image coordinates."""
        return cv2.invertAffineTransform(self.matrix)


def scaling(scale: float, left: float = 0, top: float = 0) -> np.ndarray:
    """The matrix of cutting at pixel `(left, top)` and resizing, pixel centres at whole numbers."""
    return np.array([[scale, 0, (0.5 - left) * scale - 0.5], [0, scale, (0.5 - top) * scale - 0.5]])


def shrink(image: np.ndarray, scale: float) -> Window:
    """Halves an image until at most one more halving to `scale` is left, so that sampling cannot alias."""
    reached = 1.0
    while scale <= reached / 2 and min(image.shape[:2]) >= 2:
        height, width = image.shape[0] // 2, image.shape[1] // 2
        image = cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
        reached /= 2
    return Window(image, scaling(reached))


def view(
    image: np.ndarray, matrix: np.ndarray, shape: tuple[int, ...], border: int = cv2.BORDER_REPLICATE
) -> Window:
    """The `shape` pixels that `matrix` maps the image to. The cost follows the part of the image in view."""
    corners = np.array([[-1, -1, 1], [shape[1], -1, 1], [-1, shape[0], 1], [shape[1], shape[0], 1]])
    seen = corners @ cv2.invertAffineTransform(matrix).T
    size = np.array(image.shape[1::-1])
    left, top = np.clip(np.floor(seen.min(axis=0)), 0, size - 1).astype(int)
    right, bottom = np.clip(np.ceil(seen.max(axis=0)) + 1, 1, size).astype(int)
    part = shrink(image[top:bottom, left:right], 0.8 * np.sqrt(abs(np.linalg.det(matrix[:, :2]))))
    to_image = part.inverse + np.array([[0, 0, left], [0, 0, top]])
    pixels = cv2.warpAffine(part.pixels, compose(matrix, to_image), (shape[1], shape[0]), borderMode=border)
    return Window(pixels, matrix)


def centred(x: float, y: float, scale: float, side: int) -> np.ndarray:
    """The matrix that scales an image and puts `(x, y)` in the middle of a square of `side` pixels."""
    middle = (side - 1) / 2
    return np.array([[scale, 0, middle - scale * x], [0, scale, middle - scale * y]], np.float64)


def compose(second: np.ndarray, first: np.ndarray) -> np.ndarray:
    """The 2×3 matrix that applies `first`, then `second`."""
    return second @ np.vstack([first, [0, 0, 1]])


CROP_SIDE = 192
CROP_RADIUS = 48
"""The "pixels" mask head reads a square of `CROP_SIDE` in which the iris has this radius."""


def around_iris(circles: np.ndarray, side: int = CROP_SIDE) -> np.ndarray:
    """The matrix from an image to the mask head's crop of a double circle."""
    return centred(circles[0], circles[1], CROP_RADIUS / circles[4], side)
