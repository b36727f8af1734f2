"""Encoders turn a grey strip and its mask into a template."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import numpy as np

from mrcnn_iris.errors import WeightsError
from mrcnn_iris.geometry.rubber_sheet import STRIP_SHAPE
from mrcnn_iris.recognition.featnet_input import INPUTS
from mrcnn_iris.recognition.log_gabor import FLAT, Code, phase_code
from mrcnn_iris.recognition.template import Template
from mrcnn_iris.recognition.thresholds import Calibration, Tail
from mrcnn_iris.segmentation.runtime import open_session

_FRAGILE = 0.3
"""A feature within this many deviations of the mean gives no usable bit."""
_MASEK_GRID, _MASEK_WAVELENGTH = (20, 240), 18
_COARSE_WAVELENGTH = 17
"""Columns of the FeatNet's 128: seven and a half cycles a turn."""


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

    @property
    def fingerprint(self) -> str:
        return self.name

    def encode(self, strip: np.ndarray, mask: np.ndarray) -> Template:
        return Template(*phase_code(strip, mask, _MASEK_GRID, _MASEK_WAVELENGTH), self.fingerprint)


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
        features, valid = _session(self.graph).run(None, {"strips": inputs[None]})
        return features[0], valid[0] > 0

    def encode(self, strip: np.ndarray, mask: np.ndarray) -> Template:
        features, valid = self.features(strip, mask)
        if valid.any():
            seen = features[valid[..., 0]]
            features = (features - seen.mean(axis=0)) / (seen.std() + FLAT)
        code, usable = features > 0, valid & (abs(features) > _FRAGILE)
        if self.architecture == "compact":
            code, usable = _with_coarse_phases((code, usable), strip, mask)
        return Template(code, usable, self.fingerprint)


def _with_coarse_phases(learnt: Code, strip: np.ndarray, mask: np.ndarray) -> Code:
    """Adds four channels of a coarse log-Gabor code, which errs on other pairs than the learnt bits do."""
    rows, columns, _ = learnt[0].shape
    phases = phase_code(strip, mask, (2 * rows, columns), _COARSE_WAVELENGTH)
    code, usable = (np.dstack([own, more[::2], more[1::2]]) for own, more in zip(learnt, phases, strict=True))
    return code, usable


@lru_cache(maxsize=8)
def _session(graph: bytes) -> Any:
    """Kept apart from the encoder, which can then be sent to another machine."""
    return open_session(graph)
