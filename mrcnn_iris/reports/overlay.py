"""Circles and masks drawn over an image."""

from collections.abc import Sequence

import cv2
import numpy as np

from mrcnn_iris.data.strokes import SHIFT, fixed, paint
from mrcnn_iris.geometry.circles import IRIS, PUPIL, transform
from mrcnn_iris.geometry.window import scaling, view
from mrcnn_iris.segmentation.iris import Iris
from mrcnn_iris.segmentation.results import joint_mask

IRIS_COLOUR, PUPIL_COLOUR, MASK_COLOUR = (0, 215, 255), (255, 190, 0), (230, 60, 255)
_LONGEST_SIDES = (480, 960)
"""A small image is enlarged so that the lines do not hide it, and a large one reduced to keep pages light."""


def draw_irises(image: np.ndarray, irises: Sequence[Iris]) -> np.ndarray:
    """The overlay of what the segmenter found."""
    circles = np.array([iris.circles for iris in irises]).reshape(-1, 6)
    return draw_overlay(image, circles, joint_mask(irises, image.shape))


def draw_overlay(image: np.ndarray, circles: np.ndarray, masks: np.ndarray | None = None) -> np.ndarray:
    """An RGB image at a size fit to look at, with double circles `[N, 6]` and bool `[H, W, ...]` masks."""
    scale = float(np.clip(max(image.shape[:2]), *_LONGEST_SIDES)) / max(image.shape[:2])
    matrix, shape = scaling(scale), tuple(max(1, round(side * scale)) for side in image.shape[:2])
    overlay = view(image, matrix, shape).pixels
    if masks is not None:
        mask = np.asarray(np.atleast_3d(masks).any(axis=-1))
        coverage = view(mask * np.uint8(255), matrix, shape).pixels * np.float32(0.25 / 255)
        overlay = paint(overlay, coverage, MASK_COLOUR)
    for double in transform(circles, matrix):
        thickness = 1 if double[4] < 60 else 2
        for part, colour in ((IRIS, IRIS_COLOUR), (PUPIL, PUPIL_COLOUR)):
            x, y, radius = fixed(double[part]).tolist()
            cv2.circle(overlay, (x, y), radius, colour, thickness, cv2.LINE_AA, SHIFT)
    return overlay
