"""`iris-rcnn demo`."""

import argparse
from pathlib import Path
from typing import Any

from mrcnn_iris.batch import segment_files
from mrcnn_iris.cli.matching_options import add_matching, decision_options
from mrcnn_iris.cli.options import add_weights
from mrcnn_iris.cli.segment import summary
from mrcnn_iris.data.rendering import render_eye
from mrcnn_iris.recognition.comparison import compare
from mrcnn_iris.reports.page import Pair, write_page
from mrcnn_iris.segmentation.inputs import collect_inputs
from mrcnn_iris.segmentation.journal import check_output_folder
from mrcnn_iris.segmentation.results import write_picture

_FOLDER = "rendered-eyes"
_EYES: dict[str, tuple[int, dict[str, Any]]] = {
    "colour-1a": (2, {}),
    "colour-1b": (2, {"rotation": 8, "dilation": 0.45}),
    "colour-2": (0, {}),
    "infrared-3a": (4, {"infrared": True}),
    "infrared-3b": (4, {"infrared": True, "glare": True, "openness": 0.85}),
    "infrared-4": (7, {"infrared": True}),
    "other-closed": (1, {"openness": 0, "radius": 50}),
    "other-glasses": (3, {"radius": 38, "glasses": True, "glare": True, "gaze": (0.6, 0), "pigment": 0.8}),
    "other-lashes": (1, {"radius": 60, "openness": 0.75, "droop": 0.7, "lashes": 1.1}),
}
"""Each picture's identity, and how it differs from an ordinary capture."""
_PAIRS = (
    ("colour-1a", "colour-1b"),
    ("colour-1a", "colour-2"),
    ("infrared-3a", "infrared-3b"),
    ("infrared-3a", "infrared-4"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("iris-demo"),
        metavar="DIR",
        help="folder for the page (default: iris-demo)",
    )
    add_matching(parser)
    add_weights(parser)


def run(args: argparse.Namespace) -> int:
    check_output_folder(args.out)
    files = [args.out / _file(name) for name in _EYES]
    for capture, (file, (identity, overrides)) in enumerate(zip(files, _EYES.values(), strict=True)):
        write_picture(file, render_eye(identity, capture, **overrides).image)
    inputs = collect_inputs(files, args.out)
    print(summary(segment_files(inputs, args.out, args.weights)))
    pairs = [_compare(args, *names) for names in _PAIRS]
    page = write_page(args.out, [item.stem for item in inputs], "Iris R-CNN on rendered eyes", pairs)
    print(f"Open {page.resolve().as_uri()}")
    return 0


def _file(name: str) -> str:
    return f"{_FOLDER}/{name}.png"


def _compare(args: argparse.Namespace, first: str, second: str) -> Pair:
    result = compare(args.out / _file(first), args.out / _file(second), **decision_options(args))
    truth = "The same eye" if _EYES[first][0] == _EYES[second][0] else "Different eyes"
    detail = str(result.reason) if result.match is None else f"distance {result.distance:.3f}"
    if result.match:
        detail += f", turned by {result.rotation:.1f} degrees"
    pair = Pair((_file(first), _file(second)), truth, result.match, detail)
    print(f"{first} and {second} ({truth.lower()}): {pair.verdict.lower()}, {detail}")
    return pair
