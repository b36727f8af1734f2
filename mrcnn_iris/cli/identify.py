"""`iris-rcnn identify`."""

import argparse

from mrcnn_iris.cli.matching_options import add_decision, add_gallery, add_json, decision_options
from mrcnn_iris.cli.verdicts import describe_eye, note_eyes, print_json
from mrcnn_iris.recognition.gallery import Gallery


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Status 0 is a match; 1 is no match, or cannot compare. --fmr holds for the whole search."
    parser.add_argument("image", metavar="IMAGE", help="a photo of an eye")
    add_gallery(parser)
    add_json(parser)
    add_decision(parser, "the gallery's own")


def run(args: argparse.Namespace) -> int:
    result = Gallery(args.gallery, create=False, **decision_options(args)).identify(args.image, eye=args.eye)
    if args.json:
        candidates = [candidate._asdict() for candidate in result.candidates]
        print_json(
            match=result.match, candidates=candidates, reason=result.reason, eye=describe_eye(result.eye)
        )
    else:
        note_eyes([args.image], [result.eye])
        print(
            f"match: {result.match}"
            if result
            else f"cannot compare: {result.reason}"
            if result.reason
            else "no match"
        )
        for id, distance in result.candidates:
            print(f"  {distance:.3f}  {id}")
    return 0 if result else 1
