"""What every annotation format comes down to: labelled shapes on an image."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mrcnn_iris.geometry.circles import Circle

_LARGEST_COORDINATE = 100_000


@dataclass(frozen=True)
class Shape:
    """A circle, ellipse or polygon. Other kinds keep only their name, for messages."""

    label: str
    kind: str
    """"ellipse" (circles too), "polygon", or the tool's name for something else."""
    outline: tuple[tuple[float, float], ...] = ()
    circle: Circle = Circle(0, 0, 0)  # noqa: RUF009
    """Centre and mean radius of an ellipse; centroid and radius of equal area for a polygon."""


@dataclass(frozen=True)
class Annotation:
    """What one file says about one image. Without shapes and without `no_iris` it says nothing."""

    file: Path = field(compare=False)
    image: str = field(compare=False)
    """The image's name or path, as the file spells it."""
    shapes: tuple[Shape, ...] = ()
    no_iris: bool = False
    size: tuple[int, int] | None = field(default=None, compare=False)
    """Width and height of the image that was annotated, where the format records them."""


def ellipse(label: str, x: Any, y: Any, rx: Any, ry: Any, radians: Any = 0) -> Shape:
    """An ellipse whose x axis is turned clockwise on screen."""
    x, y, rx, ry, radians = (pixels(value) for value in (x, y, rx, ry, radians))
    if min(rx, ry) <= 0:
        raise ValueError(f"expected a radius above 0, got {min(rx, ry):g}")
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    points = complex(x, y) + (rx * np.cos(angles) + 1j * ry * np.sin(angles)) * np.exp(1j * radians)
    outline = tuple(zip(points.real.tolist(), points.imag.tolist(), strict=True))
    return Shape(label, "ellipse", outline, Circle(x, y, (rx + ry) / 2))


def polygon(label: str, points: Iterable[Iterable[Any]]) -> Shape:
    outline = tuple((pixels(x), pixels(y)) for x, y in points)
    moments = cv2.moments(np.array(outline, np.float32).reshape(-1, 1, 2))
    area = moments["m00"]
    if area <= 0:
        return Shape(label, "line")
    circle = Circle(moments["m10"] / area, moments["m01"] / area, math.sqrt(area / math.pi))
    return Shape(label, "polygon", outline, circle)


def attribute_text(value: Any) -> str:
    """The words of an attribute: free text, a choice, or the ticked boxes of a group."""
    if isinstance(value, dict):
        words = (name if item is True else attribute_text(item) for name, item in value.items())
        return " ".join(filter(None, words))
    return value.strip() if isinstance(value, str) else ""


def says_no_iris(attributes: dict[str, Any]) -> bool:
    """Whether the attributes of an image hold a set `no_iris` flag, or have that as a value."""

    def is_flag(text: str) -> bool:
        return bool(re.search(r"\bno[ _-]?iris\b", text, re.IGNORECASE))

    return any(
        is_flag(attribute_text(value)) or (is_flag(name) and is_yes(value))
        for name, value in attributes.items()
    )


def is_yes(value: Any) -> bool:
    return (attribute_text(value) or str(value)).lower() in ("true", "yes", "y", "x", "1")


def pixels(value: Any) -> float:
    """A coordinate or a length, checked."""
    try:
        number = float(value)
    except TypeError, ValueError, OverflowError:
        number = math.nan
    if isinstance(value, bool) or not abs(number) <= _LARGEST_COORDINATE:
        raise ValueError(f"expected a number of pixels, got {value!r:.40}")
    return number
