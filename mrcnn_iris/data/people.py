"""Whose eye each image of a data set shows."""

from collections.abc import Iterable

import numpy as np

from mrcnn_iris.data.dataset import Dataset
from mrcnn_iris.errors import DatasetError


def people(dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The number of each image's eye, and of its subject."""
    unknown = [index for index, info in enumerate(dataset.image_info) if info["identity"] is None]
    if unknown:
        raise DatasetError(
            f"{dataset.image_reference(unknown[0])}: its identity is not known ({len(unknown)} such images);"
            " list them in identities.csv, or use one folder for each eye"
        )
    eyes = _numbered(info["identity"] for info in dataset.image_info)
    if len(set(eyes)) in (1, len(eyes)):
        raise DatasetError("expected at least two eyes, and two images of one of them")
    return eyes, _numbered(info["subject"] or info["identity"] for info in dataset.image_info)


def _numbered(names: Iterable[object]) -> np.ndarray:
    return np.unique([str(name) for name in names], return_inverse=True)[1]
