"""The rule-based estimator."""

import cv2
import numpy as np


def rule_mask(strip: np.ndarray) -> np.ndarray:
    """Usable where the 5×5 mean is within two deviations of the average of such means.

    The paper first scales the strip to unit energy, which does not change the result.
    """
    means = box_mean(strip, 5)
    return abs(means - means.mean()) <= 2 * means.std()


def box_mean(strip: np.ndarray, size: int) -> np.ndarray:
    """The mean of a square around each pixel, as float32. The angle wraps."""
    wrapped = cv2.copyMakeBorder(strip.astype(np.float32), 0, 0, size, size, cv2.BORDER_WRAP)
    return cv2.blur(wrapped, (size, size))[:, size:-size]
