"""Masek's 1-D log-Gabor filter."""

import numpy as np

from mrcnn_iris.segmentation.texture import local_mean, shrink_strip

Code = tuple[np.ndarray, np.ndarray]
"""Bits, and which of them are usable; both bool `[rows, angle, C]`."""

FLAT = 1e-3
"""A response below this is rounding error, which has no sign worth a bit."""
_BANDWIDTH = 0.5


def phase_code(strip: np.ndarray, mask: np.ndarray, grid: tuple[int, int], wavelength: float) -> Code:
    """Two bits for each cell of `grid`: the quadrant of the response along its row."""
    shares = shrink_strip(mask, grid)
    values, usable = shrink_strip(strip * mask, grid) / np.maximum(shares, 1e-6), shares > 0.5
    values -= values[usable].mean() if usable.any() else 0
    # Masek fills in one mean for the whole strip, which draws the mask's outline into the code.
    values = np.where(usable, values, local_mean(values, usable, (0.1, wavelength / 2)))
    frequencies = np.fft.rfftfreq(grid[1])[1:]
    gains = np.exp(-(np.log(frequencies * wavelength) ** 2) / (2 * np.log(_BANDWIDTH) ** 2))
    response = np.fft.ifft(np.fft.rfft(values) * np.r_[0, gains], grid[1])
    usable &= abs(response) > FLAT
    return np.dstack([response.real > 0, response.imag > 0]), np.dstack([usable, usable])
