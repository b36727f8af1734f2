"""How good an iris is, and whether it is good enough to compare."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mrcnn_iris.segmentation.texture import SATURATED, TEXTURE_SHAPE, local_mean, texture

if TYPE_CHECKING:
    from mrcnn_iris.segmentation.iris import Iris

MIN_RADIUS = 25.0
MIN_USABLE_AREA = 0.3
MAX_DILATION = 0.8
MAX_SATURATION = 0.4
MIN_CONTRAST = 0.3
MIN_COHERENCE = 0.12
MIN_SHARPNESS = 0.33

_LIGHTING = 10
_FINE, _MIDDLE, _COARSE = 4, 6, 12
"""Columns of the texture, for detail of about 32, 21 and 11 cycles a turn."""
_LEAK, _CHANCE = 0.25, 0.02
"""The share of the noise that passes for pattern, between near rows and between far ones."""
_DETAIL_REACH = 1.2
"""Pixels over which even the finest pattern carries on."""
_NOISE_REACH = 2.2
"""Pixels beyond which a sensor's noise no longer correlates."""


@dataclass(frozen=True)
class Quality:
    usable_area: float
    """The share of the strip that is iris and free of glare and lashes."""
    sharpness: float
    """The amplitude of the pattern's fine detail over that of its coarse detail, up to 1."""
    contrast: float
    """The pattern's amplitude in grey levels, noise left out."""
    coherence: float
    """The share of the iris's variation that carries on along the radius. Noise does not."""
    saturation: float
    """The share of the iris that is burnt out."""
    radius: float
    """Of the iris, in pixels."""
    dilation: float
    """Pupil radius over iris radius."""

    @property
    def problem(self) -> str | None:
        """Why this iris cannot be compared, if so."""
        if self.radius < MIN_RADIUS:
            return f"the iris is too small ({self.radius:.0f} px radius, at least {MIN_RADIUS:.0f} needed)"
        if self.saturation > MAX_SATURATION:
            return f"the iris is over-exposed ({self.saturation:.0%} of it is burnt out)"
        if self.usable_area < MIN_USABLE_AREA:
            return f"the iris is mostly hidden ({self.usable_area:.0%} usable, {MIN_USABLE_AREA:.0%} needed)"
        if self.dilation > MAX_DILATION:
            return f"the pupil is too wide ({self.dilation:.0%} of the iris)"
        if self.contrast < MIN_CONTRAST or self.coherence < MIN_COHERENCE:
            return "the iris is blank: too dark, too blurred or too noisy to show a pattern"
        if self.sharpness < MIN_SHARPNESS:
            return "the iris is too blurred"
        return None


def measure_quality(iris: "Iris") -> Quality:
    """The quality measures of a segmented iris."""
    grey, usable = iris.pattern
    values, valid = texture(grey, usable, _LIGHTING)
    rows_per_pixel = TEXTURE_SHAPE[0] / max(iris.iris.r - iris.pupil.r, 1)
    near, far = (min(math.ceil(reach * rows_per_pixel), 5) for reach in (_DETAIL_REACH, _NOISE_REACH))
    fine = _pattern_energy(values, valid, _FINE, near, far)[0]
    coarse = _energy(values, valid, _COARSE, near)[0]
    # The finest texture of a sharp iris is as short-lived as noise, so it is smoothed away first.
    middle, middle_total = _pattern_energy(local_mean(values, valid, (0.1, 2.5)), valid, _MIDDLE, near, far)
    return Quality(
        usable_area=float(usable.mean()),
        sharpness=(fine / max(coarse, fine, 1e-9)) ** 0.5,
        contrast=middle**0.5,
        coherence=min(middle / max(middle_total, 1e-9), 1),
        saturation=float((grey >= SATURATED).mean()),
        radius=iris.iris.r,
        dilation=iris.pupil.r / iris.iris.r,
    )


def _pattern_energy(
    values: np.ndarray, valid: np.ndarray, step: int, near: int, far: int
) -> tuple[float, float]:
    """`_energy` from near rows or from far ones, whichever shows more pattern than noise could explain."""
    (close, total), (distant, _) = (_energy(values, valid, step, gap) for gap in (near, far))
    return max(close - _LEAK * (total - close), distant - _CHANCE * total, 0), total


def _energy(values: np.ndarray, valid: np.ndarray, step: int, gap: int) -> tuple[float, float]:
    """The energy of second differences along the angle: of the pattern alone, and with the noise.

    Rows that lie `gap` apart share the pattern and not the noise, so their product measures the first.
    """
    known = valid & np.roll(valid, step, 1) & np.roll(valid, -step, 1)
    pairs = np.count_nonzero(known[gap:] & known[:-gap])
    if not pairs:
        return 0.0, 0.0
    bends = (2 * values - np.roll(values, step, 1) - np.roll(values, -step, 1)) * known * 6**-0.5
    limit = 2.5 * np.median(abs(bends[known][::3]))  # A lash or a reflection is no pattern.
    bends = bends.clip(-limit, limit)
    return max(float((bends[gap:] * bends[:-gap]).sum()), 0) / int(pairs), float((bends[known] ** 2).mean())
