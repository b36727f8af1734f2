"""The shape of an eye's opening and the hair around it.

Face coordinates `(u, v)` count iris radii right of and below the middle of the eye, before it is turned.
"""

import cv2
import numpy as np

from mrcnn_iris.data.rendering.settings import Settings
from mrcnn_iris.data.strokes import arcs, strands


class Anatomy:
    """One person's eye, placed in a picture."""

    def __init__(self, settings: Settings, person: np.random.Generator) -> None:
        self.settings, self.shape = settings, settings.size[::-1]
        self.nose = 1 if person.random() < 0.5 else -1
        """The sign of `u` on the side of the nose."""
        self.half_width = person.uniform(2.05, 2.6)
        self._slant, self._skew = person.uniform((0, 0.05), (0.12, 0.25)).tolist()
        self._top, self._bottom = person.uniform((0.95, 0.68), (1.12, 0.82)).tolist()
        self.brow_height = person.uniform(2.5, 3.5)

        self._matrix = cv2.getRotationMatrix2D((0, 0), settings.rotation, settings.radius)
        self._matrix[:, 2] = settings.centre - self._matrix[:, :2] @ settings.gaze
        self.x = np.arange(self.shape[1], dtype=np.float32)
        self.y = np.arange(self.shape[0], dtype=np.float32)[:, None]
        inverse = cv2.invertAffineTransform(self._matrix).tolist()
        self.u, self.v = (a * self.x + (b * self.y + c) for a, b, c in inverse)

        upper, lower = self.lids(self.u)
        foreshortening = 1 / np.sqrt(1 + 0.7 * (self.u / self.half_width) ** 2)
        self.below_upper = (self.v - upper) * foreshortening
        """Distance below the upper lid's edge, in iris radii."""
        self.above_lower = (lower - self.v) * foreshortening

        pupil = self.to_image(settings.gaze + person.normal((0.03 * self.nose, -0.01), 0.02))
        radii = [settings.radius, settings.radius * settings.dilation]
        self.circles = np.array([*settings.centre, *pupil, *radii], np.float32)

    def to_image(self, points: np.ndarray) -> np.ndarray:
        return points @ self._matrix[:, :2].T + self._matrix[:, 2]

    def lids(self, u: np.ndarray, openness: float | None = None) -> tuple[np.ndarray, np.ndarray]:
        """`v` of the upper and the lower lid's edge. They cross at the corners of the eye."""
        openness = self.settings.openness if openness is None else openness
        inward = u * (self.nose / self.half_width)
        corners, bulge = 0.22 + (self._slant * self.half_width) * inward, 1 - inward * inward
        skew = self._skew * inward.clip(-1, 1)
        lower = corners + bulge * (1 - skew) * (self._bottom * (0.55 + 0.45 * float(openness)))
        height = (self._top + self._bottom) * float(openness)
        return lower - height * bulge * (1 + 0.2 * skew), lower

    def distance(self, x: float, y: float) -> np.ndarray:
        """How many pixels each pixel lies from a point."""
        return np.sqrt((self.x - float(x)) ** 2 + (self.y - float(y)) ** 2)

    def lashes(self, rng: np.random.Generator) -> np.ndarray:
        """The coverage of both lids' lashes."""
        settings = self.settings
        hanging = max(settings.droop, 1 - 1.6 * settings.openness)
        curves = []
        for lid, count, length in ((0, 130, 0.75), (1, 30, 0.36)):
            count = int(count * settings.lashes)
            clump = rng.integers(36, size=count)
            across = rng.uniform(-1, 0.8, 36)[clump] * self.nose + rng.normal(0, 0.02, count)
            u = across * self.half_width
            v = self.lids(u)[lid] + (0.13 if lid else -0.06) + rng.normal(0, 0.02, count)
            lean = 0.8 * across - 0.25 * self.nose + rng.normal(0, 0.2, 36)[clump] + rng.normal(0, 0.1, count)
            lengths = length * (0.6 + 0.4 * settings.lashes) * rng.uniform(0.45, 1.1, count)
            down = lid | (rng.random(36)[clump] < 1.8 * hanging - 0.4)
            # A lash that curls upwards first leaves the lid sideways.
            angles = np.where(down, np.pi / 2 - 0.6 * lean, -np.pi / 2 + 1.7 * lean)
            curves.append(arcs(np.stack([u, v], axis=-1), angles, lengths, np.where(down, -0.7, -1.1) * lean))
        width = settings.radius * rng.uniform(0.018, 0.032)
        return strands(self.shape, self.to_image(np.concatenate(curves)), width)

    def brow_line(self, u: np.ndarray) -> np.ndarray:
        return 0.075 * (u + 0.7 * self.nose) ** 2 - self.brow_height

    def brow(self, rng: np.random.Generator) -> np.ndarray:
        """The coverage of the eyebrow's hairs."""
        count = rng.integers(150, 450)
        inward = rng.uniform(-1, 1, count)
        u = (3.3 * inward - 0.2) * self.nose
        v = self.brow_line(u) + 0.15 + rng.normal(0, rng.uniform(0.15, 0.3), count) * (1 + 0.4 * inward)
        angles = -np.pi / 2 - self.nose * (1.25 - 0.6 * inward + rng.normal(0, 0.18, count))
        curves = arcs(
            np.stack([u, v], axis=-1), angles, rng.uniform(0.4, 0.9, count), np.full(count, -0.4 * self.nose)
        )
        return strands(self.shape, self.to_image(curves[:, ::2]), 0.022 * self.settings.radius, taper=False)

    def veins(self, rng: np.random.Generator) -> np.ndarray:
        """The coverage of the vessels that run in from both corners."""
        side = rng.choice((-1, 1), 16)
        starts = np.stack([side * rng.uniform(1.6, 2.4, 16), rng.uniform(-0.5, 0.8, 16)], axis=-1)
        angles = np.pi * (side > 0) + rng.normal(0, 0.5, 16)
        curves = arcs(starts, angles, rng.uniform(0.5, 1.2, 16), rng.normal(0, 1, 16))
        curves += rng.normal(self.settings.gaze, 0.025, curves.shape)
        return strands(self.shape, self.to_image(curves), 0.018 * self.settings.radius)

    def spectacle_rim(self, rng: np.random.Generator) -> np.ndarray:
        """The outline of a lens, `[N, (x, y)]`."""
        angle = np.linspace(0, 2 * np.pi, 60)
        outline = np.stack([np.cos(angle), np.sin(angle)], axis=-1)
        outline = np.sign(outline) * np.abs(outline) ** rng.uniform(0.5, 1)
        return self.to_image(
            outline * rng.uniform((3.3, 1.9), (4.4, 3)) + rng.uniform((-0.6, -0.4), (0.6, 1.4))
        )
