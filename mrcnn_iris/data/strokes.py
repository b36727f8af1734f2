"""The brushes that rendered eyes, scenes and clutter share. A coverage is float32 `[H, W]`, from 0 to 1."""

from collections.abc import Sequence

import cv2
import numpy as np

SHIFT = 4
"""Fractional bits in the coordinates that OpenCV draws with."""


def fixed(points: np.ndarray) -> np.ndarray:
    """Coordinates as OpenCV takes them with `shift=SHIFT`."""
    return np.round(points * 2**SHIFT).astype(np.int32)


def blur(values: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(values, (2 * int(2 * sigma) + 3,) * 2, max(sigma, 0.1))


def smooth_noise(rng: np.random.Generator, shape: Sequence[int], size: float) -> np.ndarray:
    """Noise of about unit deviation whose blotches are `size` pixels wide."""
    cells = [int(side / max(size, 1)) + 2 for side in shape[:2]]
    return cv2.resize(
        rng.standard_normal(cells, np.float32), (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC
    )


def arcs(starts: np.ndarray, angles: np.ndarray, lengths: np.ndarray, bends: np.ndarray) -> np.ndarray:
    """Curves `[N, 9, (x, y)]` that leave `starts` at `angles` (radians, y down) and turn by `bends`."""
    headings = angles[:, None] + bends[:, None] * np.linspace(0, 1, 8)
    steps = np.stack([np.cos(headings), np.sin(headings)], axis=-1) * (lengths[:, None, None] / 8)
    return np.concatenate([starts[:, None], steps], axis=1).cumsum(axis=1)


def strands(shape: Sequence[int], curves: np.ndarray, width: float, taper: bool = True) -> np.ndarray:
    """The coverage of hairs along `curves`, `width` pixels wide at the root."""
    layer = np.zeros(shape[:2], np.uint8)
    points = fixed(curves)
    for share, reach in ((0.35, None), (0.7, 7), (1, 4)) if taper else ((1, None),):
        # OpenCV's smooth lines come out about a pixel wider than asked for.
        ink, thickness = min(255, 210 * share * width), max(1, round(share * width - 0.7))
        cv2.polylines(
            layer, np.ascontiguousarray(points[:, :reach]), False, ink, thickness, cv2.LINE_AA, SHIFT
        )
    return layer * np.float32(1 / 255)


def dense(hair: np.ndarray, radius: float) -> np.ndarray:
    """Where hair hides an iris of `radius`. A lone thin strand does not."""
    return blur(hair, max(0.035 * radius, 1.0)) > 0.42


def paint(image: np.ndarray, coverage: np.ndarray, colour: Sequence[float] | np.ndarray) -> np.ndarray:
    """A uint8 RGB image with one colour laid over it."""
    row = np.tile(np.clip(colour, 0, 255).astype(np.uint8), (1, image.shape[1], 1))
    return cv2.blendLinear(image, row.repeat(len(image), axis=0), 1 - coverage, coverage)
