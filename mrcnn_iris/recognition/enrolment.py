"""Joins the pictures of one eye into a gallery's entry, or refuses them."""

from collections.abc import Sequence

import numpy as np

from mrcnn_iris.errors import GalleryError
from mrcnn_iris.recognition.capture import Capture
from mrcnn_iris.recognition.comparison import doubt
from mrcnn_iris.recognition.gallery_store import Entry
from mrcnn_iris.recognition.matching import match
from mrcnn_iris.recognition.refinement import vote
from mrcnn_iris.recognition.template import Bank, Template


class EnrolmentRefused(GalleryError):
    """A picture is too poor, or shows another eye. The gallery is unchanged."""


def join(
    id: str, known: Entry | None, pictures: Sequence[Capture], threshold: float, max_rotation: float
) -> Entry:
    """The entry of an eye with further pictures. Each must match the rest, directly or through another."""
    if problems := [f"{picture.name}: {picture.problem}" for picture in pictures if picture.problem]:
        raise EnrolmentRefused("; ".join(problems))
    templates = [*(known.sources if known else []), *(one.template for one in pictures if one.template)]
    grains = [*(known.grains if known else []), *(picture.grain for picture in pictures)]
    old = len(templates) - len(pictures)
    linked = _linked(templates, grains, old, threshold, max_rotation)
    group = linked[0 if known else linked.sum(axis=1).argmax()]
    if not known and 2 * group.sum() <= len(group):
        raise EnrolmentRefused(
            f"{', '.join(picture.name for picture in pictures)}: these do not show one eye"
        )
    if strangers := [picture.name for picture, fits in zip(pictures, group[old:], strict=True) if not fits]:
        other = f"the eye enrolled as {id!r}" if known else "the eye in the other images"
        raise EnrolmentRefused(f"{', '.join(strangers)}: does not match {other}")
    # A picture that is given twice has one vote.
    distinct = {
        one.code.tobytes(): (one, grain) for one, grain in zip(templates, grains, strict=True)
    }.values()
    sources = [template for template, _ in distinct]
    return Entry(vote(sources, max_rotation), sources, [grain for _, grain in distinct])


def _linked(
    templates: list[Template], grains: list[bytes], old: int, threshold: float, max_rotation: float
) -> np.ndarray:
    """bool `[N, N]`: whether a chain of matches joins two templates. The first `old` are one eye."""
    distances = match(templates, Bank.of(templates), max_rotation).distance
    linked = np.eye(len(templates), dtype=bool)
    linked[:old, :old] = True
    for a, b in np.argwhere(distances <= threshold):
        linked[a, b] |= not doubt(distances[a, b], threshold, [grains[a]], grains[b])
    return np.linalg.matrix_power(linked, len(linked))
