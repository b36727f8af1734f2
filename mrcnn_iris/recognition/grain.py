"""The fine variation of a picture, which tells when one camera left the same noise on two of them.

Such noise is fixed to the sensor's pixels and not to the eye. It is therefore folded by pixel position
into a small tile of bits, from which no picture can be made.
"""

import math

import numpy as np

from mrcnn_iris.geometry.circles import IRIS, PUPIL
from mrcnn_iris.geometry.rubber_sheet import STRIP_SHAPE, Sheet
from mrcnn_iris.segmentation.texture import local_mean

_SHEET = Sheet(STRIP_SHAPE[0], STRIP_SHAPE[1] // 2)
"""Every second column of the strip."""
_TILE = (31, 33)
"""Sides that share no factor with JPEG's blocks."""
_REACH = 4
"""Pixels. What is finer than this is grain."""
_SWAY = 0.6
"""How much closer two codes come for each unit of correlation between their grains, at most."""
_BEYOND_NOISE = 0.15
"""Noise that brought codes this close would have failed the quality gate."""
GRAIN_BYTES = math.ceil(math.prod(_TILE) / 8)


def measure_grain(strip: np.ndarray, mask: np.ndarray, circles: np.ndarray) -> bytes:
    """One bit for each cell of the tile."""
    strip, mask = strip[:, ::2], mask[:, ::2]
    columns_per_pixel = _SHEET.columns / (math.pi * float(circles[IRIS][2] + circles[PUPIL][2]))
    # Along the angle only, which leaves out the rings that all eyes have.
    fine = (strip - local_mean(strip, mask, (0.1, max(_REACH * columns_per_pixel, 1))))[mask]
    x, y = (axis[mask].round().astype(np.int32) for axis in _SHEET.points(circles))
    tile = np.bincount(y % _TILE[0] * _TILE[1] + x % _TILE[1], np.tanh(fine / 4), math.prod(_TILE))
    return np.packbits(tile > np.median(tile)).tobytes()


def shared_grain(a: bytes, b: bytes) -> float:
    """The correlation of two grains: near 0 for independent noise, and 1 for one picture."""
    differing = (int.from_bytes(a) ^ int.from_bytes(b)).bit_count()
    return math.cos(math.pi * differing / math.prod(_TILE))


def explains_match(a: bytes, b: bytes, distance: float, threshold: float) -> bool:
    """Whether two pictures might miss the threshold but for the noise that they share."""
    return distance > max(threshold - _SWAY * shared_grain(a, b), _BEYOND_NOISE)
