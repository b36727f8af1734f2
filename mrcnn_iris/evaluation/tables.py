"""CSV files that are safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence

from mrcnn_iris.files import StrPath, atomic_write

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def write_csv(path: StrPath, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Writes UTF-8. Text that a spreadsheet would run as a formula gets a leading apostrophe.

    Pass numbers as numbers, so that a negative one is not taken for such text. None is an empty cell.
    """
    with (
        atomic_write(path) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
