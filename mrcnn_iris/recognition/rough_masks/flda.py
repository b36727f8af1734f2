"""The estimator by Fisher's linear discriminant (Thornton, 2007)."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np

from mrcnn_iris.errors import WeightsError
from mrcnn_iris.files import WEIGHTS_DIR, StrPath, atomic_write
from mrcnn_iris.recognition.rough_masks.rule import box_mean

SHIPPED_FLDA = WEIGHTS_DIR / "flda.json"
FORMAT_VERSION = 1
_NEIGHBOURHOOD = 7
_SAMPLE_EVERY = 17


def flda_features(strip: np.ndarray) -> np.ndarray:
    """`[rows, angle, (mean, deviation, bright share, distance to the nearer lid's centre)]`.

    Grey levels are in deviations from the strip's mean, and the distance is in heights of the strip.
    """
    values = (strip - strip.mean()) / max(strip.std(), 1)
    mean, square, bright = (box_mean(plane, _NEIGHBOURHOOD) for plane in (values, values**2, values > 1))
    height, width = strip.shape
    rows, columns = np.ogrid[:height, :width]
    lid = np.hypot(height - 1 - rows, columns % (width / 2) - width / 4) / height
    return np.stack([mean, np.sqrt(np.maximum(square - mean**2, 0)), bright, lid], axis=-1)


@dataclass(frozen=True)
class Flda:
    """Usable where the features' projection on `direction` exceeds `threshold`."""

    direction: list[float]
    threshold: float

    def __call__(self, strip: np.ndarray) -> np.ndarray:
        return flda_features(strip) @ self.direction > self.threshold

    @classmethod
    def fit(cls, examples: Iterable[tuple[np.ndarray, np.ndarray]]) -> Flda:
        """From grey strips and their labelled masks. The threshold gives the fewest wrong pixels."""
        samples = [
            np.c_[flda_features(strip).reshape(-1, 4), mask.ravel()][::_SAMPLE_EVERY].copy()
            for strip, mask in examples
        ]
        table = np.concatenate(samples)
        features, usable = table[:, :4], table[:, 4] > 0
        iris, hidden = features[usable], features[~usable]
        direction = np.linalg.solve(
            np.cov(iris.T) + np.cov(hidden.T), iris.mean(axis=0) - hidden.mean(axis=0)
        )
        projections = features @ direction
        order = projections.argsort()
        fewest_errors = np.where(usable[order], 1, -1).cumsum().argmin()
        return cls(direction.round(5).tolist(), round(float(projections[order[fewest_errors]]), 5))

    def save(self, path: StrPath) -> None:
        with atomic_write(path) as scratch:
            scratch.write_text(
                json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=2) + "\n"
            )

    @classmethod
    def load(cls, path: StrPath) -> Flda:
        try:
            stored = json.loads(Path(path).read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise WeightsError(
                    f"{path}: format version {stored['format_version']} needs a newer mrcnn_iris"
                )
            return cls(np.array(stored["direction"], float).reshape(4).tolist(), float(stored["threshold"]))
        except (ValueError, KeyError, TypeError) as error:
            raise WeightsError(f"{path}: damaged, or not a fitted discriminant") from error


def flda_mask(strip: np.ndarray) -> np.ndarray:
    """The mask by the shipped discriminant."""
    return _shipped()(strip)


@cache
def _shipped() -> Flda:
    return Flda.load(SHIPPED_FLDA)
