"""`iris-rcnn inspect`."""

import argparse
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter
from pathlib import Path

import numpy as np

from mrcnn_iris.config import CONFIGS, Config
from mrcnn_iris.data.anchor_coverage import best_anchor_ious, derive_radii
from mrcnn_iris.data.inspection import Checked, Inspection, inspect_dataset
from mrcnn_iris.data.layouts import find_subsets
from mrcnn_iris.geometry.circles import transform
from mrcnn_iris.geometry.window import scaling
from mrcnn_iris.segmentation.pipeline import fitting_scale

_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Every fault is listed on standard error, and makes the exit status 2."
    parser.add_argument("dataset", type=Path, metavar="DATASET", help="the folder of the data set")
    parser.add_argument(
        "--subset", nargs="+", metavar="NAME", help="the subsets to check (default: all of them)"
    )
    parser.add_argument(
        "--config", choices=CONFIGS, default="default", help="whose anchors to check (default: %(default)s)"
    )
    parser.add_argument(
        "--verbose", action="store_true", help=f"list every doubt and warning, not only {_SHOWN} of each kind"
    )


def run(args: argparse.Namespace) -> int:
    found = inspect_dataset(args.dataset, args.subset or find_subsets(args.dataset))
    limit = None if args.verbose else _SHOWN
    for subset, images in found.subsets.items():
        _section(subset, _counts(images))
    _section(f"Anchors ({args.config} configuration)", _anchors(found, CONFIGS[args.config]()))
    _section("Doubtful circles, which train no regression", _abridged(_doubts(found), limit))
    _section("Shared between subsets", _shared(found, limit))
    _section("Warnings", _abridged(found.warnings, limit))
    sys.stdout.flush()
    for fault in found.faults:
        print(fault, file=sys.stderr)
    print({0: "No faults.", 1: "1 fault."}.get(len(found.faults), f"{len(found.faults):,} faults."))
    return 2 if found.faults else 0


def _section(title: str, lines: Iterable[str]) -> None:
    if lines := list(lines):
        print(title, *(f"  {line}" for line in lines), "", sep="\n")


def _counts(images: list[Checked]) -> Iterator[str]:
    kinds = Counter(image.labels for image in images).most_common()
    yield f"images       {len(images):,} (" + ", ".join(f"{count:,} {kind}" for kind, count in kinds) + ")"
    if sizes := Counter(image.size for image in images):
        rows, columns = sizes.most_common(1)[0][0]
        yield f"size         {columns}×{rows}" + f" and {len(sizes) - 1} more" * (len(sizes) > 1)
    if eyes := {image.identity for image in images} - {None}:
        yield f"identities   {len(eyes):,} eyes of {len({i.subject for i in images} - {None}):,} subjects"
    if fits := [fit for image in images for fit in image.fits]:
        sure = [fit.circles[5] / fit.circles[4] for fit in fits if not (fit.iris_doubt or fit.pupil_doubt)]
        yield f"irises       {len(fits):,} ({len(sure):,} with both circles trusted)"
        yield "iris radius  " + _spread([fit.circles[4] for fit in fits], ".0f") + " px"
        if sure:
            yield "pupil/iris   " + _spread(sure, ".2f")


def _spread(values: list[float], style: str) -> str:
    return f"{min(values):{style}} to {max(values):{style}}, median {np.median(values):{style}}"


def _anchors(found: Inspection, config: Config) -> Iterator[str]:
    # Test images have no say in a setting.
    subsets = [name for name in found.subsets if "test" not in name and "outdoor" not in name] or [
        *found.subsets
    ]
    scaled = [
        transform(fit.circles, scaling(fitting_scale(image.size, config)))
        for name in subsets
        for image in found.subsets[name]
        for fit in image.fits
    ]
    if not scaled:
        return
    circles = np.array(scaled)
    spread = _spread(circles[:, 4].tolist(), ".1f")
    yield f"iris radius at the network's input, in {', '.join(subsets)}: {spread} px"
    for title, radii in (("configured", config.RPN_ANCHOR_SCALES), ("from the data", derive_radii(circles))):
        ious = best_anchor_ious(circles, min(config.FPN_STRIDES), radii, config.RPN_ANCHOR_RATIOS)
        yield f"{title}: RPN_ANCHOR_SCALES = {tuple(radii)}"
        yield (
            f"  {np.mean(ious > config.RPN_POSITIVE_IOU):.0%} of irises have an anchor above IoU"
            f" {config.RPN_POSITIVE_IOU}; the best anchor's IoU is {_spread(ious.tolist(), '.2f')}"
        )


def _doubts(found: Inspection) -> list[str]:
    return [
        f"{image.path}: {doubt}"
        for images in found.subsets.values()
        for image in images
        for fit in image.fits
        for doubt in dict.fromkeys((fit.iris_doubt, fit.pupil_doubt))
        if doubt
    ]


def _shared(found: Inspection, limit: int | None) -> Iterator[str]:
    for what, field, label in (("subjects", "subject", "subject"), ("pictures", "digest", "path")):
        for subsets, images in found.shared(attrgetter(field)).items():
            names = ", ".join(getattr(image, label) for image in images[:limit])
            more = ", ..." * (len(images[:limit]) < len(images))
            yield f"{what} in {' and '.join(subsets)}: {len(images):,} ({names}{more})"


def _abridged(lines: Iterable[str], limit: int | None) -> Iterator[str]:
    """Groups `file: cause` lines by cause."""
    causes = defaultdict(list)
    for line in lines:
        causes[line.rpartition(": ")[2]].append(line)
    for cause, alike in causes.items():
        yield from alike[:limit]
        if hidden := len(alike) - len(alike[:limit]):
            yield f"and {hidden:,} more: {cause}"
