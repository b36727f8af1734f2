"""LabelMe: one JSON file for each image."""

import math
from pathlib import Path
from typing import Any

from mrcnn_iris.data.annotations.shapes import Annotation, Shape, ellipse, pixels, polygon, says_no_iris


def read_labelme(file: Path, document: dict[str, Any]) -> Annotation:
    """The file's own name says which image it is for: `imagePath` goes stale when pairs are renamed."""
    width, height = document.get("imageWidth"), document.get("imageHeight")
    size = (int(width), int(height)) if width and height else None
    shapes = tuple(_shape(shape) for shape in document["shapes"] or ())
    return Annotation(file, file.stem, shapes, says_no_iris(document.get("flags") or {}), size)


def _shape(shape: dict[str, Any]) -> Shape:
    label, points = str(shape.get("label") or "").strip(), shape["points"]
    match kind := str(shape.get("shape_type") or "polygon").strip().lower():
        case "circle":
            if len(points) != 2:
                raise ValueError(
                    f"expected a circle's centre and one point on its rim, got {len(points)} points"
                )
            (x, y), (x_rim, y_rim) = ([pixels(value) for value in point] for point in points)
            radius = math.hypot(x_rim - x, y_rim - y)
            return ellipse(label, x, y, radius, radius)
        case "polygon":
            return polygon(label, points)
    return Shape(label, kind)
