"""Decides whether two pictures show the same eye."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from mrcnn_iris.files import StrPath
from mrcnn_iris.recognition.capture import Capture, Eye, EyeSource, capture
from mrcnn_iris.recognition.encoder_files import EncoderSource, load_encoder
from mrcnn_iris.recognition.grain import explains_match
from mrcnn_iris.recognition.matching import MAX_ROTATION, match_pair
from mrcnn_iris.recognition.template import Template
from mrcnn_iris.recognition.thresholds import DEFAULT_FMR

TOO_LITTLE_SHARED = "too little of the iris shows in both pictures"
SAME_NOISE = "the likeness could come from noise that one camera left on both pictures"


@dataclass(frozen=True)
class Comparison:
    """True in a condition only for a match."""

    match: bool | None
    """None where the pictures cannot be compared."""
    distance: float
    """0 for one picture twice, about 0.43 for strangers, infinite where there is nothing to compare."""
    rotation: float | None
    """Degrees by which the second eye is turned anticlockwise from the first."""
    threshold: float
    reason: str | None
    """Why they cannot be compared."""
    eyes: tuple[Eye | None, ...]
    """The eye that was used in each picture."""

    def __bool__(self) -> bool:
        return self.match is True


def compare(
    a: EyeSource,
    b: EyeSource,
    *,
    encoder: EncoderSource = None,
    fmr: float = DEFAULT_FMR,
    max_rotation: float = MAX_ROTATION,
    eye: str | tuple[str | None, str | None] | None = None,
    weights: StrPath | None = None,
) -> Comparison:
    """Compares two files, arrays or segmented irises, so that strangers match at the rate `fmr` or less.

    Of two eyes in a picture, `eye` picks the `"left"` or `"right"` one as seen; a pair picks in each picture.
    """
    encoder = load_encoder(encoder)
    threshold = encoder.tail().threshold(fmr, max_rotation)
    sides = eye if isinstance(eye, tuple) else (eye, eye)
    first = capture(a, encoder, weights, sides[0], "the first image")
    second = capture(b, encoder, weights, sides[1], "the second image")
    return decide(first.template, [first.grain], [first, second], threshold, max_rotation)


def decide(
    known: Template | None,
    grains: Sequence[bytes],
    pictures: Sequence[Capture],
    threshold: float,
    max_rotation: float,
) -> Comparison:
    """Sets the last of the `pictures` against a template, which came from pictures with the given grains."""
    probe = pictures[-1]
    distance, rotation = (
        match_pair(known, probe.template, max_rotation) if known and probe.template else (math.inf, 0)
    )
    reason = "; ".join(f"{picture.name}: {picture.problem}" for picture in pictures if picture.problem)
    reason = reason or doubt(distance, threshold, grains, probe.grain)
    return Comparison(
        match=None if reason else distance <= threshold,
        distance=distance,
        rotation=rotation if math.isfinite(distance) else None,
        threshold=threshold,
        reason=reason or None,
        eyes=tuple(picture.eye for picture in pictures),
    )


def doubt(distance: float, threshold: float, grains: Sequence[bytes], probe_grain: bytes) -> str:
    """Why the distance between two good pictures decides nothing; empty if it does decide."""
    if math.isinf(distance):
        return TOO_LITTLE_SHARED
    explained = (explains_match(grain, probe_grain, distance, threshold) for grain in grains)
    return SAME_NOISE if distance <= threshold and any(explained) else ""
