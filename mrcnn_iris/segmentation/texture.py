"""The iris's own pattern in a strip, apart from glare and lighting."""

import cv2
import numpy as np

TEXTURE_SHAPE = (32, 256)
SATURATED = 250
_LIGHTING_SIGMA = 10
"""Columns of the texture. What changes more slowly than this along the angle is taken for lighting."""
_SECTOR = 27
"""In columns of half the texture's size: 76°, twice the width of a large reflection."""
_LEAST_SPREAD = 1.5


def without_glare(grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The mask less what is saturated or stands far out above the iris's pattern, and the halo of both."""
    known = shrink_mask(mask, TEXTURE_SHAPE)
    if not known.any():
        return mask
    excess = _above_lighting(shrink_strip(grey, TEXTURE_SHAPE), known)
    spread = max(1.5 * float(np.median(abs(excess[known][::3]))), _LEAST_SPREAD)
    glare = shrink_mask(grey >= SATURATED, TEXTURE_SHAPE, 0) | (cv2.blur(excess, (7, 5)) > 3 * spread)
    glare = _grown(glare | (_grown(glare, 4) & (excess > 2 * spread)), 1)
    return mask & (cv2.resize(glare.view(np.uint8), mask.shape[::-1], interpolation=cv2.INTER_NEAREST) == 0)


def shrink_mask(mask: np.ndarray, shape: tuple[int, int], share: float = 0.5) -> np.ndarray:
    """The cells of a coarser grid that are usable for more than `share` of their area."""
    return shrink_strip(mask, shape) > share


def shrink_strip(strip: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """A strip averaged into a coarser grid, as float32."""
    return cv2.resize(strip.astype(np.float32), shape[::-1], interpolation=cv2.INTER_AREA)


def local_mean(values: np.ndarray, mask: np.ndarray, sigma: tuple[float, float]) -> np.ndarray:
    """The Gaussian mean of the usable values near each cell; `sigma` is (rows, columns). The angle wraps."""
    reach = int(3 * sigma[1]) + 1
    both = np.stack([values * mask, mask], axis=-1, dtype=np.float32)
    both = cv2.copyMakeBorder(both, 0, 0, reach, reach, cv2.BORDER_WRAP)
    both = cv2.GaussianBlur(both, (0, 0), sigma[1], sigmaY=sigma[0])[:, reach:-reach]
    return both[..., 0] / np.maximum(both[..., 1], 1e-6)


def texture(grey: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Grey levels less the lighting, float32 `[32, 256]` and zero where unusable, and their mask.

    Rings and the two boundaries, which every eye has, go with the lighting.
    """
    values, usable = shrink_strip(grey, TEXTURE_SHAPE), shrink_mask(mask, TEXTURE_SHAPE, 0.99)
    return (values - local_mean(values, usable, (0.3, _LIGHTING_SIGMA))) * usable, usable


def _grown(region: np.ndarray, rows: int) -> np.ndarray:
    return cv2.dilate(region.view(np.uint8), np.ones((2 * rows + 1, 4 * rows + 1), np.uint8)) > 0


def _above_lighting(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Grey levels above the median of their ring, and of a wide sector; zero where they are not known."""
    ordered = np.sort(np.where(known, values, np.inf), axis=1)
    rings = np.nan_to_num(ordered[np.arange(len(ordered)), known.sum(axis=1) // 2], posinf=0)
    excess = (values - rings[:, None]) * known
    coarse = (excess[::2, ::2] + 128.5).clip(0, 255).astype(np.uint8)
    sectors = cv2.medianBlur(cv2.copyMakeBorder(coarse, 0, 0, _SECTOR, _SECTOR, cv2.BORDER_WRAP), _SECTOR)
    return (excess + 128 - cv2.resize(sectors[:, _SECTOR:-_SECTOR], TEXTURE_SHAPE[::-1])) * known
