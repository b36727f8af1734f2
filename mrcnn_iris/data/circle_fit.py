"""Double circles from a mask of the visible iris, and whether each can be trusted."""

from typing import NamedTuple

import cv2
import numpy as np

from mrcnn_iris.data.ellipse_fit import Edges, EllipseFit, fit_ellipse
from mrcnn_iris.data.masks import PUPIL_PART, SCLERA_PART
from mrcnn_iris.geometry.circles import Circle, double_circle, nest
from mrcnn_iris.geometry.window import Window, scaling

NO_PUPIL = "the mask marks no pupil"

_WORKING_SIZE = 256
_MAX_POINTS = 320


class Fit(NamedTuple):
    circles: np.ndarray
    """float32 `[6]`, pupil inside iris; a plausible guess where there is a doubt."""
    iris_doubt: str = ""
    """Why the iris circle is not trusted; empty if it is."""
    pupil_doubt: str = ""
    pupil_marked: bool = True
    """False where the mask covers the pupil too."""


def fit_circles(mask: np.ndarray, parts: np.ndarray | None = None) -> Fit:
    """Fits one iris, given as a bool mask that is not empty. An ellipse gives its centre and mean radius.

    `parts` (0 background, 1 sclera, 2 iris, 3 pupil) tells limbus and pupil from eyelids; without it the
    shape of the edge has to.
    """
    edges = _edges(mask)
    outline = cv2.convexHull(np.concatenate(_contours(mask)))
    (x, y), reach = cv2.minEnclosingCircle(outline)
    guess = Circle(x, y, reach + 0.5)
    outside = _part_outside(edges, parts)

    # Edges that face the middle of the mask belong to the pupil or to glare.
    hull = np.array([cv2.pointPolygonTest(outline, (x, y), True) for x, y in edges.points.tolist()])
    rim = (hull < 0.1 * guess.r + 1) & (outside != PUPIL_PART)
    limbus_edges = edges._replace(certain=outside == SCLERA_PART).select(rim)
    radii = (0.7 * guess.r, 2 * guess.r)
    limbus = fit_ellipse(limbus_edges, radii)
    iris = limbus.circle if limbus and limbus.error < 0.15 else guess

    pupil = _fit_pupil(edges._replace(certain=outside == PUPIL_PART), iris, labelled=parts is not None)
    if pupil and not _doubt(pupil, "pupil") and (limbus is None or limbus.error > 0.03):
        limbus = fit_ellipse(limbus_edges, radii, partner=pupil.circle._replace(r=iris.r))
        iris = limbus.circle if limbus and limbus.error < 0.25 else guess

    iris_doubt, pupil_doubt = _doubt(limbus, "limbus"), _doubt(pupil, "pupil")
    inner = pupil.circle if pupil and pupil.error < 0.4 else usual_pupil(iris)
    if pupil is None and _covers(mask, inner._replace(r=0.5 * inner.r)) and PUPIL_PART not in outside:
        pupil_doubt = NO_PUPIL
    fitted = double_circle(iris, inner)
    circles = nest(fitted).astype(np.float32)
    if np.abs(circles - fitted).max() > 0.1 * inner.r:
        crossing = "the pupil does not lie inside the iris"
        iris_doubt, pupil_doubt = iris_doubt or crossing, pupil_doubt or crossing
    return Fit(circles, iris_doubt, pupil_doubt, pupil_marked=pupil_doubt != NO_PUPIL)


def usual_pupil(iris: Circle) -> Circle:
    """The guess for a pupil that no label shows."""
    return iris._replace(r=0.35 * iris.r)


def _fit_pupil(edges: Edges, iris: Circle, labelled: bool) -> EllipseFit | None:
    if labelled:
        return fit_ellipse(edges.select(edges.certain), (0.05 * iris.r, iris.r), hole=True, partner=iris)
    inward = np.array(iris[:2]) - edges.points
    distance = np.hypot(*inward.T)
    near = (distance < 0.3 * iris.r) | ((inward * edges.normals).sum(-1) > 0.3 * distance)
    candidates = edges.select(near & (distance < 0.88 * iris.r))
    fit = fit_ellipse(candidates, (0.08 * iris.r, 0.85 * iris.r), hole=True, partner=iris)
    if fit is None:
        return None
    # A hole that misses the middle of the iris is glare.
    offset = np.hypot(fit.circle.x - iris.x, fit.circle.y - iris.y)
    return fit if offset < 1.2 * fit.circle.r and fit.circle.r > 0.11 * iris.r else None


