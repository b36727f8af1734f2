"""The page of a results folder. It needs no server and no network."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import jinja2

from mrcnn_iris.files import atomic_write
from mrcnn_iris.naming import PAGE, overlay_file, strip_files
from mrcnn_iris.reports.overlay import IRIS_COLOUR, MASK_COLOUR, PUPIL_COLOUR
from mrcnn_iris.segmentation.results import read_records


class Pair(NamedTuple):
    """A comparison to show above the images."""

    pictures: tuple[str, str]
    """Paths below the page's folder."""
    truth: str
    match: bool | None
    detail: str

    @property
    def verdict(self) -> str:
        return {True: "Match", False: "No match", None: "Cannot compare"}[self.match]


def write_page(out: Path, stems: Sequence[str], title: str, pairs: Sequence[Pair] = ()) -> Path:
    """Writes `index.html` for the results in `out`, whose lines have the output `stems`."""
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["url"] = lambda path: quote(os.fsencode(path))
    page = environment.get_template("page.html").stream(
        title=title,
        pairs=pairs,
        counts=Counter(record["status"] for record in read_records(out)),
        results=zip(read_records(out), stems, strict=True),
        colours={"iris": IRIS_COLOUR, "pupil": PUPIL_COLOUR, "usable iris": MASK_COLOUR},
        overlay_file=overlay_file,
        strip_files=strip_files,
    )
    with atomic_write(out / PAGE) as scratch:
        page.dump(str(scratch), "utf-8", errors="replace")
    return out / PAGE
