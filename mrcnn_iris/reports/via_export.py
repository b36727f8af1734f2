"""A results folder's circles as VIA annotations, for a user to correct and train on."""

import itertools
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from mrcnn_iris.data.annotations.via import write_via
from mrcnn_iris.naming import VIA
from mrcnn_iris.segmentation.inputs import Input
from mrcnn_iris.segmentation.results import read_records, record_circles


def export_via(out: Path, inputs: Sequence[Input]) -> Path:
    """Returns the file written. One that differs may hold corrections, so the new one then gets a number."""
    entries = (
        (item.name, os.path.getsize(item.path), record_circles(record))
        for item, record in zip(inputs, read_records(out), strict=True)
        if record["status"] != "error"
    )
    with TemporaryDirectory(prefix=".", dir=out) as scratch:
        fresh, target = Path(scratch, VIA), out / VIA
        write_via(fresh, entries)
        numbers = itertools.count(2)
        while target.exists() and target.read_bytes() != fresh.read_bytes():
            target = (out / VIA).with_stem(f"{Path(VIA).stem}_{next(numbers)}")
        return fresh.replace(target)
