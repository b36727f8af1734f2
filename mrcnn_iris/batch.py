"""Segments many files into a results folder, in flat memory, and goes on where an earlier run stopped."""

import errno
import json
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from tqdm import tqdm

from mrcnn_iris.cluster import spread_map
from mrcnn_iris.errors import ImageError, IrisError
from mrcnn_iris.images import read_image
from mrcnn_iris.naming import PAGE, RESULTS, mask_file, overlay_file, strip_files
from mrcnn_iris.parallel import with_progress
from mrcnn_iris.reports.overlay import draw_irises
from mrcnn_iris.segmentation.inputs import Input
from mrcnn_iris.segmentation.journal import Journal, open_journal
from mrcnn_iris.segmentation.results import Record, error_record, write_picture, write_result
from mrcnn_iris.segmentation.runtime import SHIPPED_GRAPH, load_segmenter

_NAME_ERRORS = (errno.ENAMETOOLONG, errno.EISDIR, errno.ENOTDIR, errno.EEXIST, errno.EINVAL, errno.EILSEQ)
"""These concern one image's output name. Any other failure to write would befall the rest as well."""


def segment_files(
    inputs: Sequence[Input],
    out: Path,
    weights: Path | None = None,
    overlays: bool = True,
    cluster: str | None = None,
) -> Counter[str]:
    """Writes `results.jsonl` and the pictures, and returns how many images have each status.

    An image that `out` already holds, from the same file and the same weights, is not segmented again.
    `cluster` is the address of a Ray cluster whose machines see the same files.
    """
    load_segmenter(weights)  # Bad weights are refused before anything is written.
    network = _file_stamp(weights or SHIPPED_GRAPH)
    stamps = [f"{network} {_file_stamp(item.path)} {item.name!a}" for item in inputs]
    counts: Counter[str] = Counter()
    try:
        with open_journal(out) as journal:
            todo = _clear_unfinished(inputs, stamps, journal, out, overlays)
            (out / PAGE).unlink(missing_ok=True)
            work = partial(segment_file, weights and weights.absolute(), out.absolute(), overlays)
            fresh = spread_map(work, (item for item in inputs if item.stem in todo), cluster)
            with closing(fresh), (out / RESULTS).open("w", encoding="utf-8", buffering=1) as results:
                for item, stamp in zip(with_progress(inputs, len(inputs)), stamps, strict=True):
                    record = _next_record(item, stamp, journal, fresh)
                    results.write(json.dumps(record) + "\n")
                    counts[record["status"]] += 1
    except OSError as error:
        advice = "; the same command goes on from here" if counts else ""
        raise IrisError(f"{error.filename or out}: cannot write: {error.strerror}{advice}") from error
    return counts


def segment_file(weights: Path | None, out: Path, overlays: bool, item: Input) -> Record:
    """Segments one file, writes its pictures and returns its line."""
    try:
        image = read_image(item.path)
        irises = load_segmenter(weights).segment(image)
        if overlays:
            write_picture(out / overlay_file(item.stem), draw_irises(image, irises))
        return write_result(out, item.name, item.stem, image.shape, irises)
    except ImageError as error:
        return error_record(item.name, str(error))
    except OSError as error:
        if error.errno not in _NAME_ERRORS:
            raise
        return error_record(item.name, f"{item.path}: cannot write {error.filename}: {error.strerror}")


def _next_record(item: Input, stamp: str, journal: Journal, fresh: Iterator[Record]) -> Record:
    if done := journal.get(item.stem):
        return dict(json.loads(done[1]))
    record = next(fresh)
    if record["status"] == "error":
        tqdm.write(record["message"], file=sys.stderr)
    else:
        journal.put(item.stem, stamp, json.dumps(record))
    return record


def _clear_unfinished(
    inputs: Sequence[Input], stamps: Sequence[str], journal: Journal, out: Path, overlays: bool
) -> set[str]:
    """The stems that still need work. Their outdated pictures are removed, so that none passes for new."""
    todo, outdated = set(), {}
    for item, stamp in zip(inputs, stamps, strict=True):
        if done := journal.get(item.stem):
            strips = [strip_files(item.stem, index) for index in range(len(json.loads(done[1])["irises"]))]
            files = [
                mask_file(item.stem),
                *(file for pair in strips for file in pair),
                overlay_file(item.stem),
            ]
            if done[0] == stamp and all(
                _holds_data(out / file) for file in files[: None if overlays else -1]
            ):
                continue
            outdated[item.stem] = files
        todo.add(item.stem)
    journal.forget(outdated)
    for files in outdated.values():
        for file in files:
            (out / file).unlink(missing_ok=True)
    return todo


def _holds_data(path: Path) -> bool:
    """A power cut can leave a file empty although it was written."""
    return path.is_file() and path.stat().st_size > 0


def _file_stamp(path: str | Path) -> str:
    with suppress(OSError):
        status = os.stat(path)
        return f"{os.path.abspath(path)!a} {status.st_size} {status.st_mtime_ns}"
    return "unreadable"
