"""What one camera or one pose leaves on every eye. Painted on strangers alike, it teaches what to ignore."""

from typing import NamedTuple

import cv2
import numpy as np

from mrcnn_iris.geometry.circles import double_circle
from mrcnn_iris.geometry.rubber_sheet import unwrap
from mrcnn_iris.segmentation.texture import without_clutter

_RADIUS = 50
_CIRCLES = double_circle((64, 64, _RADIUS), (64, 64, 0.38 * _RADIUS))
_SIDE = 129


class Artefacts(NamedTuple):
    """Each shaped like a strip."""

    shade: np.ndarray
    glare: np.ndarray
    open: np.ndarray

    def paint(self, strip: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        painted = (strip * self.shade + self.glare).clip(0, 255).astype(np.uint8)
        return painted, without_clutter(painted, mask & self.open)


def random_artefacts(rng: np.random.Generator) -> Artefacts:
    """Reflections from faint to bright, and lids whose shadow or rim reaches past their mask."""
    glare = np.zeros((_SIDE, _SIDE), np.float32)
    for _ in range(rng.integers(1, 8)):
        centre, size = 64 + rng.uniform(-0.8, 0.8, 2) * _RADIUS, np.exp(rng.uniform(-2.6, -0.5, 2)) * _RADIUS
        box, level = (centre.tolist(), size.tolist(), rng.uniform(0, 180)), np.exp(rng.uniform(2.5, 5.2))
        if rng.random() < 0.7:
            cv2.ellipse(glare, box, level, -1)
        else:
            cv2.fillConvexPoly(glare, cv2.boxPoints(box).astype(np.int32), level)
    glare = cv2.GaussianBlur(glare, (0, 0), rng.uniform(0.6, 3))
    y, x = (np.mgrid[:_SIDE, :_SIDE].astype(np.float32) - 64) / _RADIUS
    shade, clearance = np.ones_like(glare), np.ones_like(glare)
    for side, least, tone in ((1, 0.35, rng.uniform(-0.6, 0.1)), (-1, 0.6, rng.uniform(-0.3, 0.3))):
        inside = side * y + rng.uniform(least, 1.1) - rng.uniform(0.05, 0.3) * x**2
        shade *= 1 + tone * np.exp(-inside.clip(0) / rng.uniform(0.03, 0.25))
        clearance = np.minimum(clearance, inside)
    shade, glare, clearance = (unwrap(plane, _CIRCLES) for plane in (shade, glare, clearance))
    return Artefacts(shade, glare, clearance > 0)
