"""`iris-rcnn train-encoder`."""

import argparse
import logging
from pathlib import Path

from mrcnn_iris.cli.calibrate import describe
from mrcnn_iris.cli.matching_options import add_segmentation, at_least, check_encoder_output
from mrcnn_iris.cli.options import add_weights
from mrcnn_iris.data.layouts import load_dataset
from mrcnn_iris.data.people import people
from mrcnn_iris.errors import WeightsError
from mrcnn_iris.recognition.calibration import calibrate
from mrcnn_iris.recognition.encoder_files import load_encoder, save_encoder
from mrcnn_iris.recognition.encoders import FeatNet
from mrcnn_iris.recognition.featnet_input import INPUTS
from mrcnn_iris.recognition.samples import IrisFinder
from mrcnn_iris.training.featnet_strips import dataset_strips, rendered_strips

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Trains on the subset train, saves FILE every 500 steps, then calibrates it on the subset val."
    )
    parser.add_argument("dataset", type=Path, metavar="DATASET", help="a data set with identities")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the encoder to write (.h5)")
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--architecture", choices=INPUTS, default="compact", help="of a new network (default: compact)"
    )
    start.add_argument(
        "--encoder", metavar="NAME|FILE", help="train on from featnet, or from an encoder file"
    )
    for name, least, default, text in (
        ("--steps", 1, 4000, "batches of 16 eyes"),
        ("--copies", 0, 12, "degraded copies of each image"),
        ("--rendered", 0, 150, "rendered eyes to add"),
        ("--seed", 0, 0, "for copies, batches and new weights"),
    ):
        parser.add_argument(
            name, type=at_least(least), default=default, metavar="N", help=f"{text} (default: {default})"
        )
    parser.add_argument(
        "--learning-rate", type=float, default=0.005, metavar="RATE", help="the peak (default: 0.005)"
    )
    add_segmentation(parser)
    add_weights(parser)


def run(args: argparse.Namespace) -> int:
    check_encoder_output(args.out)
    start = args.architecture if args.encoder is None else load_encoder(args.encoder)
    if not isinstance(start, str | FeatNet):
        raise WeightsError(f"{args.encoder}: only a FeatNet can be trained")
    training, validation = (load_dataset(args.dataset, subset) for subset in ("train", "val"))
    people(validation)  # Fails now, not after the training.
    finder = IrisFinder(args.segmentation, args.weights)
    real = dataset_strips(training, finder, args.copies, args.seed)
    rendered = rendered_strips(args.rendered, args.seed)
    logger.info("Training on %d eyes and %d rendered ones", len(real), len(rendered))

    from mrcnn_iris.training.featnet import train_featnet

    for checkpoint in train_featnet(real, rendered, start, args.steps, args.learning_rate, args.seed):
        save_encoder(checkpoint, args.out)
    encoder = calibrate(checkpoint, validation, finder)
    save_encoder(encoder, args.out)
    print(describe(encoder, args.out))
    return 0
