"""A plain CSV of circles, one row for each iris."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from mrcnn_iris.data.annotations.shapes import Annotation, Shape, ellipse, is_yes
from mrcnn_iris.data.tables import IMAGE_COLUMN, Row, read_table

_AXES = {"x": ("x", "cx", "centerx", "centrex"), "y": ("y", "cy", "centery", "centrey"), "r": ("r", "radius")}
_COLUMNS = {
    heading: f"{axis}_{part}"
    for part in ("iris", "pupil")
    for axis, names in _AXES.items()
    for name in names
    for heading in (name + part, part + name)
} | {"noiris": "no_iris", **IMAGE_COLUMN}


def read_circle_table(file: Path) -> Iterator[Annotation]:
    shapes: dict[str, list[Shape]] = defaultdict(list)
    negatives = set()
    for row in read_table(file, _COLUMNS, lambda keys: len(keys) >= 4) or ():
        try:
            name = row.cells["image"]
            if not name:
                raise ValueError("the row names no image")
            drawn = [shape for part in ("iris", "pupil") for shape in _circle(row, part)]
        except (KeyError, ValueError) as error:
            error.add_note(f"line {row.line}")
            raise
        shapes[name] += drawn
        if is_yes(row.cells.get("no_iris")):
            negatives.add(name)
    for name, drawn in shapes.items():
        yield Annotation(file, name, tuple(drawn), name in negatives)


def _circle(row: Row, part: str) -> list[Shape]:
    cells = [row.cells[f"{axis}_{part}"] for axis in _AXES]
    if not any(cells):
        return []
    x, y, r = (_plain_number(cell, row) for cell in cells)
    return [ellipse(part, x, y, r, r)]


def _plain_number(cell: str, row: Row) -> str:
    """A spreadsheet's number as Python writes it. Anything else is left as it is, for the message."""
    text = unicodedata.normalize("NFKC", cell)
    if re.fullmatch(r"[1-9]\d?[.,]\d{3}", text):
        commas = any(re.fullmatch(r"[-\d. ]+,\d+", row.cells[key]) for key in row.cells.keys() - {"image"})
        if row.delimiter != ";" if "," in text else commas:
            raise ValueError(f"{cell!r} may have decimals or thousands; write plain numbers, such as 1234.5")
    if found := re.fullmatch(r"(-?\d+)(?:[.,](\d+))?", text):
        return f"{found[1]}.{found[2] or 0}"
    if found := re.fullmatch(r"(-?\d\d?)([., '])(\d{3})(?:(?!\2)[.,](\d+))?", text):
        return f"{found[1]}{found[3]}.{found[4] or 0}"
    return cell
