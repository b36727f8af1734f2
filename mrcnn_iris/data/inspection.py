"""Reads every image and label of a data set, and collects what a user should know before training."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mrcnn_iris.data.circle_fit import Fit
from mrcnn_iris.data.layouts import FolderDataset, recognise
from mrcnn_iris.data.masks import exif_orientation
from mrcnn_iris.errors import IrisError
from mrcnn_iris.files import StrPath
from mrcnn_iris.parallel import threaded_map, with_progress


class Checked(NamedTuple):
    """One image that was read without a fault."""

    path: str
    size: tuple[int, ...]
    labels: str
    """What it is labelled with, in words."""
    fits: list[Fit]
    subject: str | None
    identity: str | None
    digest: bytes
    unsure_turn: bool
    """It has an EXIF rotation, and no size would give away a label that ignores it."""


@dataclass
class Inspection:
    subsets: dict[str, list[Checked]] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def shared(self, key: Callable[[Checked], object]) -> dict[tuple[str, ...], list[Checked]]:
        """For each group of subsets, one image for every value of `key` that they all have."""
        seen: dict[object, dict[str, Checked]] = defaultdict(dict)
        for subset, images in self.subsets.items():
            for image in images:
                seen[key(image)].setdefault(subset, image)
        groups = defaultdict(list)
        for value, places in seen.items():
            if value is not None and len(places) > 1:
                groups[tuple(places)].append(next(iter(places.values())))
        return groups


def inspect_dataset(root: StrPath, subsets: Sequence[str]) -> Inspection:
    found, kind = Inspection(), recognise(root)
    for subset in subsets:
        dataset = kind()
        dataset.scan(root, subset)
        dataset.prepare()
        found.faults += dataset.faults + [f"{origin}: no such image" for origin in dataset.orphans]
        results = list(_check_all(dataset))
        images = found.subsets[subset] = [result for result in results if isinstance(result, Checked)]
        found.faults += [result for result in results if isinstance(result, str)]
        found.warnings += dataset.notes + list(_warnings(images))
    if not found.faults and not any(image.fits for images in found.subsets.values() for image in images):
        found.faults.append(f"{root}: no iris is labelled, by a mask or by an annotation")
    # A label file above the subsets is read once for each.
    found.faults, found.warnings = list(dict.fromkeys(found.faults)), list(dict.fromkeys(found.warnings))
    return found


def _check_all(dataset: FolderDataset) -> Iterable[Checked | str]:
    def check(image_id: int) -> Checked | str:
        info = dataset.image_info[image_id]
        try:
            pixels = dataset.load_image(image_id)
            masks, fits = dataset.load_fits(image_id)
            drawn = dataset.load_circles(image_id) is not None
        except IrisError as error:
            return str(error)
        if fits:
            labels = "circles only" if masks is None else "circles and mask" if drawn else "mask only"
        else:
            labels = "unlabelled" if fits is None else "no iris"
        turn = exif_orientation(info["path"]) if fits else 1
        size = pixels.shape[:2]
        unsure = turn > 1 and (turn < 5 or size[0] == size[1] or masks is None)
        digest = hashlib.blake2b(np.ascontiguousarray(pixels).data).digest()
        return Checked(
            str(info["path"]), size, labels, fits or [], info["subject"], info["identity"], digest, unsure
        )

    return with_progress(threaded_map(check, range(dataset.num_images)), dataset.num_images)


def _warnings(images: list[Checked]) -> Iterable[str]:
    labelled, named = any(image.fits for image in images), any(image.identity for image in images)
    copies = Counter(image.digest for image in images)
    for image in images:
        if labelled and image.labels == "unlabelled":
            yield f"{image.path}: has no label, so training leaves it out"
        if image.labels == "no iris":
            yield f"{image.path}: its label shows no iris, so it trains as a negative"
        if named and not image.identity:
            yield f"{image.path}: has no identity"
        if image.unsure_turn:
            yield f"{image.path}: has an EXIF rotation; its labels are taken to follow it, as a viewer does"
        if copies[image.digest] > 1:
            yield f"{image.path}: another image of the subset has the same pixels"
