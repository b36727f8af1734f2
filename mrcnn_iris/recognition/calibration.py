"""Fits an encoder's thresholds to the strangers of a data set."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mrcnn_iris.data.dataset import Dataset
from mrcnn_iris.data.people import people
from mrcnn_iris.errors import DatasetError
from mrcnn_iris.parallel import map_images
from mrcnn_iris.recognition.capture import choose_eye
from mrcnn_iris.recognition.encoders import Encoder
from mrcnn_iris.recognition.matching import distance_table
from mrcnn_iris.recognition.refinement import vote
from mrcnn_iris.recognition.samples import IrisFinder
from mrcnn_iris.recognition.template import Template
from mrcnn_iris.recognition.thresholds import Calibration, Tail

_MOST_IMAGES = 600
_MOST_OF_AN_EYE = 10
_POOR_COPIES = 2


class _Sample(NamedTuple):
    template: Template
    eye: int
    version: int
    """0 for an image as it is, and above that a degraded copy."""
    mirrored: bool


def calibrate(encoder: Encoder, dataset: Dataset, finder: IrisFinder) -> Encoder:
    """The encoder with thresholds fitted to pairs of different eyes that pass the quality gate.

    Every image also comes degraded, and every strip mirrored, which makes a stranger of the same kind.
    """
    eyes = people(dataset)[0]
    by_eye = (np.flatnonzero(eyes == eye)[:_MOST_OF_AN_EYE] for eye in range(eyes.max() + 1))
    chosen = np.concatenate(list(by_eye))[:_MOST_IMAGES]

    def encode(index: int) -> list[_Sample]:
        image_id = chosen[index]
        image, rng = dataset.load_image(image_id), np.random.default_rng(image_id)
        iris = choose_eye(finder.find(dataset, image_id, image))
        versions = [iris, *(finder.poor_copy(image, iris, rng) for _ in range(_POOR_COPIES))] if iris else []
        return [
            _Sample(
                encoder.encode(*(plane[:, ::step] for plane in one.pattern)),
                eyes[image_id],
                version,
                step < 0,
            )
            for version, one in enumerate(versions)
            if one and not one.quality.problem
            for step in (1, -1)
        ]

    samples = [sample for found in map_images(encode, len(chosen), list[_Sample]()) for sample in found]
    refined = _refined(samples)
    if not refined:
        raise DatasetError("calibration needs eyes with two or more images that are good enough to compare")
    tails = (Tail.fit(_impostor_distances(samples, enrolled)) for enrolled in (samples, refined))
    return replace(encoder, calibration=Calibration(*tails))


def _refined(samples: list[_Sample]) -> list[_Sample]:
    """Enrolments of two, three and all images of each eye."""
    groups: dict[tuple[int, int, bool], list[Template]] = {}
    for sample in samples:
        groups.setdefault(sample[1:], []).append(sample.template)
    return [
        _Sample(vote(group[:size]), *key)
        for key, group in groups.items()
        for size in sorted({2, 3, len(group)})
        if 1 < size <= len(group)
    ]


def _impostor_distances(probes: list[_Sample], enrolled: list[_Sample]) -> np.ndarray:
    """Two mirrored strips would only repeat the pair that they mirror."""
    probes = [probe for probe in probes if not probe.mirrored]
    distances = distance_table([probe.template for probe in probes], [one.template for one in enrolled])
    return distances[np.not_equal.outer([probe.eye for probe in probes], [one.eye for one in enrolled])]
