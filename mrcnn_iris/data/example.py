"""A training image with its labels, and the operations that move both together."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from mrcnn_iris.data.labels import Labels
from mrcnn_iris.data.strokes import dense
from mrcnn_iris.geometry.circles import IRIS, PUPIL, disc_mask, double_circle, nest, transform
from mrcnn_iris.geometry.window import scaling, view
from mrcnn_iris.images import to_grey

ORDINARY_WEIGHT = 32
"""The weight of a labelled pixel. Clutter on the iris has more, as it is small and does much harm."""
GLARE_LEVEL = 170
"""No darker pixel of an iris is taken for a reflection."""

_CLUTTER_WEIGHT = 112
_CLUTTER_RIM = 0.025
_FRINGE = 0.18
"""Both in iris radii."""
_DARK_IRIS = 60
"""In an iris below this grey level, lashes cannot be told by their darkness."""
_BLACK_IRIS = 35
_RIM = np.exp(2j * np.pi * np.arange(16) / 16)


@dataclass(frozen=True, eq=False)
class Example:
    image: np.ndarray
    circles: np.ndarray
    """`[N, 6]`."""
    trusted: np.ndarray
    """bool `[N, (iris, pupil)]`."""
    maps: list[np.ndarray | None]
    """For each iris, uint8 `[H, W, (usable, weight)]`, weight 0 where unknown; None without a mask."""

    @classmethod
    def from_labels(cls, image: np.ndarray, labels: Labels, correct: bool = True) -> Example:
        """`correct` allows for the reflections and lashes that labellers paint over."""
        maps = [
            None if labels.masks is None else _label_map(image, labels, index, correct)
            for index in range(len(labels))
        ]
        return cls(image, labels.circles, labels.trusted, maps)

    def warped(self, matrix: np.ndarray, shape: tuple[int, ...]) -> Example:
        """The `shape` pixels that `matrix` maps to. Nothing is known of what lies outside the image."""
        maps = [None if m is None else view(m, matrix, shape, cv2.BORDER_CONSTANT).pixels for m in self.maps]
        return Example(
            view(self.image, matrix, shape).pixels, transform(self.circles, matrix), self.trusted, maps
        )

    def cut(self, left: int, top: int, right: int, bottom: int) -> Example:
        box = np.s_[top:bottom, left:right]
        circles = transform(self.circles, scaling(1, left, top))
        return Example(
            self.image[box], circles, self.trusted, [None if m is None else m[box] for m in self.maps]
        )

    def only(self, index: int) -> Example:
        """The same picture with the labels of one iris."""
        one = slice(index, index + 1)
        return Example(self.image, self.circles[one], self.trusted[one], self.maps[one])

    def covered(self, image: np.ndarray, hidden: np.ndarray) -> Example:
        """With a picture in which something hides the `hidden` pixels."""
        maps = [
            None if m is None else _without(m, hidden & (m[..., 0] > 127), image, circles)
            for m, circles in zip(self.maps, self.circles, strict=True)
        ]
        return replace(self, image=image, maps=maps)

    def augmented(self, augmenter: Any) -> Example:
        """Through an imgaug augmenter. Circles follow as points on their rims."""
        rims = np.stack([self.circles[:, IRIS], self.circles[:, PUPIL]], axis=1)
        points = (rims[..., 0] + 1j * rims[..., 1])[..., None] + rims[..., 2:] * _RIM
        # imgaug has pixel centres at halves.
        keypoints = np.stack([points.real, points.imag], axis=-1).reshape(1, -1, 2).astype(np.float32) + 0.5
        blank = np.zeros((*self.image.shape[:2], 2), np.uint8)
        planes = np.concatenate([blank, *(blank if m is None else m for m in self.maps)], axis=-1)
        images, moved_maps, moved = augmenter(
            images=[self.image], segmentation_maps=planes[None].astype(np.int32), keypoints=keypoints
        )
        moved = np.asarray(moved[0], np.float32).reshape(-1, 2, len(_RIM), 2) - 0.5
        centres = moved.mean(axis=2)
        radii = np.linalg.norm(moved - centres[:, :, None], axis=-1).mean(axis=2, keepdims=True)
        rims = np.concatenate([centres, radii], axis=-1)
        planes = np.asarray(moved_maps[0], np.uint8)
        maps = [
            None if m is None else planes[..., 2 * i + 2 : 2 * i + 4].copy() for i, m in enumerate(self.maps)
        ]
        circles = nest(double_circle(rims[:, 0], rims[:, 1]))
        return Example(np.ascontiguousarray(images[0]), circles, self.trusted, maps)


def _label_map(image: np.ndarray, labels: Labels, index: int, correct: bool) -> np.ndarray:
    assert labels.masks is not None
    usable, circles = labels.masks[..., index], labels.circles[index]
    known = np.ones_like(usable)
    if not labels.pupil_marked[index]:
        known &= ~(usable & disc_mask((*circles[:2], 0.7 * circles[4]), usable.shape))
    weights = np.full(usable.shape, ORDINARY_WEIGHT, np.uint8)
    if correct and labels.clutter is None and usable.any():
        grey = to_grey(image)
        level = np.median(grey[usable])
        known &= ~(usable & (grey > max(GLARE_LEVEL, (level + 2 * 255) / 3)))
        weights[_gaps(usable, circles)] = _CLUTTER_WEIGHT
        if level > _DARK_IRIS:
            usable = usable & ~_hanging_lashes(grey < 0.5 * level, usable, circles)
    planes = np.stack([usable * np.uint8(255), weights * known], axis=-1)
    return planes if labels.clutter is None else _without(planes, labels.clutter, image, circles)


def _without(planes: np.ndarray, clutter: np.ndarray, image: np.ndarray, circles: np.ndarray) -> np.ndarray:
    """A label map less `clutter`. What is dark weighs most and loses its rim, as real labels keep lashes."""
    planes, grey = planes.copy(), to_grey(image)
    planes[clutter] = (0, _CLUTTER_WEIGHT)
    level = cv2.mean(grey, planes[..., 0].copy())[0]
    # Lashes as dark as the iris show only by hiding its pattern, and a black iris has none to hide.
    dark = clutter & (grey < (1.1 if level > _BLACK_IRIS else 0.7) * level)
    planes[_near(dark, _CLUTTER_RIM * circles[4]), 0] = 0
    planes[dark, 1] = 255
    return planes


def _near(region: np.ndarray, reach: float) -> np.ndarray:
    return cv2.distanceTransform((~region).view(np.uint8), cv2.DIST_L2, 3) <= reach


def _hanging_lashes(dark: np.ndarray, usable: np.ndarray, circles: np.ndarray) -> np.ndarray:
    """Dense darkness that reaches from a mask's edge well into it. Along a mere fringe, the labels stand."""
    pupil = disc_mask(circles[PUPIL] * (1, 1, 1.1), usable.shape)
    outside = ~(usable | pupil)
    patches = cv2.connectedComponents(dense((dark & ~pupil).astype(np.float32), circles[4]).view(np.uint8))[1]
    lashes = np.isin(patches, patches[_near(outside, 2)]) & (patches > 0)
    tips = lashes & ~_near(outside, _FRINGE * circles[4])
    return lashes & _near(tips, _FRINGE * circles[4])


def _gaps(usable: np.ndarray, circles: np.ndarray) -> np.ndarray:
    """The holes and notches of a mask, other than the pupil: where its labels do leave clutter out."""
    inner = usable | disc_mask(circles[PUPIL], usable.shape)
    outline = cv2.convexHull(cv2.findNonZero(usable.astype(np.uint8)))
    gaps = (cv2.fillConvexPoly(np.zeros(usable.shape, np.uint8), outline, 1) > 0) & ~inner
    # A sliver along an edge is only a boundary that is not quite round.
    return cv2.morphologyEx(gaps.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0
