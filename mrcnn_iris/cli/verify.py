"""`iris-rcnn verify`."""

import argparse

from mrcnn_iris.cli.matching_options import add_decision, add_gallery, add_json, decision_options
from mrcnn_iris.cli.verdicts import print_comparison
from mrcnn_iris.recognition.gallery import Gallery


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Status 0 is a match; 1 is no match, or cannot compare. Prints and screens are not detected."
    )
    parser.add_argument("image", metavar="IMAGE", help="a photo of an eye")
    add_gallery(parser)
    parser.add_argument("--id", required=True, metavar="NAME", help="whose eye it should be")
    add_json(parser)
    add_decision(parser, "the gallery's own")


def run(args: argparse.Namespace) -> int:
    gallery = Gallery(args.gallery, create=False, **decision_options(args))
    return print_comparison(gallery.verify(args.id, args.image, eye=args.eye), [args.image], args.json)
