"""The irises of a data set, as they are and degraded."""

import logging

import cv2
import numpy as np

from mrcnn_iris.data.dataset import Dataset
from mrcnn_iris.data.layouts.tree import fold
from mrcnn_iris.errors import DatasetError
from mrcnn_iris.files import StrPath
from mrcnn_iris.geometry.circles import IRIS, disc_iou, nest, transform
from mrcnn_iris.recognition.degradation import degrade
from mrcnn_iris.segmentation.iris import Iris
from mrcnn_iris.segmentation.results import StoredResult, read_results
from mrcnn_iris.segmentation.runtime import load_segmenter

LABELS = "labels"
_JITTER = np.array([0.008, 0.011, 0.004, 0.004, 0.01, 0.006])
"""A segmenter's usual error in each number of a double circle, in iris radii."""

logger = logging.getLogger(__name__)


class IrisFinder:
    """Takes circles and masks from our segmenter, from the `"labels"`, or from a folder of results."""

    def __init__(self, segmentation: StrPath | None = None, weights: StrPath | None = None) -> None:
        self._segmenter = load_segmenter(weights) if segmentation is None else None
        self._folder = None if segmentation == LABELS else segmentation
        # A result's path may start above the data set's, so it is listed under each of its endings.
        self._results: dict[str, dict[str, StoredResult]] = {}
        for path, result in read_results(self._folder).items() if self._folder else ():
            parts = fold(path).split("/")
            for start in range(len(parts)):
                self._results.setdefault("/".join(parts[start:]), {})[path] = result

    def find(self, dataset: Dataset, image_id: int, image: np.ndarray) -> list[Iris]:
        if self._segmenter:
            return self._segmenter.segment(image)
        if self._folder:
            return self._stored(dataset, dataset.image_info[image_id]["name"], image)
        labels = dataset.load_labels(image_id)
        if labels is None or labels.masks is None:
            raise DatasetError(f"{dataset.image_reference(image_id)}: has no labelled mask")
        return [Iris.from_mask(image, labels.circles[n], labels.masks[..., n]) for n in range(len(labels))]

    def poor_copy(self, image: np.ndarray, iris: Iris, rng: np.random.Generator) -> Iris | None:
        """The iris in a degraded copy of its image: found afresh, or else moved along with a small error."""
        copy, matrix = degrade(image, iris.circles, rng)
        circles = transform(iris.circles, matrix)
        if self._segmenter:
            found = self._segmenter.segment(copy)
            return next((one for one in found if disc_iou(one.circles[IRIS], circles[IRIS]) > 0.7), None)
        mask = cv2.warpAffine(iris.mask.view(np.uint8), matrix, copy.shape[1::-1]) > 0
        return Iris.from_mask(
            copy, nest(circles + rng.standard_t(6, 6) * (0.15 + circles[4] * _JITTER)), mask
        )

    def _stored(self, dataset: Dataset, name: str, image: np.ndarray) -> list[Iris]:
        """An image that the results leave out is a failure to segment."""
        results = self._results.get(fold(name), {})
        if not results and not any(fold(info["name"]) in self._results for info in dataset.image_info):
            raise DatasetError(f"{self._folder}: its results name none of these images, such as {name}")
        if len(results) > 1 and name not in results:
            raise DatasetError(f"{self._folder}: {name} could be any of {', '.join(list(results)[:3])}")
        if not results:
            logger.warning("%s: has no result for %s, which counts as a failure", self._folder, name)
            return []
        return results[name if name in results else next(iter(results))].irises(image)
