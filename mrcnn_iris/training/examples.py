"""The labelled images of one or more data sets, read once and drawn at random."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np
from tqdm import tqdm

from mrcnn_iris.config import Config
from mrcnn_iris.data.dataset import Dataset
from mrcnn_iris.data.example import Example
from mrcnn_iris.data.labels import Labels
from mrcnn_iris.errors import ImageError, TrainingError
from mrcnn_iris.geometry.window import CROP_RADIUS, scaling
from mrcnn_iris.images import read_image
from mrcnn_iris.segmentation.pipeline import fitting_scale

Datasets = Dataset | Sequence[Dataset] | Mapping[Dataset, float]
"""One data set, several, or several with the share of training that each gets."""

MEMORY_LIMIT = 4 * 2**30
"""Bytes of examples to keep in memory. The rest are read again whenever they are drawn."""

logger = logging.getLogger(__name__)


def shares_of(datasets: Datasets) -> dict[Dataset, float]:
    """Each data set with its share. By default a set four times as large is drawn twice as often."""
    if isinstance(datasets, Mapping):
        return dict(datasets)
    listed = [datasets] if isinstance(datasets, Dataset) else datasets
    return {dataset: len(dataset.image_info) ** 0.5 for dataset in listed}


def read_labelled(dataset: Dataset, image_id: int) -> tuple[np.ndarray, Labels] | None:
    """An image with its labels, or None if it has none."""
    labels = dataset.load_labels(image_id)
    return None if labels is None else (read_image(dataset.load_image(image_id)), labels)


class ExamplePool:
    """Reads every image before the first step, so that a bad file is reported at once."""

    def __init__(self, datasets: Datasets, config: Config) -> None:
        self._config = config
        self._entries: list[Example | tuple[Dataset, int]] = []
        shares = shares_of(datasets)
        total = sum(len(dataset.image_info) for dataset in shares)
        weights: list[float] = []
        has_iris, room, unreadable = [], MEMORY_LIMIT, 0
        with tqdm(total=total, desc="Reading", unit="image", leave=False, disable=None) as progress:
            for dataset, share in shares.items():
                for image_id in range(len(dataset.image_info)):
                    progress.update()
                    try:
                        example = self._read(dataset, image_id)
                    except ImageError as error:
                        logger.warning("Left out: %s", error)
                        unreadable += 1
                        continue
                    if example is not None:
                        room -= example.image.nbytes + sum(m.nbytes for m in example.maps if m is not None)
                        self._entries.append(example if room > 0 else (dataset, image_id))
                        has_iris.append(len(example.circles) > 0)
                added = len(self._entries) - len(weights)
                weights += [share / max(added, 1)] * added
        logger.info(
            "Training on %d images, %d of them without an iris. Left out: %d unlabelled, %d unreadable.",
            *(len(weights), has_iris.count(False), total - len(weights) - unreadable, unreadable),
        )
        if not any(has_iris):
            raise TrainingError("the training data holds no labelled iris")
        with_iris = np.array(weights) * has_iris
        self._totals = {
            None: np.cumsum(weights),
            True: with_iris.cumsum(),
            False: (weights - with_iris).cumsum(),
        }

    def draw(self, rng: np.random.Generator, has_iris: bool | None = None) -> Example:
        """A random example, or one with or without an iris."""
        totals = self._totals[has_iris]
        entry = self._entries[int(np.searchsorted(totals, rng.random() * totals[-1], side="right"))]
        example = entry if isinstance(entry, Example) else self._read(*entry)
        assert example is not None
        return example

    @property
    def has_negatives(self) -> bool:
        return bool(self._totals[False][-1] > 0)

    def _read(self, dataset: Dataset, image_id: int) -> Example | None:
        """The example, reduced to the most detail that training can use."""
        labelled = read_labelled(dataset, image_id)
        if labelled is None:
            return None
        example = Example.from_labels(*labelled, correct=self._config.AUGMENT)
        fitting = fitting_scale(example.image.shape, self._config)
        if len(example.circles):
            radius = max(1.5 * CROP_RADIUS, *self._config.RPN_ANCHOR_SCALES)
            scale = max(fitting, radius / example.circles[:, 4].min())
        else:
            scale = 5 * fitting
        if scale > 0.6:
            return example
        return example.warped(
            scaling(scale), tuple(max(1, int(side * scale)) for side in example.image.shape[:2])
        )
