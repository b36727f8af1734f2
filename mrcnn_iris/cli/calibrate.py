"""`iris-rcnn calibrate`."""

import argparse
from pathlib import Path

from mrcnn_iris.cli.matching_options import add_encoder, add_segmentation, check_encoder_output
from mrcnn_iris.cli.options import add_weights
from mrcnn_iris.data.layouts import load_dataset
from mrcnn_iris.recognition.calibration import calibrate
from mrcnn_iris.recognition.encoder_files import load_encoder, save_encoder
from mrcnn_iris.recognition.encoders import Encoder
from mrcnn_iris.recognition.samples import IrisFinder
from mrcnn_iris.recognition.thresholds import DEFAULT_FMR


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Writes a copy of the encoder for --encoder. It makes the same templates, so galleries accept it."
    )
    parser.add_argument("dataset", type=Path, metavar="DATASET", help="a data set with identities")
    parser.add_argument("--subset", default="val", help="train, val or test (default: val)")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the encoder to write (.h5)")
    add_encoder(parser)
    add_segmentation(parser)
    add_weights(parser)


def run(args: argparse.Namespace) -> int:
    check_encoder_output(args.out)
    finder = IrisFinder(args.segmentation, args.weights)
    encoder = calibrate(load_encoder(args.encoder), load_dataset(args.dataset, args.subset), finder)
    save_encoder(encoder, args.out)
    print(describe(encoder, args.out))
    return 0


def describe(encoder: Encoder, path: Path) -> str:
    single, refined = (encoder.tail(refined).threshold() for refined in (False, True))
    return f"{path}: at an FMR of {DEFAULT_FMR:g}, threshold {single:.3f} ({refined:.3f} once refined)"
