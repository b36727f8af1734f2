"""From the shapes drawn on an image to its irises.

Circles and ellipses are whole boundaries, also where an eyelid hides them. An iris polygon outlines the
visible iris, so it gives a mask.
"""

import math
import re

import cv2
import numpy as np

from mrcnn_iris.data.annotations.shapes import Annotation, Shape
from mrcnn_iris.data.circle_fit import fit_circles
from mrcnn_iris.errors import DatasetError
from mrcnn_iris.geometry.circles import IRIS, Circle, double_circle

_ROLES = {
    "other": r"scler|lid\b|lash|reflect|glare|glint|specul|skin|brow\b",
    "pupil": "pupil|inner",
    "iris": "iris|limb|outer",
}
_UNMARKED = Circle(math.nan, math.nan, math.nan)


class Drawing:
    """The shapes of one annotation, sorted into irises and pupils."""

    def __init__(self, annotation: Annotation) -> None:
        self.annotation = annotation
        roles: dict[str, list[Shape]] = {role: [] for role in (*_ROLES, "")}
        for shape in dict.fromkeys(annotation.shapes):
            role = next((role for role, words in _ROLES.items() if re.search(words, shape.label.lower())), "")
            if shape.outline:
                roles[role].append(shape)
            elif role in ("iris", "pupil"):
                raise self._fault(f"the {role} is a {shape.kind}; draw a circle, an ellipse or a polygon")
        irises, self.pupils, unnamed = roles["iris"], roles["pupil"], roles[""]
        if irises:
            # Beside named irises, a shape with some other name is some other thing.
            unnamed = [shape for shape in unnamed if not shape.label]
        candidates = irises + unnamed
        self.pupils += [
            inner
            for inner in (unnamed if self.pupils else candidates)
            if any(
                _holds(outer, inner) and (inner in unnamed or inner.kind == outer.kind)
                for outer in candidates
            )
        ]
        irises = [shape for shape in candidates if shape not in self.pupils]
        self.rims = [shape for shape in irises if shape.kind == "ellipse"]
        self.outlines = [shape for shape in irises if shape.kind == "polygon"]

        if annotation.no_iris and (irises or self.pupils):
            raise self._fault("it is marked no_iris, yet has shapes")
        for shape in irises:
            if shape in unnamed and not any(_holds(shape, pupil) for pupil in self.pupils):
                raise self._fault(f"cannot tell what the shape {_at(shape)} is; label it iris or pupil")
        for pupil in self.pupils:
            if not (self.outlines or any(_holds(rim, pupil) for rim in self.rims)):
                raise self._fault(f"the pupil {_at(pupil)} lies inside no iris")
        for shapes, others in ((self.rims, self.outlines), (self.outlines, self.rims)):
            for shape in shapes if others else ():
                if not any(_gap(shape, other) < max(shape.circle.r, other.circle.r) for other in others):
                    raise self._fault(
                        f"the iris {_at(shape)} is drawn unlike the other; give both the same shapes"
                    )

    def circles(self) -> np.ndarray | None:
        """`[N, 6]`, NaN for a pupil that is not drawn; None if no iris is a circle or an ellipse."""
        if not (self.rims or self.annotation.no_iris):
            return None
        rows = []
        for rim in self.rims:
            pupils = [pupil for pupil in self.pupils if _holds(rim, pupil)]
            if len(pupils) > 1 or any(_gap(rim, other) < rim.circle.r for other in self.rims if other != rim):
                raise self._fault(f"the iris {_at(rim)} has more than one pupil or rim")
            rows.append(double_circle(rim.circle, _circle(pupils[0]) if pupils else _UNMARKED))
        return np.array(rows, np.float32).reshape(-1, 6)

    def mask(self, size: tuple[int, ...]) -> np.ndarray | None:
        """The visible iris in an image of `size` (rows, columns); None if no iris is drawn as a polygon."""
        if not self.outlines:
            return None
        mask = np.zeros(size, bool)
        for shape in self.outlines:
            _paint(mask, np.array(shape.outline), True)
        for shape in self.pupils:
            _paint(mask, np.array(shape.outline), False)
        if not mask.any():
            raise self._fault("the iris polygon covers no pixel of the image")
        return mask

    def _fault(self, cause: str) -> DatasetError:
        return DatasetError(f"{self.annotation.file}, {self.annotation.image}: {cause}")


def _gap(a: Shape, b: Shape) -> float:
    return math.dist(a.circle[:2], b.circle[:2])


def _holds(outer: Shape, inner: Shape) -> bool:
    return inner.circle.r < 0.95 * outer.circle.r and _gap(outer, inner) + inner.circle.r / 2 < outer.circle.r


def _at(shape: Shape) -> str:
    return f"at ({shape.circle.x:.0f}, {shape.circle.y:.0f})"


def _circle(shape: Shape) -> Circle:
    """The circle of a pupil. A polygon may partly follow an eyelid, so it is fitted like a limbus."""
    if shape.kind == "ellipse":
        return shape.circle
    points = np.array(shape.outline)
    scale = 100 / np.ptp(points, axis=0).max()
    origin = points.min(axis=0) - 10 / scale
    canvas = np.zeros((120, 120), bool)
    _paint(canvas, (points - origin) * scale, True)
    if not canvas.any() or (fit := fit_circles(canvas)).iris_doubt:
        return shape.circle
    x, y, r = fit.circles[IRIS] / scale
    return Circle(x + origin[0], y + origin[1], r)


def _paint(mask: np.ndarray, points: np.ndarray, value: bool) -> None:
    """Sets the pixels that a polygon covers by half. OpenCV also fills the border, so it draws enlarged."""
    low = np.clip(np.floor(points.min(axis=0)), 0, mask.shape[::-1]).astype(int)
    high = np.clip(np.ceil(points.max(axis=0)) + 1, 0, mask.shape[::-1]).astype(int)
    part = mask[low[1] : high[1], low[0] : high[0]]
    if part.size:
        zoom = int(np.clip(1500 // max(part.shape), 1, 8))
        fine = np.zeros((part.shape[0] * zoom, part.shape[1] * zoom), np.uint8)
        cv2.fillPoly(fine, [((points - low + 0.5) * zoom - 0.5).round().astype(np.int32)], 255)
        part[cv2.resize(fine, part.shape[::-1], interpolation=cv2.INTER_AREA) > 127] = value
