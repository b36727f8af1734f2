"""Daugman's rubber sheet for non-concentric circles, continued past both of them.

A point has a *depth* and an angle. Depth runs from -1 at the pupil's centre, through 0 on the pupil
circle, to 1 on the iris circle; beyond that it counts iris radii from the iris's centre. Column 0 is at
three o'clock, and columns run anticlockwise on screen.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from mrcnn_iris.geometry.circles import IRIS, transform
from mrcnn_iris.geometry.window import Window, centred, view

STRIP_SHAPE = (64, 512)
TEXTURE_SHAPE = (32, 256)
"""The grid on which an iris's pattern is measured."""
OUTER_DEPTH = 1.4
"""How far a sheet's outer margin reaches, in iris radii."""


@dataclass(frozen=True)
class Sheet:
    """A polar grid. `margin` of its rows lie inside the pupil, and as many outside the iris."""

    rows: int
    columns: int
    margin: int = 0

    @cached_property
    def _knots(self) -> tuple[list[float], list[float]]:
        """Row edges and their depths; depth is linear between them."""
        if not self.margin:
            return [-0.5, self.rows - 0.5], [0, 1]
        return [edge - 0.5 for edge in (0, self.margin, self.rows - self.margin, self.rows)], [
            -1,
            0,
            1,
            OUTER_DEPTH,
        ]

    @cached_property
    def depths(self) -> np.ndarray:
        """The depth of each row."""
        return np.interp(np.arange(self.rows), *self._knots).astype(np.float32)

    @cached_property
    def basis(self) -> np.ndarray:
        """`[6, (x, y), rows, columns]`. Sample points are linear in the double circle; this is the map."""
        depth = self.depths[:, None]
        angle = np.arange(self.columns) * (2 * np.pi / self.columns)
        direction = np.stack([np.cos(angle), -np.sin(angle)])[:, None]
        outward = depth.clip(0, 1)
        basis = np.zeros((6, 2, self.rows, self.columns), np.float32)
        basis[0, 0] = basis[1, 1] = outward
        basis[2, 0] = basis[3, 1] = 1 - outward
        basis[4] = np.maximum(depth, 0) * direction
        basis[5] = np.maximum(1 - np.abs(depth), 0) * direction
        return basis

    def points(self, circles: np.ndarray) -> np.ndarray:
        """Where each cell lies in the image: `[(x, y), rows, columns]`."""
        return np.einsum("c,cdhw->dhw", circles.astype(np.float32), self.basis)  # `@` would start threads.

    def sample(self, window: Window, circles: np.ndarray, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
        """Reads a window at the cells of circles that are given in image coordinates."""
        x, y = self.points(transform(circles, window.matrix))
        return cv2.remap(window.pixels, x, y, cv2.INTER_LINEAR, borderMode=border)

    def wrap(
        self, values: np.ndarray, circles: np.ndarray, shape: tuple[int, int], fill: float
    ) -> np.ndarray:
        """The inverse of `sample`: spreads `[rows, columns]` over an image, with `fill` off the sheet."""
        x, y = np.arange(shape[1], dtype=np.float32), np.arange(shape[0], dtype=np.float32)[:, None]
        depth, angle = _polar(x, y, circles)
        edges, depths = self._knots
        # `np.interp` gives the same, in double precision and five times as long.
        row = edges[0] + sum(
            (depth.clip(near, far) - near) * ((last - first) / (far - near))
            for (near, far), (first, last) in zip(pairwise(depths), pairwise(edges), strict=True)
        )
        closed = np.concatenate([values, values[:, :1]], axis=1).astype(np.float32)
        column = angle * (self.columns / (2 * np.pi))
        spread = cv2.remap(closed, column, row, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        spread[(depth < depths[0]) | (depth > depths[-1])] = fill
        return spread


STRIP = Sheet(*STRIP_SHAPE)


def unwrap(image: np.ndarray, circles: np.ndarray, sheet: Sheet = STRIP) -> np.ndarray:
    """The normalised iris, `[rows, columns, ...]`. A large iris is reduced first, or it would alias."""
    x, y, radius = circles[IRIS]
    finest = 2.5 * sheet.rows
    if radius <= finest:
        return sheet.sample(Window(image, np.eye(2, 3)), circles)
    side = int(2 * finest * OUTER_DEPTH) + 2
    return sheet.sample(view(image, centred(x, y, finest / radius, side), (side, side)), circles)


def unwrap_mask(mask: np.ndarray, circles: np.ndarray, sheet: Sheet = STRIP) -> np.ndarray:
    """The normalised form of a bool mask. What lies outside the image is false."""
    return sheet.sample(Window(mask.astype(np.uint8), np.eye(2, 3)), circles, cv2.BORDER_CONSTANT) > 0


def _polar(x: np.ndarray, y: np.ndarray, circles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Depth and angle of image points, for a pupil that lies inside its iris."""
    x_iris, y_iris, x_pupil, y_pupil, r_iris, r_pupil = (float(value) for value in circles)
    x, y = x - x_pupil, y - y_pupil
    dx, dy, dr = x_iris - x_pupil, y_iris - y_pupil, r_iris - r_pupil
    # A point lies on the circle that is a share t of the way from pupil to iris: a t² + 2 b t + c = 0.
    a, b, c = dr**2 - dx**2 - dy**2, r_pupil * dr + x * dx + y * dy, r_pupil**2 - x * x - y * y
    t = ((np.sqrt(np.maximum(b * b - a * c, 0)) - b) / a).clip(0, 1)
    distance, angle = cv2.cartToPolar(x - t * dx, t * dy - y)
    return t + distance / (r_pupil + t * dr) - 1, angle
