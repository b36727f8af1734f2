"""How well the irises found in one image agree with its labels."""

import numpy as np

from mrcnn_iris.data.labels import Labels
from mrcnn_iris.geometry.circles import IRIS, PUPIL, annulus_mask, disc_iou
from mrcnn_iris.geometry.rubber_sheet import unwrap_mask
from mrcnn_iris.segmentation.iris import Iris

MEASURES = ("mask_iou", "iris_iou", "pupil_iou", "annulus_iou", "paper_iou", "paper_err", "e1", "e2", "f1")
"""Shares from 0 to 1. docs/segmentation.md defines them."""

FOUND_IOU = 0.5
"""A labelled iris is found by a detection whose iris disc, or else whose mask, overlaps its own this much."""


def score_image(irises: list[Iris], labels: Labels, shape: tuple[int, ...]) -> list[dict[str, float]]:
    """For each labelled iris, `missed` (0 or 1) and those of `MEASURES` that its labels can give.

    A miss is scored as an empty mask with no circles: every IoU is 0, and `paper_err` is 1.
    """
    scores = []
    for index, iris in enumerate(pair_up(irises, labels)):
        score = {"missed": float(iris is None)}
        score |= _circle_scores(iris, labels.circles[index], labels.trusted[index], shape)
        if labels.masks is not None and labels.pupil_marked[index]:
            score |= _mask_scores(iris, labels.masks[..., index])
        scores.append(score)
    return scores


def pair_up(irises: list[Iris], labels: Labels) -> list[Iris | None]:
    """The detection of each labelled iris, or None. The closest pairs go first, and each is used once."""
    overlaps = np.zeros((len(labels), len(irises)))
    for label, found in np.ndindex(overlaps.shape):
        overlap = float(disc_iou(labels.circles[label, IRIS], irises[found].circles[IRIS]))
        if overlap < FOUND_IOU and labels.masks is not None:  # A circle fitted to a sliver is a guess.
            overlap = mask_iou(labels.masks[..., label], irises[found].mask)
        overlaps[label, found] = overlap
    paired: list[Iris | None] = [None] * len(labels)
    while overlaps.max(initial=0) >= FOUND_IOU:
        label, found = divmod(int(overlaps.argmax()), len(irises))
        paired[label] = irises[found]
        overlaps[label] = overlaps[:, found] = 0
    return paired


def mask_iou(a: np.ndarray, b: np.ndarray) -> float:
    """IoU of two bool masks; 0 when both are empty."""
    return _share(np.count_nonzero(a & b), np.count_nonzero(a | b))


def _circle_scores(
    iris: Iris | None, circles: np.ndarray, trusted: np.ndarray, shape: tuple[int, ...]
) -> dict[str, float]:
    scores = {}
    for name, circle, sure in zip(("iris_iou", "pupil_iou"), (IRIS, PUPIL), trusted, strict=True):
        if sure:
            scores[name] = float(disc_iou(iris.circles[circle], circles[circle])) if iris else 0.0
    if trusted.all():
        found = annulus_mask(iris.circles, shape) if iris else np.zeros(shape[:2], bool)
        scores["annulus_iou"] = mask_iou(found, annulus_mask(circles, shape))
    return scores


def _mask_scores(iris: Iris | None, truth: np.ndarray) -> dict[str, float]:
    found = iris.mask if iris else np.zeros_like(truth)
    hits, labelled = np.count_nonzero(found & truth), np.count_nonzero(truth)
    false, lost = np.count_nonzero(found) - hits, labelled - hits
    return {
        "mask_iou": mask_iou(found, truth),
        "paper_iou": mask_iou(annulus_mask(iris.circles, truth.shape), truth) if iris else 0.0,
        "paper_err": float(np.mean(iris.strip_mask ^ unwrap_mask(truth, iris.circles))) if iris else 1.0,
        "e1": _share(false + lost, truth.size),
        "e2": (_share(false, truth.size - labelled) + _share(lost, labelled)) / 2,
        "f1": _share(2 * hits, 2 * hits + false + lost),
    }


def _share(part: int | np.integer, whole: int | np.integer) -> float:
    return float(part / whole) if whole else 0.0
