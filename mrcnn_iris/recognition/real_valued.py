"""Distances between real-valued feature maps `[N, rows, angle, C]`, for every pair and every shift.

A function that takes `xp` serves NumPy arrays and, given `keras.ops`, the training graph.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mrcnn_iris.geometry.circles import Array


def shifted_products(a: Array, b: Array, shifts: Sequence[int], xp: Any = np) -> Array:
    """`[A, B, shift]`: the sum of `np.roll(a, shift, axis=2) * b`, through the Fourier transform."""
    columns = a.shape[2]
    cycles = np.arange(columns // 2 + 1)
    forward, back = (2 * np.pi / columns * np.outer(cycles, at) for at in (np.arange(columns), shifts))
    weights = np.where((cycles == 0) | (2 * cycles == columns), 1, 2)[:, None] / columns

    def spectrum(maps: Array) -> tuple[Array, Array]:
        lines = xp.reshape(xp.transpose(maps, (2, 0, 1, 3)), (columns, -1))
        shape = (len(cycles), maps.shape[0], -1)
        even, odd = (xp.matmul(wave(forward).astype("float32"), lines) for wave in (np.cos, np.sin))
        return xp.reshape(even, shape), xp.reshape(odd, shape)

    a_even, a_odd = spectrum(a)
    b_even, b_odd = (a_even, a_odd) if b is a else spectrum(b)
    # The real parts of the cross spectra, then the imaginary parts.
    left = xp.concatenate([xp.concatenate([a_even, a_odd], 2), xp.concatenate([-a_odd, a_even], 2)], 0)
    right = xp.transpose(xp.concatenate([b_even, b_odd], 2), (0, 2, 1))
    cross = xp.matmul(left, xp.concatenate([right, right], 0))
    waves = np.concatenate([weights * np.cos(back), weights * np.sin(back)]).astype("float32")
    return xp.matmul(xp.transpose(cross, (1, 2, 0)), waves)


def feature_distances(
    a: Array, mask_a: Array, b: Array, mask_b: Array, shifts: Sequence[int] = (0,), xp: Any = np
) -> Array:
    """The paper's equations 5 and 6, `[A, B, shift]`: the mean squared difference where both masks hold.

    It is infinite where they share no pixel. The masks are 0 or 1, shaped like the maps.
    """
    mask_a, mask_b = mask_a * xp.ones_like(a), mask_b * xp.ones_like(b)
    a, b = a * mask_a, b * mask_b
    squares = shifted_products(
        xp.concatenate([a * a, mask_a, -2 * a], 3), xp.concatenate([mask_b, b * b, b], 3), shifts, xp
    )
    shared = xp.round(shifted_products(mask_a, mask_b, shifts, xp))
    return xp.where(shared > 0, xp.maximum(squares, 0.0) / xp.maximum(shared, 1.0), np.inf)
