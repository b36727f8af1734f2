"""Glare, spectacle frames, lashes and hair, painted over an iris.

Real masks count these as iris, so the mask head learns them from here. Every painter takes a uint8 RGB
image, a double circle and a generator. It returns a new image, and bool `[H, W]` of what is now hidden.
"""

import cv2
import numpy as np

from mrcnn_iris.data.photometry import is_grey
from mrcnn_iris.data.strokes import SHIFT, arcs, blur, dense, fixed, paint, strands
from mrcnn_iris.geometry.circles import IRIS, PUPIL

Painted = tuple[np.ndarray, np.ndarray]

_TURN = np.linspace(0, 2 * np.pi, 20, endpoint=False)
_DISC = np.stack([np.cos(_TURN), np.sin(_TURN)], axis=-1)
_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


def paint_clutter(image: np.ndarray, circles: np.ndarray, rng: np.random.Generator) -> Painted:
    """Paints one or two kinds of clutter, glare and lashes most often."""
    painters = (paint_lashes, paint_glare, paint_frame, paint_hair)  # From back to front.
    chosen = rng.choice(4, 1 + (rng.random() < 0.3), replace=False, p=(0.55, 0.28, 0.12, 0.05))
    covered = np.zeros(image.shape[:2], bool)
    for index in sorted(chosen):
        image, hidden = painters[index](image, circles, rng)
        covered |= hidden
    return image, covered


def paint_glare(image: np.ndarray, circles: np.ndarray, rng: np.random.Generator) -> Painted:
    """Bright blobs, a window's panes or the dots of LEDs."""
    radius = float(circles[4])
    layer = np.zeros(image.shape[:2], np.uint8)
    outlines = (_blobs, _panes, _dots)[np.searchsorted((0.68, 0.84), rng.random())](circles, rng)
    for outline in outlines:
        cv2.fillConvexPoly(layer, fixed(outline), 255, cv2.LINE_AA, SHIFT)
    coverage = blur(layer * np.float32(1 / 255), max(0.4, radius * rng.uniform(0.005, 0.035)))
    # Glare outshines the scene, but a dimmed picture does not reach white.
    level = 255 if rng.random() < 0.5 else rng.uniform(min(1.5 * image[::8, ::8].mean() + 40, 240), 255)
    colour = level * _tint(image, rng, 0.12)
    return paint(image, coverage * np.float32(rng.uniform(0.8, 1)), colour), coverage > 0.35


def paint_frame(image: np.ndarray, circles: np.ndarray, rng: np.random.Generator) -> Painted:
    """The rim of a pair of spectacles, crossing the iris or passing near it."""
    radius = float(circles[4])
    side = rng.choice((-np.pi / 2, np.pi / 2, 0, np.pi), p=(0.45, 0.35, 0.1, 0.1)) + rng.normal(0, 0.3)
    outward = np.array([np.cos(side), np.sin(side)])
    along = np.linspace(-6, 6, 33)[:, None]
    distance = rng.uniform(0.45, 1.5) - rng.uniform(0.02, 0.12) * along**2
    curve = circles[:2] + radius * (distance * outward + along * outward[::-1] * (1, -1))
    return paint_rim(image, curve, radius * rng.uniform(0.08, 0.4), rng)


def paint_rim(image: np.ndarray, curve: np.ndarray, width: float, rng: np.random.Generator) -> Painted:
    """A dark or light bar with a sheen, along `curve` `[N, (x, y)]`."""
    coverage = blur(
        strands(image.shape, curve[None], max(width, 1.5), taper=False), width * rng.uniform(0.03, 0.2)
    )
    level = rng.uniform(5, 60) if rng.random() < 0.7 else rng.uniform(130, 240)
    image = paint(image, coverage, level * _tint(image, rng, 0.5))
    sheen = blur(strands(image.shape, curve[None] - 0.15 * width, 0.2 * width, taper=False), 0.1 * width)
    return paint(image, sheen * np.float32(rng.uniform(0, 0.5)), (255, 255, 255)), coverage > 0.4


