"""`iris-rcnn enroll`."""

import argparse
import posixpath
import sys
from pathlib import Path

from mrcnn_iris.cli.matching_options import add_decision, add_gallery, decision_options
from mrcnn_iris.cli.options import add_cluster
from mrcnn_iris.cli.verdicts import note_eyes
from mrcnn_iris.errors import IrisError
from mrcnn_iris.recognition.enrolment import EnrolmentRefused
from mrcnn_iris.recognition.gallery import Enrolment, Gallery
from mrcnn_iris.segmentation.inputs import Input, collect_inputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Status 1: a photo is too poor, shows another eye, or its eye has another id. That id is unchanged."
    )
    parser.add_argument(
        "images", type=Path, nargs="+", metavar="IMAGE", help="photos of one eye, or folders of them"
    )
    add_gallery(parser)
    naming = parser.add_mutually_exclusive_group(required=True)
    naming.add_argument(
        "--id", metavar="NAME", help="the eye's id; under an existing id, the photos are added"
    )
    naming.add_argument(
        "--id-from",
        choices=("folder", "file"),
        help="enrol many eyes, each named by its folder or by its file, as a path below the folder given",
    )
    add_decision(parser, "the gallery's own, or featnet for a new one")
    add_cluster(parser)


def run(args: argparse.Namespace) -> int:
    groups = _group(collect_inputs(args.images), args.id, args.id_from)

    def report(id: str, outcome: Enrolment | IrisError) -> None:
        if isinstance(outcome, IrisError):
            print(f"{id!r} not enrolled: {outcome}", file=sys.stderr)
        else:
            note_eyes(groups[id], outcome.eyes)
            refined = f", refined from {outcome.images} images" if outcome.images > 1 else ""
            print(f"enrolled {id}{refined}", flush=True)

    gallery = Gallery(args.gallery, **decision_options(args))
    failures = gallery.enroll_many(groups, eye=args.eye, cluster=args.ray, report=report)
    return max((1 if isinstance(error, EnrolmentRefused) else 2 for error in failures.values()), default=0)


def _group(inputs: list[Input], id: str | None, id_from: str | None) -> dict[str, list[Path]]:
    groups: dict[str, list[Path]] = {}
    here = Path.cwd()
    for item in inputs:
        path = Path(item.path)
        own = item.stem if id_from == "file" else posixpath.dirname(item.name) or path.parent.name
        shown = path.relative_to(here) if path.is_relative_to(here) else path
        groups.setdefault(own if id is None else id, []).append(shown)
    return groups
