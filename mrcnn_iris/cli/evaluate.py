"""`iris-rcnn evaluate`: one sub-command for each module `evaluate_<name>`."""

import argparse
import importlib
from pathlib import Path

from mrcnn_iris.cli.options import add_weights

EVALUATIONS = {
    "segmentation": "Score circles and masks against the labels, and draw the worst cases.",
    "recognition": "Compare every pair of images, and report the error rates.",
    "refinement": "Measure what refining masks across enrolment images does for recognition.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    evaluations = parser.add_subparsers(required=True, metavar="WHAT")
    for name, summary in EVALUATIONS.items():
        command = evaluations.add_parser(name, help=summary, description=summary)
        command.add_argument("dataset", type=Path, metavar="DATASET", help="the data set's folder")
        command.add_argument("--subset", default="test", help="train, val or test (default: test)")
        command.add_argument("--out", type=Path, required=True, metavar="DIR", help="folder for the report")
        add_weights(command)
        module = importlib.import_module(f"{__name__}_{name}")
        module.add_arguments(command)
        command.set_defaults(evaluate=module.run)


def run(args: argparse.Namespace) -> int:
    return int(args.evaluate(args))
