"""From a false match rate to a distance threshold."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from mrcnn_iris.errors import ConfigError, DatasetError
from mrcnn_iris.recognition.matching import MAX_ROTATION, check_rotation, to_distance, to_score

DEFAULT_FMR = 1e-4
MARGIN = 1.25
"""A threshold lies this much further from chance than the fit says, for cameras that it has not seen."""
_FITTED_RATES = (3e-2, 1e-2, 3e-3, 1e-3, 3e-4, 1e-4)
_FEWEST_PAIRS = 1000


@dataclass(frozen=True)
class Tail:
    """The upper tail of strangers' scores, as that of a normal distribution."""

    location: float
    scale: float

    @classmethod
    def fit(cls, impostor_distances: np.ndarray) -> Tail:
        """A line through the closest 3 % of pairs on a normal probability plot."""
        scores = to_score(impostor_distances[np.isfinite(impostor_distances)].astype(np.float64))
        if len(scores) < _FEWEST_PAIRS:
            raise DatasetError(
                f"calibration needs {_FEWEST_PAIRS:,} usable pairs of different eyes, got {len(scores)}"
            )
        rates = np.array([rate for rate in _FITTED_RATES if rate * len(scores) >= 3])
        scale, location = np.polyfit([_deviations(rate) for rate in rates], np.quantile(scores, 1 - rates), 1)
        return cls(round(float(location), 4), round(float(scale), 4))

    def threshold(self, fmr: float = DEFAULT_FMR, max_rotation: float = MAX_ROTATION, eyes: int = 1) -> float:
        """The distance at which a stranger matches any of `eyes` templates at the rate `fmr` at most."""
        check_fmr(fmr)
        check_rotation(max_rotation)
        chances = max(eyes, 1) * max(max_rotation / MAX_ROTATION, 1)
        return float(
            to_distance(np.array(MARGIN * (self.location + self.scale * _deviations(fmr / chances))))
        )


@dataclass(frozen=True)
class Calibration:
    single: Tail
    """For a template of one image."""
    refined: Tail


def check_fmr(fmr: float) -> None:
    if not 1e-30 <= fmr <= 0.1:
        raise ConfigError(f"expected a false match rate from 1e-30 to 0.1, such as 1e-4, got {fmr}")


def _deviations(rate: float) -> float:
    return -NormalDist().inv_cdf(rate)
