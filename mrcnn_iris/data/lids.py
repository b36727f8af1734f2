"""Moves the real lids of a picture, as labelled sets hold few eyes that are half or fully closed."""

from dataclasses import replace

import cv2
import numpy as np

from mrcnn_iris.data.example import ORDINARY_WEIGHT, Example

_USUAL_OPENING = (-0.72, 0.85)
"""Where the lids cross an iris that has no mask, in radii below its centre."""
_NARROWEST = 0.7


def close_eye(example: Example, rng: np.random.Generator) -> Example:
    """Draws the lids of a level eye together. The labels stay, to say where the iris was."""
    across, down = _places(example)
    reach = np.exp(-((across / 3.2) ** 2))
    below = down - rng.uniform(0, 0.7) * reach
    # Rows on both sides of the lash line are fetched from beyond the iris.
    rim = np.sign(below) * 1.05 * reach
    image = _fetch(example, (rim + below - down) * np.exp(-np.abs(below) / 2.5))
    lashes = 1 - rng.uniform(0.3, 0.8) * reach * np.exp(-((below / rng.uniform(0.06, 0.2)) ** 2))
    return replace(example, image=(image * lashes[..., None]).astype(np.uint8), maps=[None])


def lower_lid(example: Example, rng: np.random.Generator) -> Example:
    """Slides the upper lid over the one iris, whose circles stay exact. A narrow eye is left as it is."""
    across, down = _places(example)
    labels = example.maps[0]
    slope, top, bottom = (0, *_USUAL_OPENING) if labels is None else _opening(labels[..., 0], across, down)
    # A lid that does not touch the iris would bring sclera down with it.
    if top < -0.9 or bottom - top < _NARROWEST + 0.2:
        return example
    reach = np.exp(-((across / 2.2) ** 2))
    drop = rng.uniform(0.2, bottom - top - _NARROWEST) * reach
    below = down - (top + slope * across + 0.14 * across**2 + drop)
    lid = _fetch(example, -drop * np.exp(-np.abs(below) / 2.5))
    share = np.clip(0.5 - below / rng.uniform(0.04, 0.15), 0, 1).astype(np.float32)
    shadow = 1 - rng.uniform(0.1, 0.6) * reach * np.exp(-((below / rng.uniform(0.08, 0.25)) ** 2))
    image = cv2.blendLinear(lid, example.image, share, 1 - share) * shadow[..., None]
    if labels is not None:
        labels = np.where(below[..., None] < 0, np.array([0, ORDINARY_WEIGHT], np.uint8), labels)
    return replace(example, image=image.astype(np.uint8), maps=[labels])


def _places(example: Example) -> tuple[np.ndarray, np.ndarray]:
    """The columns `[W]` and rows `[H, 1]`, in radii from the centre of the first iris."""
    x, y, _, _, radius, _ = example.circles[0].tolist()
    rows, columns = (np.arange(side, dtype=np.float32) for side in example.image.shape[:2])
    return (columns - x) / radius, (rows[:, None] - y) / radius


def _fetch(example: Example, offsets: np.ndarray) -> np.ndarray:
    """The picture with each pixel taken from so many iris radii further down."""
    rows, columns = np.indices(offsets.shape, np.float32)
    rows += offsets * example.circles[0, 4]
    return cv2.remap(example.image, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _opening(usable: np.ndarray, across: np.ndarray, down: np.ndarray) -> tuple[float, float, float]:
    """The slope and height of a mask's upper edge, and the height of its lowest point."""
    if not usable.any():
        return 0, 0, 0
    hull = cv2.fillConvexPoly(
        np.zeros(usable.shape, np.uint8), cv2.convexHull(cv2.findNonZero(usable.copy())), 1
    )
    middle = hull.any(axis=0) & (np.abs(across) < 0.6)
    if middle.sum() < 3:
        return 0, 0, 0
    slope, top = np.polyfit(across[middle], down[hull.argmax(axis=0)[middle], 0], 1).tolist()
    return slope, top, float(down[hull.any(axis=1)].max())
