"""CSV files as spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from mrcnn_iris.errors import DatasetError

IMAGE_COLUMN = dict.fromkeys(("image", "imagename", "imagepath", "file", "filename", "path"), "image")
"""The headings that a column of image names goes by."""


class Row(NamedTuple):
    line: int
    cells: dict[str, str]
    delimiter: str


def read_table(
    file: Path, columns: Mapping[str, str], is_header: Callable[[set[str]], bool]
) -> list[Row] | None:
    """The rows below the header, or None if there is no header.

    `columns` maps headings, in lower case and without spaces, punctuation or units, to the keys of `cells`.
    The header is the first row whose keys satisfy `is_header`, with commas, semicolons, tabs or bars.
    """
    try:
        text = unicodedata.normalize("NFC", file.read_text(encoding="utf-8-sig"))
    except UnicodeError:
        raise DatasetError(f"{file}: not UTF-8 text; save it as CSV UTF-8") from None
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t")
        header: list[str | None] = []
        rows = []
        try:
            for cells in reader:
                cells = [cell.strip() for cell in cells]
                keys = [columns.get(re.sub(r"\(.*\)|[\W_]", "", cell.lower())) for cell in cells]
                if is_header(set(filter(None, keys))):
                    header = keys
                elif header and any(cells) and not cells[0].startswith("# "):
                    rows.append(Row(reader.line_num, _named(header, cells), delimiter))
        except (csv.Error, ValueError) as error:
            raise DatasetError(f"{file}, line {reader.line_num}: {error}") from None
        if header:
            return rows
    return None


def _named(header: list[str | None], cells: list[str]) -> dict[str, str]:
    if any(cells[len(header) :]):
        raise ValueError(
            f"{len(cells)} cells under {len(header)} headings; put quotes around a cell with a comma"
        )
    if twice := [key for key in header if key and header.count(key) > 1]:
        raise ValueError(f"two columns give the {twice[0]}")
    padded = cells + [""] * len(header)
    return {key: cell for key, cell in zip(header, padded, strict=False) if key}
