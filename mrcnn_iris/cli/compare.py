"""`iris-rcnn compare`."""

import argparse

from mrcnn_iris.cli.matching_options import add_decision, add_json, decision_options
from mrcnn_iris.cli.verdicts import print_comparison
from mrcnn_iris.recognition.capture import SIDES
from mrcnn_iris.recognition.comparison import compare


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Status 0 is a match; 1 is no match, or cannot compare. Prints and screens are not detected."
    )
    parser.add_argument("a", metavar="A", help="a photo of an eye")
    parser.add_argument("b", metavar="B", help="another; the rotation is how far it is turned anticlockwise")
    add_json(parser)
    add_decision(parser)
    parser.add_argument("--eye-b", choices=SIDES, help="the eye in B, where it differs from --eye")


def run(args: argparse.Namespace) -> int:
    result = compare(args.a, args.b, eye=(args.eye, args.eye_b or args.eye), **decision_options(args))
    return print_comparison(result, (args.a, args.b), args.json)
