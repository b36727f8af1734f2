"""Options of the commands that encode or match."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mrcnn_iris.cli.options import add_weights
from mrcnn_iris.errors import IrisError, WeightsError
from mrcnn_iris.recognition.capture import SIDES
from mrcnn_iris.recognition.encoder_files import load_encoder
from mrcnn_iris.recognition.matching import MAX_ROTATION
from mrcnn_iris.recognition.thresholds import DEFAULT_FMR


def add_encoder(parser: argparse.ArgumentParser, default: str = "featnet") -> None:
    parser.add_argument(
        "--encoder", metavar="NAME|FILE", help=f"featnet, log-gabor or an encoder file (default: {default})"
    )


def add_matching(parser: argparse.ArgumentParser, default_encoder: str = "featnet") -> None:
    add_encoder(parser, default_encoder)
    parser.add_argument(
        "--fmr",
        type=float,
        default=DEFAULT_FMR,
        metavar="RATE",
        help=f"the false match rate to stay under (default: {DEFAULT_FMR:g})",
    )
    parser.add_argument(
        "--max-rotation",
        type=float,
        default=MAX_ROTATION,
        metavar="DEGREES",
        help=f"the tilt to search each way; 180 is the full circle (default: {MAX_ROTATION:g})",
    )


def add_decision(parser: argparse.ArgumentParser, default_encoder: str = "featnet") -> None:
    """For the commands that decide on photos. `decision_options` reads what they share."""
    parser.add_argument(
        "--eye",
        choices=SIDES,
        help="of two eyes in a photo, the one on this side of it (default: the leftmost that is good enough)",
    )
    add_matching(parser, default_encoder)
    add_weights(parser)


def decision_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("encoder", "weights", "fmr", "max_rotation")}


def add_gallery(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gallery", type=Path, required=True, metavar="FILE", help="the gallery's file")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_segmentation(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--segmentation",
        metavar="labels|DIR",
        help="take circles and masks from the labels, or from a folder in the format of `segment`"
        " (default: run the segmenter)",
    )


def at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"expected {least} or more, got {text}")
        return int(text)

    return whole_number


def check_encoder_output(path: Path) -> None:
    """An encoder may replace only another encoder."""
    if path.exists():
        try:
            load_encoder(path.resolve())
        except WeightsError:
            raise IrisError(f"{path}: already exists and is no encoder; choose another --out") from None
    path.parent.mkdir(parents=True, exist_ok=True)
