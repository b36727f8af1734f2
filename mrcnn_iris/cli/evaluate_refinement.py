"""`iris-rcnn evaluate refinement`."""

import argparse

from mrcnn_iris.cli.matching_options import add_matching, add_segmentation

_PAPERS_ENCODER = "log-gabor"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Writes table.csv, mask_errors.csv and two families of ROC plots. Rates are in per cent."
    add_segmentation(parser)
    add_matching(parser, f"{_PAPERS_ENCODER}, as in the paper")
    parser.add_argument(
        "--distance",
        choices=("plain", "corrected"),
        default="plain",
        help="the paper's Hamming distance, or that of `compare`, which allows for overlap (default: plain)",
    )


def run(args: argparse.Namespace) -> int:
    from mrcnn_iris.data.layouts import load_dataset
    from mrcnn_iris.evaluation.refinement import evaluate_refinement
    from mrcnn_iris.recognition.encoder_files import load_encoder
    from mrcnn_iris.recognition.samples import IrisFinder

    dataset, finder = load_dataset(args.dataset, args.subset), IrisFinder(args.segmentation, args.weights)
    encoder, plain = load_encoder(args.encoder or _PAPERS_ENCODER), args.distance == "plain"
    rows, errors, unreadable = evaluate_refinement(
        dataset, finder, encoder, args.out, args.fmr, args.max_rotation, plain
    )
    for row in [
        ("masks", "setting", "EER %", "FRR@0.1", "FRR@0", "Fisher", f"FRR@{100 * args.fmr:g}"),
        *rows,
    ]:
        print(("{:<11}{:<12}" + "{:>10}" * 5).format(*row))
    for source, error in errors.items():
        print(f"{source:<11}{error:.2f} % of the strip wrong")
    print(args.out / "table.csv")
    return 2 if unreadable else 0
