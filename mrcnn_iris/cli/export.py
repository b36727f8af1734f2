"""`iris-rcnn export`."""

import argparse
from pathlib import Path

from mrcnn_iris.errors import WeightsError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "weights", type=Path, metavar="WEIGHTS", help="an .h5 file, such as a training checkpoint"
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="the .onnx file to write (default: beside WEIGHTS)"
    )


def run(args: argparse.Namespace) -> int:
    out = args.out or args.weights.with_suffix(".onnx")
    if out.suffix.lower() != ".onnx":
        raise WeightsError(f"{out}: the graph's name must end in .onnx")
    from mrcnn_iris.network.export import export_network
    from mrcnn_iris.network.weights import load_network

    export_network(load_network(args.weights), out)
    print(out)
    return 0
