"""The eyelids by a gradient vector flow snake (Xu and Prince, 1998).

One closed contour runs around the strip. It rests on the outer edge, and arches inward along each lid.
"""

from functools import cache

import numpy as np

from mrcnn_iris.segmentation.texture import local_mean, shrink_mask, shrink_strip, without_clutter

_GRID = (32, 128)
_FLOW_STEPS, _FLOW_SMOOTHNESS = 40, 0.2
_SNAKE_STEPS, _TENSION, _RIGIDITY, _PULL = 40, 0.3, 1.0, 4.0
_LID_LEVEL = 0.47
"""How unlike the iris a region must be on average to be taken for a lid."""
_USUAL_DILATION = 0.4
_INNER_ROWS = slice(2, 10)


def snake_mask(strip: np.ndarray) -> np.ndarray:
    """Usable on the pupil's side of the snake. Reflections, which it cannot follow, are cut by level."""
    clear = without_clutter(strip, np.ones(strip.shape, bool))
    unlike = _unlike_iris(strip, clear)
    flow = gradient_vector_flow(np.tanh(6 * np.gradient(unlike, axis=0).clip(0)))[0]
    start = np.minimum(_first_guess(unlike, np.pi / 2), _first_guess(unlike, -np.pi / 2))
    contour, columns = start, np.arange(_GRID[1])
    for _ in range(_SNAKE_STEPS):
        pull = _read(flow, contour, columns) * (start < _GRID[0])
        contour = (_relaxation() @ (contour + _PULL * pull)).clip(0, _GRID[0])
        contour[start >= _GRID[0]] = _GRID[0]
    height, width = strip.shape
    limit = np.interp((np.arange(width) + 0.5) * _GRID[1] / width - 0.5, columns, contour, period=_GRID[1])
    return clear & (np.arange(height)[:, None] + 0.5 < (limit + 0.5) * height / _GRID[0])


def gradient_vector_flow(edges: np.ndarray) -> np.ndarray:
    """`[(down, right), rows, angle]`: the gradient of an edge map in [0, 1], diffused to where it is flat."""
    gradient = np.stack([np.gradient(edges, axis=0), (np.roll(edges, -1, 1) - np.roll(edges, 1, 1)) / 2])
    strength = (gradient**2).sum(axis=0)
    above, below = (np.clip(np.arange(len(edges)) + step, 0, len(edges) - 1) for step in (-1, 1))
    flow = gradient.copy()
    for _ in range(_FLOW_STEPS):
        laplacian = flow[:, above] + flow[:, below] + np.roll(flow, 1, 2) + np.roll(flow, -1, 2) - 4 * flow
        flow += _FLOW_SMOOTHNESS * laplacian - strength * (flow - gradient)
    return flow


def _unlike_iris(strip: np.ndarray, clear: np.ndarray) -> np.ndarray:
    """From 0 to 1, how far each place is from the grey level of its ring. It rises outward at a lid."""
    values, known = shrink_strip(strip, _GRID), shrink_mask(clear, _GRID, 0.99)
    values -= np.median(values, axis=1, keepdims=True)
    lighting = local_mean(values[_INNER_ROWS], known[_INNER_ROWS], (3, 10)).mean(axis=0)
    deviation = abs(values - lighting)
    unlike = np.tanh(deviation / (3 * np.median(deviation) + 0.5))
    return local_mean(np.where(known, unlike, _LID_LEVEL - 0.05), np.ones(_GRID, bool), (1, 1.5))


def _first_guess(unlike: np.ndarray, side: float) -> np.ndarray:
    """The row in each column of the straight lid on one side that covers most of what is unlike the iris."""
    rows, columns = _GRID
    heights, tilts = np.reshape(np.meshgrid(np.arange(1.03, 0.3, -0.03), np.arange(-4, 5) * 0.1), (2, -1, 1))
    radii = heights / np.maximum(np.cos(np.arange(columns) * 2 * np.pi / columns - side - tilts), 1e-3)
    arches = ((radii - _USUAL_DILATION) / (1 - _USUAL_DILATION) * rows).clip(0, rows)
    beyond = np.pad((unlike - _LID_LEVEL)[::-1].cumsum(axis=0)[::-1], ((0, 1), (0, 0)))
    return arches[_read(beyond, arches, np.arange(columns)).sum(axis=1).argmax()]


def _read(plane: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return plane[rows.round().astype(int).clip(0, len(plane) - 1), columns]


@cache
def _relaxation() -> np.ndarray:
    """One implicit step under the snake's tension and rigidity."""
    same = np.eye(_GRID[1])
    bend = 2 * same - np.roll(same, 1, 0) - np.roll(same, -1, 0)
    return np.linalg.inv(same + _TENSION * bend + _RIGIDITY * bend @ bend)
