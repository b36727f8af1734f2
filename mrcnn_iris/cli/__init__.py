"""The `iris-rcnn` command.

Each command is a module with `add_arguments(parser)` and `run(args) -> int`. Only the chosen one is
imported, which keeps a cold start short.
"""

import argparse
import importlib
import io
import logging
import sys
from collections.abc import Sequence

from mrcnn_iris.errors import IrisError

COMMANDS = {
    "demo": "Run the whole job on rendered eyes and write a page to look at.",
    "segment": "Find the circles, the mask and the strip of every iris in images or folders.",
    "compare": "Tell whether two photos show the same eye.",
    "enroll": "Add an eye to a gallery.",
    "verify": "Tell whether a photo shows the eye enrolled under an id.",
    "identify": "Search a gallery for the eye in a photo.",
    "gallery": "List or erase the ids of a gallery.",
    "evaluate": "Measure segmentation, recognition or mask refinement on a labelled data set.",
    "calibrate": "Fit an encoder's match thresholds to your own data.",
    "train-encoder": "Train a FeatNet encoder.",
    "inspect": "Check a data set before training on it.",
    "export": "Turn an .h5 weights file into graphs that run without TensorFlow.",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command. Returns 0 for done or a match, 1 for no match or no decision, 2 for bad input."""
    argv = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="iris-rcnn", description="Iris segmentation and recognition.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if argv[:1] == [name]:
            module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return execute(parser, argv)


def execute(parser: argparse.ArgumentParser, argv: Sequence[str] | None = None) -> int:
    """Calls the parsed arguments' `run`, and turns bad input into one line and status 2."""
    args = parser.parse_args(argv)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("mrcnn_iris").setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file's name need not be text.
    try:
        return int(args.run(args))
    except OSError as error:
        # A failed write names no file.
        place = error.filename or getattr(args, "out", None) or getattr(args, "logs", None)
        cause = f"{place}: {error.strerror}" if place and error.strerror else error
        print(f"{parser.prog}: {cause}", file=sys.stderr)
        return 2
    except IrisError as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
