"""IrisParseNet's circle parameters: one ini file for each image."""

import configparser
from collections.abc import Iterator
from pathlib import Path

from mrcnn_iris.data.annotations.shapes import Annotation, Shape, ellipse


def read_ini(file: Path) -> Iterator[Annotation]:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    lines = file.read_text(encoding="utf-8-sig").replace('"', "").splitlines()
    parser.read_string("\n".join(map(str.strip, lines)), source=file.name)
    sections = {name.strip().lower(): parser[name] for name in parser.sections()}
    if "iris" in sections:
        exists = [
            name
            for name in ("iris", "pupil")
            if name in sections and sections[name].getboolean("exist", True)
        ]
        shapes = tuple(_shape(name, sections[name]) for name in exists if "iris" in exists)
        yield Annotation(file, file.stem, shapes, no_iris=not exists)


def _shape(label: str, values: configparser.SectionProxy) -> Shape:
    radii = ("long_radius", "short_radius") if "long_radius" in values else ("radius", "radius")
    x, y, rx, ry = (values[key] for key in ("center_x", "center_y", *radii))
    return ellipse(label, x, y, rx, ry, values.get("rad_phi") or 0)
