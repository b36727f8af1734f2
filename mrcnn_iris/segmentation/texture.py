"""The iris's own pattern in a strip, apart from glare and lighting."""

import cv2
import numpy as np

TEXTURE_SHAPE = (32, 256)
SATURATED = 250
_LIGHTING_SIGMA = 10
"""Columns of the texture. What changes more slowly than this along the angle is taken for lighting."""


def without_glare(grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The mask less what is saturated or far brighter than the iris, and less the halo around that."""
    if not mask.any():
        return mask
    low, middle, high = np.percentile(grey[mask][::7], (16, 50, 84))
    glare = grey >= min(SATURATED, middle + max(50, 5 * min(high - middle, middle - low)))
    glare &= mask | (grey >= SATURATED)
    return mask & (cv2.dilate(glare.view(np.uint8), np.ones((7, 13), np.uint8)) == 0)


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
