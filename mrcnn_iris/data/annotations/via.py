"""VGG Image Annotator: exports and projects of versions 1 and 2."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mrcnn_iris.data.annotations.shapes import (
    Annotation,
    Shape,
    attribute_text,
    ellipse,
    polygon,
    says_no_iris,
)
from mrcnn_iris.files import StrPath, atomic_write
from mrcnn_iris.geometry.circles import IRIS, PUPIL


def write_via(path: StrPath, entries: Iterable[tuple[str, int, np.ndarray]]) -> None:
    """Writes VIA 2 annotations. An entry is an image's name, its size in bytes, and its circles `[N, 6]`.

    An image without circles stays unlabelled until someone draws on it or sets its `no_iris` attribute:
    an iris that was missed must not become a negative.
    """
    document = {
        f"{name}{size}": {
            "filename": name,
            "size": size,
            "regions": [
                _region(label, *row[columns])
                for row in np.reshape(circles, (-1, 6))
                for label, columns in (("iris", IRIS), ("pupil", PUPIL))
            ],
            "file_attributes": {"no_iris": ""},
        }
        for name, size, circles in entries
    }
    with atomic_write(path) as scratch:
        scratch.write_text(json.dumps(document))


def via_entries(document: Any) -> list[dict[str, Any]]:
    """The entries of a parsed VIA file, one for each image; none if it is some other JSON."""
    if isinstance(document, dict):
        document = document.get("_via_img_metadata", document)
    entries = document.values() if isinstance(document, dict) else document
    return [
        entry
        for entry in (entries if isinstance(document, dict | list) else ())
        if isinstance(entry, dict) and ("regions" in entry or "file_attributes" in entry)
    ]


def read_via(file: Path, entries: list[dict[str, Any]]) -> Iterator[Annotation]:
    for entry in entries:
        regions = entry.get("regions") or []
        regions = regions.values() if isinstance(regions, dict) else regions
        name = str(entry["filename"] or "")
        if regions and not name.strip():
            raise ValueError("an entry has regions but no filename")
        try:
            shapes = tuple(_shape(region) for region in regions if region)
        except (KeyError, ValueError) as error:
            error.add_note(name)
            raise
        yield Annotation(file, name, shapes, says_no_iris(entry.get("file_attributes") or {}))


def _shape(region: dict[str, Any]) -> Shape:
    label, shape = attribute_text(region.get("region_attributes")), region["shape_attributes"]
    match kind := str(shape["name"]).strip().lower():
        case "circle":
            return ellipse(label, shape["cx"], shape["cy"], shape["r"], shape["r"])
        case "ellipse":
            return ellipse(label, shape["cx"], shape["cy"], shape["rx"], shape["ry"], shape.get("theta") or 0)
        case "polygon" | "polyline":
            if len(shape["all_points_x"]) != len(shape["all_points_y"]):
                raise ValueError("all_points_x and all_points_y differ in length")
            return polygon(label, zip(shape["all_points_x"], shape["all_points_y"], strict=True))
    return Shape(label, kind)


def _region(label: str, *circle: float) -> dict[str, Any]:
    x, y, r = (round(float(value), 2) for value in circle)
    return {
        "shape_attributes": {"name": "circle", "cx": x, "cy": y, "r": r},
        "region_attributes": {"label": label},
    }
