"""A robust ellipse through the edge of a region that other things partly cover.

Eyelids and glare only ever take pixels away from an iris. So an edge point on the iris's side of a
boundary may be something else and costs a fixed amount, while one beyond the boundary speaks against it.

An ellipse is `(x, y, r, e1, e2)`: the points `p` with `|[[1 + e1, e2], [e2, 1 - e1]] (p - (x, y))| = r`.
"""

from typing import NamedTuple

import numpy as np

from mrcnn_iris.geometry.circles import Circle

_NOISE = 0.02
"""How far a hand-drawn boundary strays, in radii, independently once per radian of arc."""
_STRETCH = 0.03
"""The usual size of `(e1, e2)`, with a long tail. Arcs too short to show a stretch get a circle."""
_DRIFT = 0.12
"""The usual distance between the centres of pupil and iris, in iris radii."""


class Edges(NamedTuple):
    points: np.ndarray
    """`[N, (x, y)]`, evenly spaced."""
    normals: np.ndarray
    """`[N, (x, y)]`, of unit length, pointing out of the region."""
    certain: np.ndarray
    """bool `[N]`, where a label says that the point is on the boundary sought."""
    step: float
    """The length of edge that one point stands for."""
    pixel: float
    """The size of the pixels that the edge was read from."""

    def select(self, keep: np.ndarray) -> Edges:
        return self._replace(points=self.points[keep], normals=self.normals[keep], certain=self.certain[keep])


class EllipseFit(NamedTuple):
    circle: Circle
    """The ellipse's centre and mean radius."""
    arc: float
    """The length of edge that lies on it, in radians."""
    error: float
    """The standard error of the circle, in radii."""
    spill: float
    """The length of edge that lies well beyond it, in radians."""
    aspect: float
    """Short axis over long axis."""


def fit_ellipse(
    edges: Edges, radii: tuple[float, float], *, hole: bool = False, partner: Circle | None = None
) -> EllipseFit | None:
    """The ellipse around the region, or in a `hole` of it. None if no radius within `radii` fits.

    `partner` holds the centre to stay near, and the radius of the iris.
    """
    if len(edges.points) < 6:
        return None
    problem = _Problem(edges, -1.0 if hole else 1.0, partner)
    ellipses = problem.starts(radii)
    if not len(ellipses):
        return None
    for slacks, survivors in (((4, 3, 2, 1.5), 2), ((1.5, 1, 1, 1, 1), 1)):
        for slack in slacks:
            curvature, gradient = problem.normal_equations(ellipses, slack)
            ellipses = ellipses - np.linalg.solve(curvature, gradient[..., None])[..., 0]
            ellipses[:, 2] = ellipses[:, 2].clip(*radii)
            ellipses[:, 3:] = ellipses[:, 3:].clip(-0.35, 0.35)
        ellipses = ellipses[np.argsort(problem.cost(ellipses, 1))[:survivors]]
    return problem.describe(ellipses)