def paint_lashes(image: np.ndarray, circles: np.ndarray, rng: np.random.Generator) -> Painted:
    """Clumps of lashes that hang into the iris from above."""
    radius = float(circles[4])
    clumps = rng.uniform(-1.3, 1.3, rng.integers(6, 18))
    count = rng.integers(30, 90)
    member = rng.integers(len(clumps), size=count)
    x = clumps[member] + rng.normal(0, 0.06, count)
    y = rng.uniform(-1.15, -0.8) + rng.uniform(0.08, 0.25) * x**2 + rng.normal(0, 0.04, count)
    lean = rng.normal(0, 0.3) - 0.35 * x + rng.normal(0, 0.18, len(clumps))[member]
    lengths = radius * rng.uniform(0.4, 0.85) * rng.uniform(0.5, 1.1, count)
    starts = circles[:2] + radius * np.stack([x, y], axis=-1)
    curves = arcs(starts, np.pi / 2 + 0.5 * lean, lengths, lean + rng.normal(0, 0.25, count))
    coverage = blur(
        strands(image.shape, curves, radius * rng.uniform(0.02, 0.04)), radius * rng.uniform(0, 0.015)
    )
    return paint(image, coverage, rng.uniform(3, 40) * _tint(image, rng, 0.3)), dense(coverage, radius)


def paint_hair(image: np.ndarray, circles: np.ndarray, rng: np.random.Generator) -> Painted:
    """A lock of hair that falls across the eye."""
    radius = float(circles[4])
    count = rng.integers(2, 22)
    heading = np.pi / 2 + rng.normal(0, 0.5)
    through = circles[:2] + radius * (
        rng.uniform(-1, 1, 2) + rng.normal(0, rng.uniform(0.04, 0.3), (count, 2))
    )
    starts = through - 3 * radius * np.array([np.cos(heading), np.sin(heading)])
    bends = rng.normal(0, 0.4) + rng.normal(0, 0.1, count)
    curves = arcs(starts, heading - bends / 4, radius * rng.uniform(4, 7, count), bends)
    width = radius * rng.uniform(0.012, 0.035)
    coverage = blur(strands(image.shape, curves, width, taper=False), radius * rng.uniform(0, 0.025))
    level = rng.uniform(5, 60) if rng.random() < 0.7 else rng.uniform(120, 220)
    colour = level * (np.ones(3) if is_grey(image) else np.array([1, 0.82, 0.6]))
    return paint(image, coverage, colour), dense(coverage, radius)


def _tint(image: np.ndarray, rng: np.random.Generator, strength: float) -> np.ndarray:
    """Channel gains that leave a grey picture grey."""
    return 1 - rng.uniform(0, strength, 3) * (not is_grey(image))


def _spot(circles: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A point on the pupil's edge, or anywhere in the iris."""
    on_edge = rng.random() < 0.35
    circle = circles[PUPIL if on_edge else IRIS]
    reach = rng.uniform(0.75, 1.15) if on_edge else np.sqrt(rng.random())
    return circle[:2] + circle[2] * reach * _turned(np.array([1, 0]), rng.uniform(0, 2 * np.pi))


def _turned(points: np.ndarray, angle: float) -> np.ndarray:
    return points @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def _blobs(circles: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    lengths = circles[4] * rng.uniform(0.04, rng.uniform(0.15, 0.45), rng.integers(1, 5))
    return [
        _spot(circles, rng) + _turned(_DISC * (length, length * rng.uniform(0.3, 1)), rng.uniform(0, np.pi))
        for length in lengths
    ]


def _panes(circles: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    centre, half, angle = _spot(circles, rng), circles[4] * rng.uniform(0.04, 0.13, 2), rng.normal(0, 0.25)
    shear = np.array([[1, rng.normal(0, 0.2)], [0, 1]])
    places = np.array(list(np.ndindex(*rng.integers(1, 3, 2)))) - 0.5
    return [centre + _turned((_SQUARE + 2.6 * place) * half @ shear, angle) for place in places]


def _dots(circles: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    count = rng.choice((1, 2, 2, 4, 6, 8))
    centre = (_spot(circles, rng) + circles[2:4]) / 2
    spread, size = circles[4] * rng.uniform((0.1, 0.025), (0.4, 0.07))
    angles = rng.normal(0, 0.3) + np.arange(count) * 2 * np.pi / count
    return [centre + _turned(np.array([spread, 0]), angle) + size * _DISC for angle in angles]
