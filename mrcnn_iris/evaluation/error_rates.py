"""Error rates of a matcher. A pair matches at or below the threshold, and never at an infinite distance."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Curve(NamedTuple):
    """The rates at each threshold, from one that matches nothing upward."""

    fmr: np.ndarray
    fnmr: np.ndarray

    @property
    def eer(self) -> float:
        """Where the rates cross, by linear interpolation. If failures keep them apart, the lowest FNMR."""
        lead = self.fmr - self.fnmr
        if lead[-1] <= 0:
            return float(self.fnmr[-1])
        after = int(np.argmax(lead > 0))
        around = slice(after - 1, after + 1)
        return float(np.interp(0, lead[around], self.fnmr[around]))

    def fnmr_at(self, fmr: float) -> float:
        """The lowest FNMR with an FMR no higher than the one given."""
        return float(self.fnmr[np.searchsorted(self.fmr, fmr * (1 + 1e-9), side="right") - 1])


class Scores:
    """The distances of pairs, and whether each pair is genuine: two images of one eye."""

    def __init__(self, distances: np.ndarray, genuine: np.ndarray) -> None:
        self.genuine, self.impostor = np.sort(distances[genuine]), np.sort(distances[~genuine])
        self._orders = [np.flatnonzero(kind)[distances[kind].argsort()] for kind in (genuine, ~genuine)]
        # The curve turns only just below and at a genuine distance.
        corners = np.unique(self.genuine[np.isfinite(self.genuine)])
        self._matched = [
            np.r_[
                0,
                np.c_[kind.searchsorted(corners), kind.searchsorted(corners, "right")].ravel(),
                np.isfinite(kind).sum(),
            ]
            for kind in (self.genuine, self.impostor)
        ]

    def curve(self, weights: np.ndarray | None = None) -> Curve:
        """With `weights`, each pair counts that many times."""
        shares = []
        for order, matched in zip(self._orders, self._matched, strict=True):
            counts = np.r_[0, np.cumsum(np.ones(len(order)) if weights is None else weights[order])]
            shares.append(counts[matched] / max(counts[-1], 1))
        return Curve(fmr=shares[1], fnmr=1 - shares[0])

    @property
    def fisher_ratio(self) -> float:
        """`(mean₁ − mean₂)² / (variance₁ + variance₂)` of the finite distances."""
        genuine, impostor = (kind[np.isfinite(kind)].astype(float) for kind in (self.genuine, self.impostor))
        if not (len(genuine) and len(impostor)):
            return 0.0
        return float((genuine.mean() - impostor.mean()) ** 2 / (genuine.var() + impostor.var() + 1e-12))

    @property
    def d_prime(self) -> float:
        return float(np.sqrt(2 * self.fisher_ratio))


def rank_one_hits(distances: np.ndarray, eyes: np.ndarray) -> np.ndarray:
    """For each image, 1 if the closest other shows its eye, 0 if not or in a tie, NaN if none does."""
    same = eyes[:, None] == eyes
    mates = same & ~np.eye(len(eyes), dtype=bool)
    hits = np.where(mates, distances, np.inf).min(axis=1) < np.where(same, np.inf, distances).min(axis=1)
    return np.where(mates.any(axis=1), hits, np.nan)


def bootstrap(
    measure: Callable[[np.ndarray], dict[str, float]], subjects: int, repeats: int = 300
) -> dict[str, list[float]]:
    """95 % intervals of what `measure` makes of how often each subject is drawn, with replacement."""
    rng = np.random.default_rng(0)
    draws = [
        measure(np.bincount(rng.integers(subjects, size=subjects), minlength=subjects))
        for _ in range(repeats)
    ]
    draws = [draw for draw in draws if draw]
    return {name: np.percentile([draw[name] for draw in draws], (2.5, 97.5)).tolist() for name in draws[0]}
