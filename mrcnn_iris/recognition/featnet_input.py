"""What each FeatNet architecture reads: float32 `[rows, angle, (intensity, mask)]`."""

import numpy as np

from mrcnn_iris.segmentation.texture import local_mean, texture

_LIGHTING = 30
"""Columns. Wide, because blur and noise leave little but the coarsest pattern."""


def compact_input(grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The texture at an even contrast. What is masked is zero, so that it cannot reach any bit."""
    values, usable = texture(grey, mask, _LIGHTING)
    values = values.round(2)  # A flat strip stays flat.
    energy = values * values
    spread = np.sqrt((energy.sum() / max(usable.sum(), 1) + local_mean(energy, usable, (2.5, 8))) / 2 + 0.1)
    return np.stack([(values / spread).clip(-4, 4), usable], axis=-1, dtype=np.float32)


def paper_input(grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The strip in [0, 1], stretched so that 5 % of its pixels saturate at each end."""
    low, high = np.percentile(grey, (5, 95))
    return np.stack([((grey - low) / max(high - low, 1)).clip(0, 1), mask], axis=-1, dtype=np.float32)


INPUTS = {"compact": compact_input, "paper": paper_input}
