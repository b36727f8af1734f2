"""The strips that a FeatNet learns from, and batches of them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mrcnn_iris.data.dataset import Dataset
from mrcnn_iris.data.people import people
from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.parallel import map_images
from mrcnn_iris.recognition.capture import choose_eye
from mrcnn_iris.recognition.featnet_input import INPUTS
from mrcnn_iris.recognition.samples import LABELS, IrisFinder
from mrcnn_iris.segmentation.iris import Iris
from mrcnn_iris.training.featnet_artefacts import random_artefacts

_RENDERED_CAPTURES = 3
_RENDERED_COPIES = 2
_FIRST_RENDERED = 10**6
"""Tests and examples use small numbers for their eyes."""
_LEAST_USABLE = 0.2


class Strip(NamedTuple):
    grey: np.ndarray
    packed_mask: np.ndarray


EyeStrips = list[list[Strip]]
"""For each image of one eye, its strip and those of its degraded copies."""


def dataset_strips(dataset: Dataset, finder: IrisFinder, copies: int, seed: int) -> list[EyeStrips]:
    """The eyes of a data set that have two or more usable images."""
    identities = people(dataset)[0]

    def strips(image_id: int) -> list[Strip]:
        image = dataset.load_image(image_id)
        iris = choose_eye(finder.find(dataset, image_id, image))
        return _with_copies(image, iris, finder, copies, [seed, image_id]) if iris else []

    eyes = defaultdict(list)
    for identity, found in zip(
        identities, map_images(strips, dataset.num_images, list[Strip]()), strict=True
    ):
        if found:
            eyes[identity].append(found)
    return [eye for eye in eyes.values() if len(eye) > 1]


def rendered_strips(count: int, seed: int) -> list[EyeStrips]:
    """Rendered eyes, in colour and infrared, whose pupils vary more than one sitting shows."""
    finder = IrisFinder(LABELS)

    def strips(index: int) -> list[Strip]:
        identity = _FIRST_RENDERED + index // _RENDERED_CAPTURES
        eye = render_eye(identity, index, infrared=identity % 3 == 0)
        iris = Iris.from_mask(eye.image, eye.circles, eye.mask)
        return _with_copies(eye.image, iris, finder, _RENDERED_COPIES, [seed, identity, index])

    found = map_images(strips, count * _RENDERED_CAPTURES, list[Strip]())
    eyes = (found[start : start + _RENDERED_CAPTURES] for start in range(0, len(found), _RENDERED_CAPTURES))
    return [eye for eye in eyes if all(eye)]


def draw_batch(
    eyes: Sequence[EyeStrips], count: int, architecture: str, rng: np.random.Generator
) -> list[np.ndarray]:
    """Inputs of two images each of `count` different eyes. A mirrored eye is as good as a new one.

    Half of the eyes have the same artefacts on one of their images.
    """
    artefacts, inputs = random_artefacts(rng), []
    for place, eye in enumerate(eyes[index] for index in rng.choice(len(eyes), count, replace=False)):
        direction = rng.choice((1, -1))
        for second, image in enumerate(eye[index] for index in rng.choice(len(eye), 2, replace=False)):
            painted = second and place % 2
            # Artefacts bite hardest on a strip without others, so these are often the image as it is.
            grey, packed_mask = image[0 if painted and rng.random() < 0.4 else rng.integers(len(image))]
            shift = rng.integers(-8, 8)
            planes = grey, np.unpackbits(packed_mask, axis=1).view(bool)
            strip, mask = (np.roll(plane[:, ::direction], shift, 1) for plane in planes)
            inputs.append(INPUTS[architecture](*(artefacts.paint(strip, mask) if painted else (strip, mask))))
    return inputs


def _with_copies(
    image: np.ndarray, iris: Iris, finder: IrisFinder, copies: int, seed: list[int]
) -> list[Strip]:
    rng = np.random.default_rng(seed)
    irises = [iris, *(finder.poor_copy(image, iris, rng) for _ in range(copies))]
    strips = (one.pattern for one in irises if one)
    return [Strip(grey, np.packbits(mask, axis=1)) for grey, mask in strips if mask.mean() > _LEAST_USABLE]
