"""`iris-rcnn enroll`."""

import argparse
import sys
from pathlib import Path

from mrcnn_iris.cli.matching_options import add_decision, add_gallery, decision_options
from mrcnn_iris.cli.options import add_cluster
from mrcnn_iris.cli.verdicts import note_eyes
from mrcnn_iris.errors import IrisError
from mrcnn_iris.images import find_images
from mrcnn_iris.recognition.enrolment import EnrolmentRefused
from mrcnn_iris.recognition.gallery import Gallery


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
    groups = _group(args.images, args.id, args.id_from)
    gallery = Gallery(args.gallery, **decision_options(args))
    status = 0
    for id, outcome in gallery.enroll_many(groups, eye=args.eye, cluster=args.ray):
        if isinstance(outcome, IrisError):
            status = max(status, 1 if isinstance(outcome, EnrolmentRefused) else 2)
            print(f"{id!r} not enrolled: {outcome}", file=sys.stderr)
        else:
            note_eyes(groups[id], outcome.eyes)
            refined = f", refined from {outcome.images} images" if outcome.images > 1 else ""
            print(f"enrolled {id}{refined}", flush=True)
    return status


def _group(paths: list[Path], id: str | None, id_from: str | None) -> dict[str, list[Path]]:
    groups: dict[str, list[Path]] = {}
    for path in paths:
        files = find_images(path) if path.is_dir() else [path]
        if not files or not path.exists():
            raise IrisError(f"{path}: {'holds no images' if path.is_dir() else 'no such file or folder'}")
        for file in files:
            below = file.relative_to(path if path.is_dir() else path.parent)
            name = below.with_suffix("") if id_from == "file" else below.parent
            key = name.as_posix() if name.name else file.absolute().parent.name
            groups.setdefault(key if id is None else id, []).append(file)
    return groups
