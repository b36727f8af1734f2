"""Remakes `images/rendered-eyes.jpg`: what the shipped weights find in three rendered eyes."""

from pathlib import Path

import cv2
import numpy as np

import mrcnn_iris
from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.reports.overlay import draw_irises
from mrcnn_iris.segmentation.results import write_picture

EYES = (
    render_eye(2, radius=62, openness=0.9),
    render_eye(4, radius=70, infrared=True, glare=True, openness=0.85),
    render_eye(1, radius=52, openness=0.75, droop=0.6, gaze=(0.6, 0), pigment=0.65, rotation=10),
)
WIDTH = 320


def column(image: np.ndarray) -> np.ndarray:
    """The overlay, the strip and the strip's mask."""
    irises = mrcnn_iris.segment(image)
    panels = (
        draw_irises(image, irises),
        irises[0].strip,
        np.dstack([irises[0].strip_mask * np.uint8(215)] * 3),
    )
    scaled = (
        cv2.resize(p, (WIDTH, WIDTH * p.shape[0] // p.shape[1]), interpolation=cv2.INTER_AREA) for p in panels
    )
    return np.vstack([np.pad(panel, ((2, 2), (2, 2), (0, 0)), constant_values=255) for panel in scaled])


if __name__ == "__main__":
    write_picture(
        Path(__file__).parent / "images/rendered-eyes.jpg", np.hstack([column(eye.image) for eye in EYES])
    )
