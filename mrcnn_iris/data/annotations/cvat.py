"""CVAT for images, XML 1.1."""

import math
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from mrcnn_iris.data.annotations.shapes import Annotation, Shape, ellipse, polygon, says_no_iris


def read_cvat(file: Path) -> Iterator[Annotation]:
    for image in ElementTree.parse(file).getroot().iterfind("{*}image"):
        name, width, height = image.attrib["name"], image.get("width"), image.get("height")
        try:
            shapes = [_shape(element) for element in image]
        except (KeyError, ValueError) as error:
            error.add_note(name)
            raise
        no_iris = any(says_no_iris({"tag": shape.label}) for shape in shapes if shape.kind == "tag")
        size = (int(width), int(height)) if width and height else None
        yield Annotation(file, name, tuple(shape for shape in shapes if shape.kind != "tag"), no_iris, size)


def _shape(element: ElementTree.Element) -> Shape:
    label, values = element.get("label", "").strip(), element.attrib
    match kind := element.tag.rpartition("}")[2]:
        case "ellipse":
            turn = math.radians(float(values.get("rotation") or 0))
            return ellipse(label, values["cx"], values["cy"], values["rx"], values["ry"], turn)
        case "polygon":
            return polygon(
                label, (point.split(",") for point in values["points"].split(";") if point.strip())
            )
    return Shape(label, kind)
