"""The iris's own pattern in a strip, apart from glare and lighting."""

import cv2
import numpy as np

from mrcnn_iris.geometry.rubber_sheet import TEXTURE_SHAPE

SATURATED = 250
_SECTOR = 27
"""In columns of half the texture's size: 76°, twice the width of a large reflection."""
_INSIDE = np.s_[:, _SECTOR:-_SECTOR]
_LEAST_SPREAD = 1.5
_DAZZLING = 60
"""Grey levels above the iris."""


def without_clutter(grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The mask less the glare and the lashes that it let through. Strangers can share both."""
    known = shrink_mask(mask, TEXTURE_SHAPE)
    if not known.any():
        return mask
    values = shrink_strip(grey, TEXTURE_SHAPE)
    level = rough_median(values[known])
    # Glare that the mask leaves out already has a halo too.
    bright = shrink_mask(grey >= SATURATED, TEXTURE_SHAPE, 0) | (~known & (values > level + _DAZZLING))
    clutter = _glare(values, known, bright) | _lashes(values / max(level, 1), known)
    return mask & (cv2.resize(clutter.view(np.uint8), mask.shape[::-1], interpolation=cv2.INTER_NEAREST) == 0)


def _glare(values: np.ndarray, known: np.ndarray, bright: np.ndarray) -> np.ndarray:
    """What is `bright` or stands far out above the iris's pattern, with its halo."""
    excess = _above_lighting(values, known)
    spread = max(1.5 * rough_median(abs(excess[known])), _LEAST_SPREAD)
    glare = bright | (cv2.blur(_wrapped(excess), (7, 5))[_INSIDE] > 3 * spread)
    return _grown(glare | (_grown(glare, 4) & (excess > 2 * spread)), 1)


def _lashes(tones: np.ndarray, known: np.ndarray) -> np.ndarray:
    """What is dark, beside darkness outside the mask. `tones` are shares of the iris's grey level."""
    lid = ~known & (tones < 0.75)
    lid[:3] = False  # The pupil's rim.
    return _grown(lid, 4) & (cv2.blur(_wrapped(tones), (5, 3))[_INSIDE] < 0.6)


def rough_median(values: np.ndarray) -> float:
    """The median of every third value, at a fraction of the cost of `np.median`; 0 for none."""
    ordered = np.sort(values[::3])
    return float(ordered[len(ordered) // 2]) if len(ordered) else 0.0


def shrink_mask(mask: np.ndarray, shape: tuple[int, int], share: float = 0.5) -> np.ndarray:
    """The cells of a coarser grid that are usable for more than `share` of their area."""
    return shrink_strip(mask, shape) > share


def shrink_strip(strip: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """A strip averaged into a coarser grid, as float32."""
    return cv2.resize(strip.astype(np.float32), shape[::-1], interpolation=cv2.INTER_AREA)


def local_mean(values: np.ndarray, mask: np.ndarray, sigma: tuple[float, float]) -> np.ndarray:
    """The Gaussian mean of the usable values near each cell; `sigma` is (rows, columns). The angle wraps."""
    both = np.stack([values * mask, mask], dtype=np.float32)
    # Through the Fourier transform, whose cost does not grow with `sigma`.
    gains = np.exp(-2 * (np.pi * sigma[1] * np.fft.rfftfreq(mask.shape[1])) ** 2).astype(np.float32)
    blurred = np.fft.irfft(np.fft.rfft(both) * gains, mask.shape[1])
    sums, weights = (cv2.GaussianBlur(plane, (1, 0), 1, sigmaY=sigma[0]) for plane in blurred)
    return sums / np.maximum(weights, 1e-4)


def texture(grey: np.ndarray, mask: np.ndarray, lighting: float) -> tuple[np.ndarray, np.ndarray]:
    """Grey levels less the lighting, float32 `[32, 256]` and zero where unusable, and their mask.

    What changes more slowly along the angle than over `lighting` columns is taken for lighting.
    Rings and the two boundaries, which every eye has, go with the lighting.
    """
    values, usable = shrink_strip(grey, TEXTURE_SHAPE), shrink_mask(mask, TEXTURE_SHAPE, 0.99)
    return (values - local_mean(values, usable, (0.3, lighting))) * usable, usable


def _wrapped(plane: np.ndarray) -> np.ndarray:
    """Continued round the angle on both sides, for a filter. `_INSIDE` cuts that off again."""
    return cv2.copyMakeBorder(plane, 0, 0, _SECTOR, _SECTOR, cv2.BORDER_WRAP)


def _grown(region: np.ndarray, rows: int) -> np.ndarray:
    kernel = np.ones((2 * rows + 1, 4 * rows + 1), np.uint8)
    return cv2.dilate(_wrapped(region.view(np.uint8)), kernel)[_INSIDE] > 0


def _above_lighting(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Grey levels above the median of their ring, and of a wide sector; zero where they are not known."""
    ordered = np.sort(np.where(known, values, np.inf), axis=1)
    rings = np.nan_to_num(ordered[np.arange(len(ordered)), known.sum(axis=1) // 2], posinf=0)
    excess = (values - rings[:, None]) * known
    coarse = (excess[::2, ::2] + 128.5).clip(0, 255).astype(np.uint8)
    sectors = cv2.medianBlur(_wrapped(coarse), _SECTOR)[_INSIDE]
    return (excess + 128 - cv2.resize(sectors, TEXTURE_SHAPE[::-1])) * known
