"""Plots of a matcher's errors."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtr, ndtri

from mrcnn_iris.evaluation.error_rates import Curve, Scores

_LOWEST = 1e-5
_TICKS = (0.001, 0.01, 0.1, 1, 5, 20, 50)


def plot_rocs(panels: Mapping[str, Mapping[str, Curve]], path: Path) -> None:
    """One titled panel for each group of named curves."""
    figure = Figure(figsize=(1 + 4.5 * len(panels), 4.2), layout="constrained")
    axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for ax, (title, curves) in zip(axes, panels.items(), strict=True):
        for name, curve in curves.items():
            label = f"{name} (EER {100 * curve.eer:.2f} %)"
            ax.semilogx(100 * curve.fmr.clip(_LOWEST / 10), 100 * (1 - curve.fnmr), label=label)
        ax.set(title=title, xlim=(100 * _LOWEST, 100), xlabel="False match rate, %")
        _finish(ax, "lower right")
    worst = max(100 * curve.fnmr_at(0) for curves in panels.values() for curve in curves.values())
    span = min(1.1 * worst + 1, 100)
    axes[0].set(ylabel="True match rate, %", ylim=(100 - span, 100 + span / 50))
    figure.savefig(path)


def plot_det(name: str, curve: Curve, path: Path) -> None:
    """Both error rates on normal deviate scales."""
    figure = Figure(figsize=(5.5, 5), layout="constrained")
    ax = figure.subplots()
    ax.plot(*(100 * rates.clip(_LOWEST, 1 - _LOWEST) for rates in curve), label=name)
    scale = (
        lambda percent: ndtri(np.clip(percent / 100, 1e-9, 1 - 1e-9)),
        lambda deviate: 100 * ndtr(deviate),
    )
    for set_scale, set_ticks in ((ax.set_xscale, ax.set_xticks), (ax.set_yscale, ax.set_yticks)):
        set_scale("function", functions=scale)
        set_ticks(_TICKS, [f"{tick:g}" for tick in _TICKS])
    limits = (70 * _LOWEST, 50)
    ax.set(xlim=limits, ylim=limits, xlabel="False match rate, %", ylabel="False non-match rate, %")
    _finish(ax, "upper right")
    figure.savefig(path)


def plot_histograms(scores: Scores, threshold: float, path: Path) -> None:
    figure = Figure(figsize=(6.5, 4.2), layout="constrained")
    ax = figure.subplots()
    for name, distances in (("Same eye", scores.genuine), ("Different eyes", scores.impostor)):
        counts, edges = np.histogram(distances[np.isfinite(distances)], 120, (0, 0.6))
        ax.stairs(counts, edges, fill=True, alpha=0.6, label=name)
    ax.axvline(threshold, color="black", linestyle="--", label="Threshold")
    ax.set(xlabel="Distance", ylabel="Pairs", ylim=(0.5, max(len(scores.impostor), 10)), yscale="log")
    _finish(ax, "upper left")
    figure.savefig(path)


def _finish(ax: Axes, corner: Any) -> None:
    ax.grid(alpha=0.3)
    ax.legend(loc=corner, fontsize="small")
