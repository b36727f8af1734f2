"""From a picture to the template of one of its eyes."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from mrcnn_iris.errors import ConfigError
from mrcnn_iris.files import StrPath
from mrcnn_iris.geometry.circles import Circle
from mrcnn_iris.images import ImageSource
from mrcnn_iris.recognition.encoders import Encoder
from mrcnn_iris.recognition.grain import measure_grain
from mrcnn_iris.recognition.template import Template
from mrcnn_iris.segmentation.iris import Iris
from mrcnn_iris.segmentation.runtime import segment

EyeSource = ImageSource | Iris
"""A picture, or an iris already found in one."""

SIDES = ("left", "right")
"""As the picture shows them. The left one is the person's right eye, unless the picture is mirrored."""


class Eye(NamedTuple):
    """Which of a picture's eyes was used."""

    iris: Circle
    position: int
    """Counted from the left of the picture, from 1."""
    found: int


@dataclass(frozen=True, eq=False)
class Capture:
    """What recognition keeps of a picture. Without an iris, it has only a name and a problem."""

    name: str
    problem: str | None = None
    """Why no decision may rest on it."""
    eye: Eye | None = None
    template: Template | None = None
    grain: bytes = field(default=b"", repr=False)


def capture(
    source: EyeSource,
    encoder: Encoder,
    weights: StrPath | None = None,
    eye: str | None = None,
    name: str = "image",
) -> Capture:
    """Segments and encodes a picture. `name` is what to call one that has no path."""
    irises = [source] if isinstance(source, Iris) else segment(source, weights)
    return encode_eye(irises, encoder, str(source) if isinstance(source, str | os.PathLike) else name, eye)


def encode_eye(irises: list[Iris], encoder: Encoder, name: str, eye: str | None = None) -> Capture:
    """Encodes the iris that `choose_eye` picks."""
    iris = choose_eye(irises, eye)
    if iris is None:
        return Capture(name, "no iris was found")
    strip, mask = iris.pattern
    used = Eye(iris.iris, 1 + sum(other.iris.x < iris.iris.x for other in irises), len(irises))
    return Capture(
        name,
        iris.quality.problem,
        used,
        encoder.encode(strip, mask),
        measure_grain(strip, mask, iris.circles),
    )


def choose_eye(irises: list[Iris], eye: str | None = None) -> Iris | None:
    """The iris on one of the `SIDES`. By default the leftmost good one, so that two photos of a face agree.

    `irises` are best first. Those much smaller than the best are bystanders or mistakes.
    """
    if eye not in (None, *SIDES):
        raise ConfigError(f"expected {' or '.join(SIDES)} as the eye, got {eye!r}")
    if len(irises) < 2:
        return irises[0] if irises else None
    good = [iris for iris in irises if not iris.quality.problem] or irises[:1]
    peers = [iris for iris in (irises if eye else good) if iris.iris.r > 0.6 * good[0].iris.r]
    return (max if eye == "right" else min)(peers, key=lambda iris: iris.iris.x)