class _Problem:
    """The cost of many candidate ellipses `[K, 5]` at once, and its Gauss-Newton step."""

    def __init__(self, edges: Edges, side: float, partner: Circle | None) -> None:
        self.edges, self.side = edges, side
        # Where labels name the boundary, the rest of the edge is most likely an eyelid.
        self.weight = np.where(edges.certain, 1, 0.2 if edges.certain.any() else 1)
        self.size = max(float(np.ptp(edges.points, axis=0).max()) / 2, edges.pixel)
        self.tolerance = np.where(edges.certain, 3, 1) * max(0.9 * edges.pixel, _NOISE * self.size)
        self.mean, self.precision = np.zeros(5), np.zeros(5)
        if partner is not None:
            self.mean[:2], self.precision[:2] = partner[:2], (_DRIFT * partner.r) ** -2

    def starts(self, radii: tuple[float, float]) -> np.ndarray:
        """The best circles through three edge points, and stretched copies of the very best."""
        points = self.edges.points
        chosen = np.random.default_rng(0).choice(len(points), (100, 3), p=self.weight / self.weight.sum())
        system = np.concatenate([2 * points[chosen], np.ones((len(chosen), 3, 1))], axis=-1)
        solvable = np.abs(np.linalg.det(system)) > 1e-3
        x, y, c = np.linalg.solve(system[solvable], (points[chosen[solvable]] ** 2).sum(-1)[..., None]).T[0]
        r = np.sqrt(np.maximum(c + x * x + y * y, 0))
        circles = np.stack([x, y, r, 0 * r, 0 * r], axis=-1)[(radii[0] <= r) & (r <= radii[1])]
        best = circles[np.argsort(self.cost(circles, 2))[:4]]
        stretches = 0.15 * np.array([[0, 0, 0, 1, 0], [0, 0, 0, -1, 0], [0, 0, 0, 0, 1], [0, 0, 0, 0, -1]])
        return np.concatenate([best, best[0] + stretches]) if len(best) else best

    def cost(self, ellipses: np.ndarray, slack: float) -> np.ndarray:
        beyond, facing, _ = self._measure(ellipses, slack)
        near = 1 - np.minimum(beyond**2, 1)
        misfit = 1 - facing * near * near * near + 2 * (beyond - 1).clip(0, 4)
        scale = self.edges.step / self.size * (self.tolerance / (_NOISE * self.size)) ** 2
        prior = (self.precision * (ellipses - self.mean) ** 2).sum(-1)
        prior += np.log1p((ellipses[:, 3:] ** 2).sum(-1) / _STRETCH**2)
        return (misfit * self.weight * scale).sum(-1) + prior / 6

    def normal_equations(self, ellipses: np.ndarray, slack: float) -> tuple[np.ndarray, np.ndarray]:
        beyond, facing, (dx, dy, u, v) = self._measure(ellipses, slack)
        pull = facing * (1 - np.minimum(beyond**2, 1)) ** 2 * self.weight
        pull = np.where((beyond > 0.5) & (beyond < 5), np.maximum(pull, 0.25 / beyond.clip(0.5)), pull)
        e1, e2 = ellipses[:, 3:4], ellipses[:, 4:5]
        columns = [-(1 + e1) * u - e2 * v, -e2 * u - (1 - e1) * v, -np.ones_like(u), u * dx - v * dy]
        jacobian = np.stack([*columns, u * dy + v * dx], axis=1)
        weighted = jacobian * (pull * self.edges.step / self.size / (_NOISE * self.size) ** 2)[:, None]
        residual = self.side * beyond * self.tolerance * slack
        precision = self.precision + np.array([0, 0, 0, 1, 1]) / (_STRETCH**2 + e1**2 + e2**2)
        curvature = weighted @ jacobian.transpose(0, 2, 1) + np.eye(5) * (precision + self.size**-2)[:, None]
        return curvature, (weighted @ residual[..., None])[..., 0] + precision * (ellipses - self.mean)

    def describe(self, ellipse: np.ndarray) -> EllipseFit:
        x, y, r, e1, e2 = (float(value) for value in ellipse[0])
        beyond, facing, _ = self._measure(ellipse, 1)
        variance = np.diag(np.linalg.inv(self.normal_equations(ellipse, 1)[0][0]))
        stretch = float(np.hypot(e1, e2))
        return EllipseFit(
            Circle(x, y, r / (1 - stretch**2)),
            arc=float((facing * (np.abs(beyond) < 1)).sum() * self.edges.step / r),
            error=float(np.sqrt(variance[:3].sum()) / r),
            spill=float((beyond * self.tolerance > max(0.08 * r, 1.5 * self.edges.pixel)).sum())
            * (self.edges.step / r),
            aspect=(1 - stretch) / (1 + stretch),
        )

    def _measure(self, ellipses: np.ndarray, slack: float) -> tuple[np.ndarray, np.ndarray, tuple]:
        """How far each point is beyond each ellipse, in tolerances, and whether the edge runs along it."""
        x, y, r, e1, e2 = ellipses.T[..., None]
        dx, dy = self.edges.points[:, 0] - x, self.edges.points[:, 1] - y
        u, v = (1 + e1) * dx + e2 * dy, e2 * dx + (1 - e1) * dy
        length = np.sqrt(u * u + v * v) + 1e-9
        u, v = u / length, v / length
        nx, ny = (1 + e1) * u + e2 * v, e2 * u + (1 - e1) * v
        cosine = (nx * self.edges.normals[:, 0] + ny * self.edges.normals[:, 1]) / np.sqrt(
            nx**2 + ny**2 + 1e-9
        )
        facing = self.side * cosine > np.where(self.edges.certain, 0.5, 0.93)
        return self.side * (length - r) / (self.tolerance * slack), facing, (dx, dy, u, v)