def _doubt(fit: EllipseFit | None, boundary: str) -> str:
    if fit is None or fit.arc < 1.2 or fit.error > 0.12:
        return f"too little of the {boundary} shows"
    if fit.spill > 0.3:
        return f"the {boundary} is not round"
    if fit.aspect < 0.55:
        return f"the {boundary} is seen too far from the side"
    return ""


def _covers(mask: np.ndarray, circle: Circle) -> bool:
    """Whether the mask reaches into a disc."""
    x, y, r = (round(value) for value in circle)
    return bool(mask[max(y - r, 0) : max(y + r + 1, 0), max(x - r, 0) : max(x + r + 1, 0)].any())


def _contours(mask: np.ndarray) -> list[np.ndarray]:
    return list(cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])


def _edges(mask: np.ndarray) -> Edges:
    """Where the softened mask crosses one half. The frame of the image is no edge."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    scale = min(_WORKING_SIZE / max(width, height), 1)
    margin = int(8 / scale)
    left, top = max(x - margin, 0), max(y - margin, 0)
    soft = mask[top : y + height + margin, left : x + width + margin].astype(np.float32)
    if scale < 1 and min(soft.shape) * scale >= 1:
        soft = cv2.resize(soft, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    else:
        scale = 1
    level = cv2.GaussianBlur(soft, (0, 0), 0.7, borderType=cv2.BORDER_REPLICATE) - 0.5
    smooth = cv2.GaussianBlur(soft, (0, 0), 1.6, borderType=cv2.BORDER_REPLICATE)
    slope = np.stack([cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)], axis=-1)

    found = []
    for direction, before, after in (((1, 0), level[:, :-1], level[:, 1:]), ((0, 1), level[:-1], level[1:])):
        rows, columns = np.nonzero((before > 0) != (after > 0))
        share = before[rows, columns] / (before[rows, columns] - after[rows, columns])
        normal = -slope[rows, columns] - slope[rows + direction[1], columns + direction[0]]
        normal /= np.linalg.norm(normal, axis=-1, keepdims=True) + 1e-9
        point = np.stack([columns, rows], axis=-1) + share[:, None] * direction
        # Each stretch of edge is read once, by the direction that crosses it more squarely.
        found.append(np.concatenate([point, normal], axis=-1)[np.abs(normal @ direction) >= 0.7])
    crossings = np.concatenate(found)
    # Taken in order of their normals, every n-th point thins each stretch of edge alike.
    stride = len(crossings) // _MAX_POINTS + 1
    crossings = crossings[np.argsort(np.arctan2(crossings[:, 3], crossings[:, 2]), kind="stable")[::stride]]
    to_image = Window(soft, scaling(scale, left, top)).inverse
    points = crossings[:, :2] @ to_image[:, :2].T + to_image[:, 2]
    return Edges(points, crossings[:, 2:], np.zeros(len(points), bool), 1.11 * stride / scale, 1 / scale)


def _part_outside(edges: Edges, parts: np.ndarray | None) -> np.ndarray:
    """The part that each edge point borders on, read past the thin rims that resizing a parts map leaves."""
    if parts is None:
        return np.zeros(len(edges.points), np.uint8)
    x, y = (edges.points + 2.5 * edges.pixel * edges.normals).round().astype(int).T
    return parts[y.clip(0, parts.shape[0] - 1), x.clip(0, parts.shape[1] - 1)]


def split_irises(mask: np.ndarray, parts: np.ndarray | None = None) -> np.ndarray:
    """Parts a mask of all irises into bool `[H, W, N]`, largest first. Stray specks are dropped."""
    region = mask if parts is None else mask | (parts == PUPIL_PART)
    count, pieces, stats, centres = cv2.connectedComponentsWithStats(region.astype(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA]
    left = sorted(range(1, count), key=lambda piece: -areas[piece])
    smallest = 0.05 * areas[1:].max(initial=0)
    irises = []
    while left and areas[left[0]] >= smallest:
        group, seed = left[:1], mask & (pieces == left[0])
        if len(left) > 1 and seed.any():
            fit = fit_circles(seed, parts)
            # A piece that fixes no circle belongs with its neighbours; two eyes lie further apart.
            centre, reach = fit.circles[:2], 1.1 * fit.circles[4]
            if fit.iris_doubt:
                centre, reach = centres[left[0]], 2.5 * stats[left[0], 2:4].max()
            group += [piece for piece in left[1:] if np.hypot(*(centres[piece] - centre)) < reach]
            seed = mask & np.isin(pieces, group)
        if seed.any():
            irises.append(seed)
        left = [piece for piece in left if piece not in group]
    return np.stack(irises, axis=-1) if irises else np.zeros((*mask.shape, 0), bool)
