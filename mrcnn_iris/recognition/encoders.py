"""Encoders turn a grey strip and its mask into a template."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from mrcnn_iris.errors import WeightsError
from mrcnn_iris.geometry.rubber_sheet import STRIP_SHAPE
from mrcnn_iris.recognition.featnet_input import INPUTS
from mrcnn_iris.recognition.template import Template
from mrcnn_iris.recognition.thresholds import Calibration, Tail
from mrcnn_iris.segmentation.runtime import open_session
from mrcnn_iris.segmentation.texture import local_mean, shrink_mask, shrink_strip

_FRAGILE = 0.3
"""A feature within this many deviations of the mean gives no usable bit."""
_FLAT = 1e-3
"""A response below this is rounding error, which has no sign worth a bit."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Encoder(ABC):
    name: ClassVar[str]
    calibration: Calibration | None = None

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Equal for two encoders exactly when their templates can be compared."""

    @abstractmethod
    def encode(self, strip: np.ndarray, mask: np.ndarray) -> Template:
        """The template of a uint8 `[64, 512]` strip, and a bool mask that is true for usable iris."""

    def tail(self, refined: bool = False) -> Tail:
        """How close strangers come to a template of one image, or to a refined one."""
        if self.calibration is None:
            raise WeightsError("this encoder has no thresholds yet; run `iris-rcnn calibrate` on it")
        return self.calibration.refined if refined else self.calibration.single

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """Of its codes."""
        return self.encode(np.zeros(STRIP_SHAPE, np.uint8), np.ones(STRIP_SHAPE, bool)).code.shape


class LogGabor(Encoder):
    """Masek's code: the phase quadrant of one 1-D log-Gabor filter along each row, 20×240×2 bits."""

    name = "log-gabor"
    GRID = (20, 240)
    WAVELENGTH = 18
    BANDWIDTH = 0.5

    @property
    def fingerprint(self) -> str:
        return self.name

    def encode(self, strip: np.ndarray, mask: np.ndarray) -> Template:
        values, usable = shrink_strip(strip, self.GRID), shrink_mask(mask, self.GRID)
        values -= values[usable].mean() if usable.any() else 0
        # Masek fills in one mean for the whole strip, which draws the mask's outline into the code.
        values = np.where(usable, values, local_mean(values, usable, (0.1, self.WAVELENGTH / 2)))
        frequencies = np.fft.rfftfreq(self.GRID[1])[1:]
        gains = np.exp(-(np.log(frequencies * self.WAVELENGTH) ** 2) / (2 * np.log(self.BANDWIDTH) ** 2))
        response = np.fft.ifft(np.fft.rfft(values) * np.r_[0, gains], self.GRID[1])
        usable &= abs(response) > _FLAT
        code = np.stack([response.real > 0, response.imag > 0], axis=-1)
        return Template(code, np.stack([usable, usable], axis=-1), self.fingerprint)


@dataclass(frozen=True, eq=False, kw_only=True)
class FeatNet(Encoder):
    """A trained FeatNet, run by ONNX Runtime."""

    name = "featnet"
    architecture: str
    graph: bytes = field(repr=False)
    parameters: np.ndarray | None = field(default=None, repr=False)
    """The network's weights in one vector, to train on from."""

    @cached_property
    def fingerprint(self) -> str:
        return f"{self.name}-{hashlib.sha256(self.graph).hexdigest()[:12]}"

    def features(self, strip: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The real-valued maps `[rows, angle, C]`, and bool `[rows, angle, 1]` of where they are valid."""
        inputs = INPUTS[self.architecture](strip, mask)
        features, valid = self._session.run(None, {"strips": inputs[None]})
        return features[0], valid[0] > 0

    def encode(self, strip: np.ndarray, mask: np.ndarray) -> Template:
        features, valid = self.features(strip, mask)
        if valid.any():
            usable = features[valid[..., 0]]
            features = (features - usable.mean(axis=0)) / (usable.std(axis=0) + _FLAT)
        return Template(features > 0, valid & (abs(features) > _FRAGILE), self.fingerprint)

    @cached_property
    def _session(self) -> Any:
        return open_session(self.graph)
