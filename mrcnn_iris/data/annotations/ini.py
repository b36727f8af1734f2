"""IrisParseNet's circle parameters: one ini file for each image."""

import configparser
from collections.abc import Iterator
from pathlib import Path

from mrcnn_iris.data.annotations.shapes import Annotation, Shape, ellipse


def read_ini(file: Path) -> Iterator[Annotation]:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    parser.read_string("\n".join(map(str.strip, file.read_text(encoding="utf-8-sig").splitlines())))
    sections = {name.strip().lower(): parser[name] for name in parser.sections()}
    marked = {label: sections[label] for label in ("iris", "pupil") if label in sections}
    if marked:
        shapes = [
            _shape(label, values) for label, values in marked.items() if values.getboolean("exist", True)
        ]
        yield Annotation(file, file.stem, tuple(shapes), no_iris="iris" in marked and not shapes)


def _shape(label: str, values: configparser.SectionProxy) -> Shape:
    radii = ("long_radius", "short_radius") if "long_radius" in values else ("radius", "radius")
    numbers = (values[key] for key in ("center_x", "center_y", *radii))
    return ellipse(label, *numbers, radians=values.get("rad_phi") or 0)
