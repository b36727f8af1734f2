"""Scores a segmenter on a data set: `metrics.json`, `per_image.csv` and the worst cases drawn."""

import json
import logging
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from mrcnn_iris.data.dataset import Dataset
from mrcnn_iris.errors import DatasetError, ImageError
from mrcnn_iris.evaluation.segmentation import MEASURES, score_image
from mrcnn_iris.evaluation.tables import write_csv
from mrcnn_iris.files import atomic_write
from mrcnn_iris.parallel import threaded_map, with_progress
from mrcnn_iris.reports.overlay import draw_irises, draw_overlay
from mrcnn_iris.segmentation.pipeline import Segmenter
from mrcnn_iris.segmentation.results import write_picture

WORST_CASES = 12

_log = logging.getLogger(__name__)


class _Scored(NamedTuple):
    image_id: int
    scores: list[dict[str, float]]
    extra: int
    """Detections that belong to no labelled iris."""
    unmarked: int
    """Masks that were not scored, because they cover the pupil."""
    unreadable: bool

    @property
    def badness(self) -> float:
        """One minus the lowest IoU of a mask, or else of the circles. A miss or an extra counts as one."""
        losses = [float(self.extra > 0)]
        for score in self.scores:
            ious = [score[name] for name in ("iris_iou", "pupil_iou") if name in score] or [
                1 - score["missed"]
            ]
            losses.append(1 - score.get("mask_iou", sum(ious) / len(ious)))
        return max(losses)


def evaluate_segmentation(segmenter: Segmenter, dataset: Dataset, out: Path) -> dict[str, Any]:
    """Writes the report to `out`, and returns the contents of `metrics.json`."""
    (out / "worst").mkdir(parents=True, exist_ok=True)
    scored = threaded_map(partial(_score, segmenter, dataset), dataset.image_ids)
    images = [image for image in with_progress(scored, len(dataset.image_ids)) if image is not None]
    if not images:
        raise DatasetError(f"none of the {len(dataset.image_ids)} images is labelled")
    images = _fail_unreadable(images)
    metrics = _summarise(images, unlabelled=len(dataset.image_ids) - len(images))

    columns = ("missed", *MEASURES)
    rows = (
        [dataset.image_info[image.image_id]["name"], image.extra, *(score.get(name) for name in columns)]
        for image in images
        for score in image.scores or [{}]
    )
    write_csv(out / "per_image.csv", ("image", "extra_detections", *columns), rows)

    worst = sorted((image for image in images if not image.unreadable), key=lambda image: -image.badness)
    metrics["worst"] = {}
    for rank in range(WORST_CASES):
        file = f"worst/{rank + 1:02}.png"
        if rank < len(worst):
            write_picture(out / file, _draw(segmenter, dataset, worst[rank]))
            metrics["worst"][file] = dataset.image_info[worst[rank].image_id]["name"]
        else:
            (out / file).unlink(missing_ok=True)
    with atomic_write(out / "metrics.json") as scratch:
        scratch.write_text(json.dumps(metrics, indent=2) + "\n")
    return metrics


def _score(segmenter: Segmenter, dataset: Dataset, image_id: int) -> _Scored | None:
    try:
        labels = dataset.load_labels(image_id)
        if labels is None:
            return None
        image = dataset.load_image(image_id)
    except ImageError as error:
        _log.error("%s (counted as a miss)", error)
        return _Scored(image_id, [], extra=0, unmarked=0, unreadable=True)
    irises = segmenter.segment(image)
    scores = score_image(irises, labels, image.shape)
    extra = len(irises) - sum(not score["missed"] for score in scores)
    unmarked = 0 if labels.masks is None else int(np.count_nonzero(~labels.pupil_marked))
    return _Scored(image_id, scores, extra, unmarked, unreadable=False)


def _fail_unreadable(images: list[_Scored]) -> list[_Scored]:
    """Gives an unreadable image one missed iris, with the worst value of each measure that the rest have."""
    names = {"missed"}.union(*(score for image in images for score in image.scores))
    failure = {name: float(name in ("missed", "paper_err", "e1", "e2")) for name in names}
    return [image._replace(scores=[failure]) if image.unreadable else image for image in images]


def _summarise(images: list[_Scored], unlabelled: int) -> dict[str, Any]:
    scores = [score for image in images for score in image.scores]
    missed = sum(int(score["missed"]) for score in scores)
    metrics: dict[str, Any] = {
        "images": len(images),
        "irises": len(scores),
        "missed": missed,
        "miss_rate": missed / len(scores) if scores else None,
        "extra_detections": sum(image.extra for image in images),
        "unlabelled_images": unlabelled,
        "unreadable_images": sum(image.unreadable for image in images),
        "masks_without_pupil": sum(image.unmarked for image in images),
    }
    for name in MEASURES:
        if values := [score[name] for score in scores if name in score]:
            metrics[name] = {
                "mean": float(np.mean(values)),
                "sd": float(np.std(values)),
                "count": len(values),
            }
    return metrics


def _draw(segmenter: Segmenter, dataset: Dataset, scored: _Scored) -> np.ndarray:
    """The labels beside the result. Segmenting again costs less than keeping every result."""
    image, labels = dataset.load_image(scored.image_id), dataset.load_labels(scored.image_id)
    assert labels is not None
    panels = {
        "labels": draw_overlay(image, labels.circles, labels.masks),
        "result": draw_irises(image, segmenter.segment(image)),
    }
    for caption, panel in panels.items():
        panel[:24, :70] = 0
        cv2.putText(panel, caption, (8, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255, 255, 255), 1, cv2.LINE_AA)
    return np.hstack(list(panels.values()))
