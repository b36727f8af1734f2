"""How good an iris is, and whether it is good enough to compare."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mrcnn_iris.images import to_grey
from mrcnn_iris.segmentation.texture import SATURATED, TEXTURE_SHAPE, texture, without_glare

if TYPE_CHECKING:
    from mrcnn_iris.segmentation.iris import Iris

MIN_RADIUS = 25.0
MIN_USABLE_AREA = 0.3
MAX_DILATION = 0.8
MAX_SATURATION = 0.4
MIN_CONTRAST = 0.4
MIN_COHERENCE = 0.15
MIN_SHARPNESS = 0.25

_PATTERN = slice(6, 49)
"""Cycles per turn that carry an iris's pattern."""
_DETAIL = slice(18, 49)
_NOISE_REACH = 2.5
"""Pixels beyond which a sensor's noise no longer correlates."""


@dataclass(frozen=True)
class Quality:
    usable_area: float
    """The share of the strip that is iris and free of glare."""
    sharpness: float
    """The share of the pattern's amplitude that is fine detail, from 0 to 1."""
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
    grey, mask = to_grey(iris.strip), iris.strip_mask
    usable = without_glare(grey, mask)
    values, valid = texture(grey, usable)
    # Rows this far apart share the pattern and not the noise, so their product measures the pattern alone.
    row_height = max(iris.iris.r - iris.pupil.r, 1) / TEXTURE_SHAPE[0]
    gap = int(np.clip(round(_NOISE_REACH / row_height), 2, 6))
    spectra = np.fft.rfft(values) * np.sqrt(2 / TEXTURE_SHAPE[1])
    shared = (spectra[gap:] * spectra[:-gap].conj()).real.sum(0) / max((valid[gap:] & valid[:-gap]).sum(), 1)
    total = (abs(spectra) ** 2).sum(0) / max(valid.sum(), 1)
    pattern, detail = (max(float(shared[band].sum()), 0) for band in (_PATTERN, _DETAIL))
    return Quality(
        usable_area=float(usable.mean()),
        sharpness=min(detail / (pattern + 1e-9), 1) ** 0.5,
        contrast=pattern**0.5,
        coherence=min(pattern / (float(total[_PATTERN].sum()) + 1e-9), 1),
        saturation=float((grey >= SATURATED).mean()),
        radius=iris.iris.r,
        dilation=iris.pupil.r / iris.iris.r,
    )
