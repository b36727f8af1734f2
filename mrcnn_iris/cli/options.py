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


def add_cluster(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ray",
        metavar="ADDRESS",
        help="work on the Ray cluster at this address, or auto; its machines must see the same files",
    )
