"""Options that several commands share."""

import argparse
from pathlib import Path


def add_weights(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--weights",
        type=Path,
        metavar="FILE",
        help="the segmenter: an .h5 checkpoint or an exported .onnx (default: the shipped weights)",
    )
