"""How good an iris is, and whether it is good enough to compare."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mrcnn_iris.geometry.rubber_sheet import TEXTURE_SHAPE
from mrcnn_iris.segmentation.texture import SATURATED, local_mean, rough_median, texture

if TYPE_CHECKING:
    from mrcnn_iris.segmentation.iris import Iris

MIN_RADIUS = 25.0
MIN_USABLE_AREA = 0.3
MAX_DILATION = 0.8
MAX_SATURATION = 0.4
MIN_CONTRAST = 0.3
MIN_COHERENCE = 0.08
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


def measure_quality(iris: Iris) -> Quality:
    """The quality measures of a segmented iris."""
    grey, usable = iris.pattern
    values, valid = texture(grey, usable, _LIGHTING)
    rows_per_pixel = TEXTURE_SHAPE[0] / max(iris.iris.r - iris.pupil.r, 1)
    near, far = (min(math.ceil(reach * rows_per_pixel), 5) for reach in (_DETAIL_REACH, _NOISE_REACH))
    fine = _pattern_energy(_Bends(values, valid, _FINE), near, far)
    coarse = _Bends(values, valid, _COARSE).energy(near)
    # The finest texture of a sharp iris is as short-lived as noise, so it is smoothed away first.
    smooth = _Bends(local_mean(values, valid, (0.1, 2.5)), valid, _MIDDLE)
    middle = _pattern_energy(smooth, near, far)
    return Quality(
        usable_area=float(usable.mean()),
        sharpness=(fine / max(coarse, fine, 1e-9)) ** 0.5,
        contrast=middle**0.5,
        coherence=min(middle / max(smooth.energy(0), 1e-9), 1),
        saturation=float((grey >= SATURATED).mean()),
        radius=iris.iris.r,
        dilation=iris.pupil.r / iris.iris.r,
    )


class _Bends:
    """Second differences along the angle, over `step` columns."""

    def __init__(self, values: np.ndarray, valid: np.ndarray, step: int) -> None:
        self._known = valid & np.roll(valid, step, 1) & np.roll(valid, -step, 1)
        bends = (2 * values - np.roll(values, step, 1) - np.roll(values, -step, 1)) * self._known * 6**-0.5
        limit = 2.5 * rough_median(abs(bends[self._known]))  # A lash or a reflection is no pattern.
        self._bends = bends.clip(-limit, limit)

    def energy(self, gap: int) -> float:
        """The mean product of rows `gap` apart. They share the pattern and, unless it is 0, not the noise."""
        rest = len(self._bends) - gap
        pairs = np.count_nonzero(self._known[gap:] & self._known[:rest])
        return max(float((self._bends[gap:] * self._bends[:rest]).sum()), 0) / max(int(pairs), 1)


def _pattern_energy(bends: _Bends, near: int, far: int) -> float:
    """The energy of near rows or of far ones, whichever shows more pattern than noise could explain."""
    total, close, distant = (bends.energy(gap) for gap in (0, near, far))
    return max(close - _LEAK * (total - close), distant - _CHANCE * total, 0)
